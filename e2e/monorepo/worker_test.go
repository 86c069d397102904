package monorepo

import (
	"slices"
	"strings"
	"testing"

	"rules_k8s_stack/e2e/testbazel"
)

func TestWorkersAndSandboxesGiveTheSameManifests(t *testing.T) {
	w := testbazel.Shared(t)
	r := Repo{Dir: "strategies", Services: 3, Team: 3}
	// Bazel runs again only what has changed, so each strategy first builds another revision.
	rebuild := func(flags ...string) (runners []string, manifests string) {
		for _, revision := range []int{1, 0} {
			for i := range r.Services {
				w.Write(t, Service{Repo: r, Index: i, Revision: revision}.Manifest())
			}
			runners = nil
			for _, entry := range build(t, w, r.flags("ann"), flags, []string{r.Label("everything")}) {
				runners = append(runners, entry.Runner)
			}
		}
		return slices.Compact(runners), w.Read(t, "bazel-bin/strategies/everything.rendered.yaml")
	}
	w.Write(t, r.Archive())
	runners, want := rebuild()
	if !slices.Equal(runners, []string{"worker"}) {
		t.Errorf("by default, the commands ran in %v", runners)
	}
	if runners, got := rebuild("--worker_sandboxing"); got != want || !slices.Equal(runners, []string{"worker"}) {
		t.Errorf("sandboxed workers: ran in %v, and gave:\n%s", runners, got)
	}
	if runners, got := rebuild("--spawn_strategy=sandboxed"); got != want ||
		len(runners) != 1 || !strings.HasSuffix(runners[0], "sandbox") {
		t.Errorf("no workers: ran in %v, and gave:\n%s", runners, got)
	}
}

// A new process for each service would cost more than all the rest of its build.
func TestEveryCommandOfAServiceRunsInAWorker(t *testing.T) {
	w := testbazel.Shared(t)
	r := Repo{Dir: "pooled", Services: 3, Team: 3}
	w.Write(t, r.Archive())
	ran := build(t, w, r.flags("ann"), []string{r.Label("everything")})
	ran = slices.DeleteFunc(ran, func(entry spawn) bool { return entry.Runner == "worker" })
	ran.expect(t, "ScratchImage", r.labels("image")...)
	ran.expect(t, "K8sStamp", r.Label("mine"))
	if len(ran) != r.Services+1 {
		t.Errorf("these ran outside a worker: %v", ran)
	}
}

func TestAWorkerShowsTracesAndErrors(t *testing.T) {
	w := testbazel.Shared(t)
	w.Write(t, `
-- messages/BUILD.bazel --
load("@rules_k8s_stack//jsonnet:defs.bzl", "jsonnet_object")

jsonnet_object(name = "broken", src = "broken.jsonnet")

jsonnet_object(name = "größe", src = "traced.jsonnet", verbs = [])
-- messages/broken.jsonnet --
import 'traced.jsonnet'
-- messages/traced.jsonnet --
std.trace('a naïve trace', { apiVersion: 'v1', kind: 'ConfigMap', metadata: { name: 'traced' } })
`)
	flags := []string{"build", "--disk_cache=", "--worker_max_instances=1"}
	if result := w.Must(t,
		append(flags, "//messages:all", "--", "-//messages:broken")...); !strings.Contains(result.Stderr, "a naïve trace") {
		t.Errorf("no trace: %s", result)
	}
	// The same process has just read the file, for a target that declares it.
	if result := w.Run(t, append(flags, "//messages:broken")...); result.Code == 0 ||
		!strings.Contains(result.Stderr, "broken.jsonnet:1") {
		t.Errorf("an undeclared import: %s", result)
	}
}

package faults

import (
	"net/http"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"rules_k8s_stack/e2e/fakebazel"
	"rules_k8s_stack/e2e/testcluster"
	"rules_k8s_stack/e2e/testproxy"
)

// dated answers as a server whose clock shows another time.
type dated struct {
	http.ResponseWriter
	at time.Time
}

func (d dated) WriteHeader(code int) {
	d.Header().Set("Date", d.at.Format(http.TimeFormat))
	d.ResponseWriter.WriteHeader(code)
}

// newWorldIn2001 has a server whose clock is decades behind this machine's.
func newWorldIn2001(t *testing.T) *world {
	w := newWorld(t)
	w.proxy.Add(testproxy.Rule{
		Match: func(testproxy.Request) bool { return true },
		Action: func(to http.ResponseWriter, r *http.Request, next http.Handler) {
			next.ServeHTTP(dated{to, time.Date(2001, 2, 3, 12, 0, 0, 0, time.UTC)}, r)
		},
	})
	return w
}

func TestRevisionsHaveTheServersTime(t *testing.T) {
	t.Parallel()
	w := newWorldIn2001(t)
	w.run(w.apply(configMapOf("one")))
	if history := w.try(w.onHistory("history")).output; !strings.Contains(history, `"when":"2001-02-03T`) {
		t.Errorf("got %s", history)
	}
}

func TestPersonalNamespacesLiveByTheServersTime(t *testing.T) {
	t.Parallel()
	w := newWorldIn2001(t)
	w.kubectl("label", "namespace", w.namespace, "k8s-stack/personal=true", "k8s-stack/ttl=2d")
	run := func(lastUsed string, flags ...string) outcome {
		w.kubectl("annotate", "namespace", w.namespace, "--overwrite", "k8s-stack/last-used="+lastUsed)
		return w.try(w.command(testcluster.Binary(t, "applier"), append([]string{"namespaces", "--remove-expired"}, flags...)...))
	}
	isDeleted := func() bool {
		return w.kubectl("get", "namespace", w.namespace, "--ignore-not-found", "-o=jsonpath={.status.phase}") != "Active"
	}
	if result := run("2001-02-02T12:00:00Z"); !result.OK || isDeleted() {
		t.Fatalf("a namespace that was used a day ago: %s", result.output)
	}
	if result := run("2001-01-31T12:00:00Z", "--max-prune=0"); !strings.Contains(result.output, "would delete 1 namespaces") || isDeleted() {
		t.Fatalf("more than --max-prune: %s", result.output)
	}
	if result := run("2001-01-31T12:00:00Z", "--max-prune=1"); !result.OK || !isDeleted() {
		t.Errorf("a namespace that was used three days ago: %s", result.output)
	}
}

func TestHoldsAndFreezesLastByTheServersTime(t *testing.T) {
	t.Parallel()
	w := newWorldIn2001(t)
	w.run(w.apply(configMapOf("one")))
	w.run(w.apply(configMapOf("two")))
	applier := testcluster.Binary(t, "applier")
	for _, line := range []string{"rollback --id=plain --hold", "hold --id=plain", "freeze"} {
		w.run(w.command(applier, append(strings.Fields(line), "--reason=incident", "--for=2d")...))
		listed := w.try(w.command(applier, "list")).output
		if ends := strings.Count(listed, `"until":`); ends == 0 || ends != strings.Count(listed, `"until":"2001-02-05T`) {
			t.Errorf("after %s: %s", line, listed)
		}
	}
}

func TestTheLastUseOfAPersonalNamespaceHasTheServersTime(t *testing.T) {
	t.Parallel()
	w, workspace := newWorldIn2001(t), fakebazel.New(t)
	workspace.Write(t, `-- BUILD.bazel --
load("@rules_k8s_stack//k8s:defs.bzl", "k8s_environment", "k8s_object", "k8s_stack")

k8s_environment(name = "personal", namespace = "dev-{who}", personal = True, ttl = "7d", vars = {"who": "me"})

k8s_object(name = "settings", template = "settings.yaml")

k8s_stack(name = "mine", objects = [":settings"], environment = ":personal")
-- settings.yaml --
`+configMapOf("one"))
	if err := workspace.Build(":mine"); err != nil {
		t.Fatal(err)
	}
	w.namespace += "-mine"
	w.run(w.command(filepath.Join(workspace.Bin(), "mine"), "apply"))
	used := w.kubectl("get", "namespace", w.namespace, "-o=jsonpath={.metadata.annotations.k8s-stack/last-used}")
	if !strings.HasPrefix(used, "2001-02-03T") {
		t.Errorf("it was last used at %q", used)
	}
}

package monorepo

import (
	"errors"
	"fmt"
	"io/fs"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"rules_k8s_stack/e2e/expect"
	"rules_k8s_stack/e2e/testbazel"
)

// chains are the attributes that every stack of a chain may have.
var chains = map[string]string{
	"plain":  "",
	"pinned": `namespace = "team"`,
	"named":  `environment = "//named:environment"`,
}

const namedEnvironment = `
-- named/BUILD.bazel --
load("@rules_k8s_stack//k8s:defs.bzl", "k8s_environment")

k8s_environment(name = "environment", namespace = "named", vars = {"replicas": "1"})
`

func TestTheBuildOfAChainGrowsLinearly(t *testing.T) {
	w := testbazel.Shared(t)
	w.Write(t, namedEnvironment)
	for shape, attributes := range chains {
		t.Run(shape, func(t *testing.T) {
			counts := map[string][]int{}
			for _, services := range []int{3, 6, 9} {
				r := Repo{Dir: fmt.Sprint(shape, "/size", services), Services: services, Team: services, Stack: attributes}
				w.Write(t, r.Archive())
				ran := build(t, w, r.flags("ann"), r.roots())
				var inputs, bytes int
				for _, entry := range ran {
					inputs += len(entry.Inputs)
					for _, output := range entry.ActualOutputs {
						bytes += output.Digest.SizeBytes
					}
				}
				for what, count := range map[string]int{
					"actions": countActions(t, w, r), "commands": len(ran), "inputs": inputs, "bytes of output": bytes,
				} {
					counts[what] = append(counts[what], count)
				}
			}
			for what, count := range counts {
				t.Log(what, count)
				// The names of renders vary by a few bytes.
				first, second := float64(count[1]-count[0]), float64(count[2]-count[1])
				if first <= 0 || math.Abs(second-first) > first/500 {
					t.Errorf("3, 6 and 9 services take %v %s", count, what)
				}
			}
		})
	}
}

// Flattening changes no action, so this looks at what the last stack of a chain has gone through.
func TestAStackOfAChainFlattensOnlyWhatItChanges(t *testing.T) {
	w := testbazel.Shared(t)
	w.Write(t, namedEnvironment)
	const enclosed = `[len(info.enclosed) for name, info in providers(target).items() if name.endswith("K8sInfo")]`
	// Its own unit, and the infrastructure's stack and unit.
	for shape, want := range map[string]string{"plain": "[0]", "pinned": "[3]", "named": "[0]"} {
		r := Repo{Dir: shape + "/long", Services: 30, Team: 30, Stack: chains[shape]}
		w.Write(t, r.Archive())
		got := w.Must(t, "cquery", r.Tops()[0].Label("stack"), "--output=starlark", "--starlark:expr="+enclosed).Stdout
		if strings.TrimSpace(got) != want {
			t.Errorf("%s: the last stack encloses %s instances, want %s", shape, got, want)
		}
	}
}

// Each target's manifests contain all that is below it, so those of a whole chain are quadratic. Its checks are not.
func TestValidatingEveryTargetWritesNoClosure(t *testing.T) {
	w := testbazel.Shared(t)
	r := Repo{Dir: "validated", Services: 3, Team: 3}
	w.Write(t, r.Archive())
	ran := build(t, w, r.flags("ann"), []string{"--output_groups=_validation", "//validated/..."})
	ran.expect(t, "K8sValidate", slices.Repeat(append(r.labels("unit"), r.Label("database")), 3)...)
	ran.expect(t, "K8sLink")
	if _, err := os.Stat(filepath.Join(w.Dir, "bazel-bin", r.Service(2).Package(), "stack.runfiles")); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("looking for a stack's runfiles: got %v, want none", err)
	}
}

// In each environment, a unit and its stack declare nine actions: a recipe, four commands, and a plan and a link for each.
// Only in the flag's environment can they be run, which takes six more for each. The last one builds the image.
func TestTheActionsOfAServiceInThreeEnvironments(t *testing.T) {
	w := testbazel.Shared(t)
	var declared, commands [2]int
	for i, services := range []int{3, 6} {
		r := Repo{Dir: fmt.Sprint("counted/size", services), Services: services, Team: services}
		w.Write(t, r.Archive())
		declared[i], commands[i] = countActions(t, w, r), len(build(t, w, r.flags("ann"), r.roots()))
	}
	if declared, commands := (declared[1]-declared[0])/3, (commands[1]-commands[0])/3; declared != 40 || commands != 13 {
		t.Errorf("a service declares %d actions and runs %d commands, want 40 and 13", declared, commands)
	}
}

func TestAUnitStillRunsAsAToolInANamedEnvironment(t *testing.T) {
	w := testbazel.Shared(t)
	w.Write(t, namedEnvironment+`
-- tool/BUILD.bazel --
load("@rules_k8s_stack//k8s:defs.bzl", "k8s_object")

k8s_object(name = "source", template = "source.yaml")

genrule(name = "ran", outs = ["ran.yaml"], cmd = "$(location :source) | sed s/original/ran/ >$@", tools = [":source"])

genrule(name = "read", srcs = [":source"], outs = ["read.yaml"], cmd = "sed s/original/read/ $(location :source) >$@")

k8s_object(name = "copies", srcs = [":ran", ":read"], environment = "//named:environment")
-- tool/source.yaml --
{apiVersion: v1, kind: ConfigMap, metadata: {name: original}}
`)
	w.Must(t, "build", "//tool:copies")
	expect.Text(t, w.Read(t, "bazel-bin/tool/copies.rendered.yaml"), "name: ran\n", "name: read\n")
}

package trust

import (
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"testing"

	"rules_k8s_stack/e2e/testcluster"
)

// A step is one run of the applier. Its words may name the site's files, and ID its target.
type step string

func (s step) verb() string { return strings.Fields(string(s))[0] }

// failsAlways is true of a push of what is no bundle, of dev with no Bazel, and of a reset of a namespace that is not personal.
// Nor does the simulated node run commands, or the site have that Service, or as a rule a workload to restart.
func (s step) failsAlways() bool {
	return slices.Contains([]string{"dev", "exec", "forward", "push", "reset", "restart"}, s.verb())
}

// tour takes a site that has two revisions, and a third in its sources, through every verb.
var tour = []step{
	"show -f app",
	"resolve -f app",
	"validate -f app",
	"graph -f app --id ID",
	"export exported -f app",
	"push-images -f app",
	"push --bundle app/secret.yaml REGISTRY/trust:v1",
	"diff -f app --id ID --save-plan=saved.plan",
	"status -f app --id ID",
	"affected -f app --id ID --save=saved.hashes",
	"describe -f app",
	"describe -f app --selector=!absent",
	"status --id ID",
	"describe --id ID",
	"describe --id ID --selector=!absent",
	"show --id ID",
	"logs --filename app --id ID",
	"logs --id ID",
	"exec --id ID web -- true",
	"forward --id ID absent",
	"restart --id ID",
	"dev -f app --id ID",
	"apply -f app --id ID --dry-run",
	"apply -f app --id ID",
	"replace -f app --id ID",
	"test -f app --id ID",
	"history --id ID",
	"rollback --id ID --dry-run",
	"rollback --id ID",
	"hold --id ID --reason=REASON",
	"freeze --reason=frozen",
	"list",
	"unfreeze",
	"unhold --id ID",
	"namespaces --remove-expired",
	"reset",
	"unprotect --yes",
	"delete --id ID",
	"create -f app --id ID",
}

func help(t *testing.T, args ...string) string {
	t.Helper()
	text, err := exec.Command(testcluster.Binary(t, "applier"), append(args, "--help-all")...).Output()
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

// formatsByVerb asks the applier for its verbs and their output formats. One that has
// no --output has the one format "".
func formatsByVerb(t *testing.T) map[string][]string {
	t.Helper()
	formats := map[string][]string{}
	for _, match := range regexp.MustCompile(`(?m)^  ([a-z-]+)  +[A-Z]`).FindAllStringSubmatch(help(t), -1) {
		verb := match[1]
		formats[verb] = []string{""}
		list := regexp.MustCompile(`--output=FORMAT +the format: ([a-z, ]+[a-z])`).FindStringSubmatch(help(t, verb))
		if list != nil {
			formats[verb] = strings.Split(list[1], ", ")
		}
	}
	if !slices.Contains(formats["apply"], "markdown") {
		t.Fatalf("the help has changed its form; all that was found in it is %v", formats)
	}
	return formats
}

func TestTheTourHasEveryVerb(t *testing.T) {
	for verb := range formatsByVerb(t) {
		if !slices.ContainsFunc(tour, func(s step) bool { return s.verb() == verb }) {
			t.Errorf("add %s to the tour, and to the rights in docs/reference/guarantees.md", verb)
		}
	}
}

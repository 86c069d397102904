package command

import (
	"os/exec"
	"slices"
	"strings"
	"testing"
)

func TestACommandKeepsTheFlagsThatItDoesNotReplace(t *testing.T) {
	line := Line{
		Program: func() []string { return []string{"bazel", "run", "//shop", "--"} }, Plain: []string{"applier"},
		Flags: []string{"--filename=a.yaml", "--id=shop", "--context=prod", "--namespace=web"},
	}
	for _, test := range [][2]string{
		{line.For("unhold", "--with-deps"), "bazel run //shop -- unhold --with-deps --filename=a.yaml --id=shop --context=prod --namespace=web"},
		{line.ForRecord("db", "data", "rollback", "3"), "bazel run //shop -- rollback 3 --id=db --namespace=data --context=prod"},
		{line.ForRecord("db", "", "delete"), "bazel run //shop -- delete --id=db --context=prod --namespace=web"},
		{line.Standalone([]string{"--context=dev"}).For("list"), "applier list --context=dev"},
		{Line{}.For("apply"), "apply"},
	} {
		if test[0] != test[1] {
			t.Errorf("got  %s\nwant %s", test[0], test[1])
		}
	}
}

func TestAShellReadsTheWordsBack(t *testing.T) {
	words := []string{"--kubeconfig=my config", "it's", "$HOME", "~", "*", "", "a;b", `a\b`, "--@@rules~//k8s:environment=//:prod"}
	output, err := exec.CommandContext(t.Context(), "sh", "-c", `printf '%s\n' `+Join(words...)).Output()
	if got := strings.Split(strings.TrimSuffix(string(output), "\n"), "\n"); err != nil || !slices.Equal(got, words) {
		t.Errorf("got %q, %v", got, err)
	}
}

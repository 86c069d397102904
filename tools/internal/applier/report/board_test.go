package report

import (
	"regexp"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"rules_k8s_stack/tools/internal/applier/event"
	"rules_k8s_stack/tools/internal/spec/graph"
	"rules_k8s_stack/tools/internal/spec/plan"
)

var spinner = regexp.MustCompile("[⠀-⣿]")

func TestTheLiveTreeFitsTheTerminal(t *testing.T) {
	g, err := graph.Build(&plan.Plan{Root: "//:web", Nodes: []plan.Node{
		{Label: "//:web", Kind: plan.Stack, Deps: []string{"//:api", "//:cache"}},
		{Label: "//:api", Kind: plan.Stack, Deps: []string{"//db:db"}},
		{Label: "//:cache", Kind: plan.Stack, Pins: plan.Destination{Namespace: "infra"}},
		{Label: "//db:db", Kind: plan.Stack},
	}}, graph.Options{})
	if err != nil {
		t.Fatal(err)
	}
	var b board
	b.begin(g.Stages, false)
	b.set(g.Stages[0], event.Settling, "StatefulSet postgres: a reason that\nis far too long for the line")
	b.set(g.Stages[2], event.Ready, "unchanged")
	b.setPush(event.Push{Reference: "r.example/api@sha256:0", Complete: 1e6, Total: 4e6})
	frame := func(height int) string {
		return spinner.ReplaceAllString(strings.Join(b.live(false, 60, height), "\n"), "*")
	}

	if diff := cmp.Diff(`█████░░░░░░░░░░░░░░░ 1.0/4.0 MB r.example/api
· //:web               waiting for //:api
· ├─ //:api            waiting for //db
* │  └─ //db           waiting for StatefulSet postgres: a …
✓ └─ //:cache [infra]  ready (unchanged)`, frame(10)); diff != "" {
		t.Error(diff)
	}
	if got := strings.Split(frame(3), "\n"); len(got) != 3 || got[1] != "1 of 4 targets done" || !strings.Contains(got[2], "//db") {
		t.Errorf("a short terminal shows %q", got)
	}
}

package graph

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"rules_k8s_stack/tools/internal/spec/plan"
)

func buildWithFormer(removed, movedFrom, unitMovedFrom []string) (*Graph, error) {
	return Build(&plan.Plan{Root: "//shop:top", Nodes: []plan.Node{
		{Label: "//shop:top.release", Module: "m", Kind: plan.Unit, MovedFrom: unitMovedFrom},
		{Label: "//shop:top", Module: "m", Kind: plan.Stack, Members: []string{"//shop:top.release"}, Removed: removed, MovedFrom: movedFrom},
	}}, Options{})
}

func TestFormerNamesAreLabelsOrIDs(t *testing.T) {
	g, err := buildWithFormer(nil, []string{":a", "//old/b", "//old:c", "other//x:y", "plain"}, nil)
	if err != nil {
		t.Fatal(err)
	}
	if got, want := g.Root.FormerIDs(), []string{"m//shop:a", "m//old/b:b", "m//old:c", "other//x:y", "plain"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
	if got := g.Root.Members[0].FormerIDsWith(g.Root); !slices.Contains(got, "m//old:c.release") || !slices.Contains(got, "plain.release") {
		t.Errorf("the release doesn't follow its stack: %q", got)
	}
}

func TestFormerNamesMustNotContradictTheGraph(t *testing.T) {
	type names = []string
	for _, c := range []struct {
		removed, movedFrom, unitMovedFrom names
		want                              string
	}{
		{names{":top.release"}, nil, nil, "`removed` names //shop:top.release, which is still a part"},
		{names{":old"}, nil, names{":old"}, "has become //shop:top.release"},
		{nil, names{"m//shop:top.release"}, nil, "`moved_from` names //shop:top.release, which is still a part"},
		{nil, names{":old"}, names{"//shop:old"}, "can move to only one"},
		{names{"@other//x"}, nil, nil, "cannot name an earlier target"},
		{nil, names{"namespace/Old"}, nil, "not a namespace's name"},
		{nil, names{"namespace/old"}, nil, "set its `namespace` or its `environment`"},
	} {
		if _, err := buildWithFormer(c.removed, c.movedFrom, c.unitMovedFrom); !strings.Contains(fmt.Sprint(err), c.want) {
			t.Errorf("got %v, want %q", err, c.want)
		}
	}
}

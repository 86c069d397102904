package decide_test

import (
	"slices"
	"strings"
	"testing"

	"rules_k8s_stack/tools/internal/applier/decide"
	"rules_k8s_stack/tools/internal/applier/state"
	"rules_k8s_stack/tools/internal/spec/plan"
)

func TestADroppedDependencyGoesOnlyIfRemovedNamesIt(t *testing.T) {
	shop, db := []state.Ref{{ID: "shop", Namespace: home}}, []state.Ref{{ID: "db", Namespace: home}}
	unlink := func(f *fixture) { f.records["shop"].Deps, f.records["db"].UsedBy = nil, nil }
	strand := func(f *fixture) {
		unlink(f)
		f.records["shop"].Dropped, f.records["db"].DroppedBy = db, shop
	}
	for _, c := range []struct {
		name          string
		removed, goes bool
		arrange       func(*fixture)
		warning       string
	}{
		{"only dropped", false, false, func(*fixture) {}, "add `removed = [\"db\"]` to shop, or run `delete --id=db --namespace=prod`"},
		{"dropped earlier", false, false, strand, "shop no longer depends on db"},
		{"dropped in a protected environment", false, false, func(f *fixture) {
			f.environment = &plan.Environment{Label: "//:prod", Protected: true}
		}, "; to delete it, add `removed = [\"db\"]` to shop"},
		{"dropped earlier, and applied by itself since", false, false, func(f *fixture) {
			strand(f)
			f.records["db"].DroppedBy = nil
		}, ""},
		{"named", true, true, func(*fixture) {}, ""},
		{"named later", true, true, strand, ""},
		{"named, and applied by itself", true, true, func(f *fixture) { f.records["db"].Indirect = false }, ""},
		{"dropped by a release that noted nothing", true, true, func(f *fixture) {
			unlink(f)
			f.records["db"].ChangedBy = []state.Run{{Target: shop[0]}}
		}, ""},
		{"somebody else's", true, false, unlink, "shop did not deploy it"},
		{"listed by the group's record alone", true, false, func(f *fixture) {
			unlink(f)
			f.records["shop"].Dropped = db
		}, "shop did not deploy it"},
		{"needed", true, false, func(f *fixture) {
			f.records["other"] = &state.Record{ID: "other", Kind: plan.Stack, Deps: db, Revision: 1}
		}, "it is needed by other"},
		{"held", true, false, func(f *fixture) {
			strand(f)
			f.records["db"].Hold = &state.Hold{Who: "ann", Reason: "incident"}
		}, "it is held by ann"},
		{"with --prune=false", true, false, func(f *fixture) { f.policy.Prune = decide.PruneNothing }, ""},
		{"gone", true, false, func(f *fixture) {
			strand(f)
			delete(f.records, "db")
		}, ""},
	} {
		t.Run(c.name, func(t *testing.T) {
			f := deployed(config)
			f.reshape = func(shop *plan.Node) {
				if shop.Deps, shop.Prune = nil, false; c.removed {
					shop.Removed = []string{"db"}
				}
			}
			c.arrange(f)
			d := f.decide(t)
			if goes := slices.Contains(d.steps(), "delete schemas"); goes != c.goes {
				t.Errorf("the steps are %q", d.steps())
			}
			if got := strings.Join(d.Warnings, "\n"); !strings.Contains(got, c.warning) || (got == "") != (c.warning == "") {
				t.Errorf("the warnings are %q, want %q", got, c.warning)
			}
		})
	}
}

package decide_test

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"rules_k8s_stack/tools/internal/applier/decide"
	"rules_k8s_stack/tools/internal/applier/state"
	"rules_k8s_stack/tools/internal/spec/plan"
)

func expectRefusal(t *testing.T, d decision, want string) {
	t.Helper()
	if err := errors.Join(d.Refusals...); (err == nil) != (want == "") || !strings.Contains(fmt.Sprint(err), want) {
		t.Errorf("the refusal is %v; want %q", err, want)
	}
}

func TestWhoMayMarkAndChangeANamespace(t *testing.T) {
	own := state.Protection{Environments: []string{"m//:prod"}}
	shared := state.Protection{Environments: []string{"m//:prod"}, Shared: true}
	both := state.Protection{Environments: []string{"m//:prod", "m//:staging"}, Shared: true}
	for _, test := range []struct {
		name                       string
		found                      state.Protection
		unprotected, edits, adopts bool
		sequence                   uint64
		marks                      bool
		refusal                    string
	}{
		{name: "the first", edits: true, marks: true},
		{name: "agreeing in another's own", found: own},
		{name: "numbering another's own", found: own, sequence: 7, refusal: "only the environment m//:prod"},
		{name: "numbering one of several", found: both, sequence: 7},
		{name: "editing another's own", found: own, edits: true, adopts: true, refusal: "only the environment m//:prod"},
		{name: "agreeing in a shared one", found: shared, marks: true},
		{name: "editing a shared one", found: shared, edits: true, refusal: "pass --adopt once"},
		{name: "adopting a shared one", found: shared, edits: true, adopts: true, marks: true},
		{name: "unprotected in a shared one", found: shared, unprotected: true, edits: true, adopts: true, refusal: "`external`"},
		{name: "one of several", found: both, edits: true},
		{name: "no longer protected", found: both, unprotected: true, edits: true, refusal: "no longer says so"},
	} {
		t.Run(test.name, func(t *testing.T) {
			f := deployed(config)
			f.environment = &plan.Environment{Label: "//:staging", Module: "m", Protected: !test.unprotected}
			f.policy.Sequence = test.sequence
			if f.protection, f.away, f.policy.Adopt = test.found, true, test.adopts; test.edits {
				f.declare(newConfig)
			}
			d := f.decide(t)
			if marks := slices.ContainsFunc(d.Owners, func(o *decide.Owner) bool { return o.Protects }); marks != test.marks {
				t.Errorf("marks: got %v, want %v", marks, test.marks)
			}
			expectRefusal(t, d, test.refusal)
		})
	}
}

func TestANewTargetGetsNoRecordInAnothersNamespace(t *testing.T) {
	f := deployed(config)
	f.protection = state.Protection{Environments: []string{"m//:prod"}}
	expectRefusal(t, f.decide(t), "")
	delete(f.records, "shop")
	expectRefusal(t, f.decide(t), "only the environment m//:prod")
}

func TestAPersonalRunRefusesATargetThatIsFixedElsewhere(t *testing.T) {
	for _, verb := range []decide.Verb{decide.Apply, decide.CreateOnly, decide.Overwrite, decide.Delete, decide.Test, decide.Hold} {
		f := deployed(config)
		f.environment, f.away, f.policy.Verb = &plan.Environment{Label: "//deploy:mine", Personal: true}, true, verb
		expectRefusal(t, f.decide(t), `namespace = select({"//deploy:mine.selected": "", "//conditions:default": "prod"})`)
	}
}

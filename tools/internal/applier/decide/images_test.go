package decide_test

import (
	"testing"

	"rules_k8s_stack/tools/internal/applier/decide"
	"rules_k8s_stack/tools/internal/object/manifest"
	"rules_k8s_stack/tools/internal/spec/plan"
)

func TestAnImageIsIdleOnlyIfNothingOfItsUnitRuns(t *testing.T) {
	newHook := with(migrate, int64(1), "spec", "backoffLimit")
	for _, test := range []struct {
		name     string
		declared []manifest.Object
		noHooks  bool
		idle     bool
	}{
		{name: "no change", declared: []manifest.Object{config, migrate}, idle: true},
		{name: "an object changes", declared: []manifest.Object{newConfig, migrate}},
		{name: "only a hook changes", declared: []manifest.Object{config, newHook}},
		{name: "that hook is not run", declared: []manifest.Object{config, newHook}, noHooks: true, idle: true},
	} {
		t.Run(test.name, func(t *testing.T) {
			f := deployed(config, migrate)
			f.declare(test.declared...)
			f.images, f.policy = []plan.Image{{Repository: "registry.example/app", Digest: "sha256:1"}}, decide.Policy{NoHooks: test.noHooks}
			if images := f.decide(t).Images; len(images) != 1 || images[0].Idle != test.idle {
				t.Errorf("got the images %+v, want one whose Idle is %t", images, test.idle)
			}
			f.policy.ImagesChecked = true
			if pushes := len(f.decide(t).Images) > 0; pushes == test.idle {
				t.Errorf("after a run has checked all images, pushing is %t", pushes)
			}
		})
	}
}

package decide_test

import (
	"slices"
	"testing"

	"rules_k8s_stack/tools/internal/applier/decide"
	"rules_k8s_stack/tools/internal/applier/state"
	"rules_k8s_stack/tools/internal/object/diff"
	"rules_k8s_stack/tools/internal/object/manifest"
)

var (
	autoscaler = with(newObject("autoscaling/v2", "HorizontalPodAutoscaler", "autoscaler"),
		map[string]any{"kind": "Deployment", "name": "web"}, "spec", "scaleTargetRef")
	scaledObject = with(newObject("keda.sh/v1alpha1", "ScaledObject", "scaled"), "web", "spec", "scaleTargetRef", "name")
)

func TestWhatScalesAWorkload(t *testing.T) {
	for name, c := range map[string]struct {
		scaler manifest.Object
		want   diff.Scaling
	}{
		"an HPA":                {autoscaler, diff.Scaled},
		"with minReplicas: 0":   {with(autoscaler, int64(0), "spec", "minReplicas"), diff.ScaledToZero},
		"of another Deployment": {with(autoscaler, "api", "spec", "scaleTargetRef", "name"), diff.NotScaled},
		"of another kind":       {with(autoscaler, "StatefulSet", "spec", "scaleTargetRef", "kind"), diff.NotScaled},
		"KEDA, with no HPA yet": {scaledObject, diff.ScaledToZero},
	} {
		for origin, arrange := range map[string]func(*fixture){
			"declared":        func(f *fixture) { f.declare(web, c.scaler) },
			"somebody else's": func(f *fixture) { f.put(c.scaler) },
		} {
			t.Run(name+"/"+origin, func(t *testing.T) {
				f := deployed(web)
				arrange(f)
				d := f.decide(t)
				step := d.Steps[slices.IndexFunc(d.Steps, func(s *decide.Step) bool { return s.ID == web.ID() })]
				first := &state.Inquiry{World: d.world}
				d.Autoscaled(first, step)
				for _, question := range first.Open {
					_, value := f.answer(question)
					d.world.Answers[question] = state.Answer{Value: value}
				}
				if got := d.Autoscaled(&state.Inquiry{World: d.world}, step); got != c.want {
					t.Errorf("got %v, want %v", got, c.want)
				}
			})
		}
	}
}

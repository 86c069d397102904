package decide

import (
	"cmp"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"rules_k8s_stack/tools/internal/applier/state"
	"rules_k8s_stack/tools/internal/object/diff"
	"rules_k8s_stack/tools/internal/object/manifest"
)

var scaledObject = schema.GroupKind{Group: "keda.sh", Kind: "ScaledObject"}

// Autoscaled tells what will scale a step's object after this run.
func (c *ChangeSet) Autoscaled(in *state.Inquiry, s *Step) (scaling diff.Scaling) {
	if s.ID.Namespace == "" {
		return diff.NotScaled
	}
	for _, kind := range []schema.GroupKind{manifest.HPA, scaledObject} {
		live, err := in.List(s.Cluster, kind, s.ID.Namespace)
		in.Fail(unlessForbidden(err))
		for _, scaler := range live {
			key := s.Cluster.Key(scaler.ID())
			if c.declared[key] == nil && (c.removals[key] == nil || c.removals[key].Action != Remove) {
				scaling = max(scaling, scalingOf(scaler, s.ID))
			}
		}
		for _, other := range c.Steps {
			if other.ID.GroupKind() == kind && other.ID.Namespace == s.ID.Namespace && other.Cluster.Server == s.Cluster.Server {
				scaling = max(scaling, scalingOf(other.Manifest, s.ID))
			}
		}
	}
	return scaling
}

func scalingOf(scaler manifest.Object, workload manifest.ID) diff.Scaling {
	target := manifest.Map(scaler.Content, "spec", "scaleTargetRef")
	switch {
	// KEDA's kind is optional.
	case target["name"] != workload.Name || cmp.Or(manifest.String(target, "kind"), "Deployment") != workload.Kind:
		return diff.NotScaled
	// KEDA labels the HPAs that it makes, which tells those who may not list its own kind.
	case scaler.GroupKind() == scaledObject || scaler.Labels()["scaledobject.keda.sh/name"] != "",
		manifest.Field(scaler.Content, "spec", "minReplicas") == int64(0):
		return diff.ScaledToZero
	default:
		return diff.Scaled
	}
}

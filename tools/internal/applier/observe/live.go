package observe

import (
	"context"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"rules_k8s_stack/tools/internal/applier/decide"
	"rules_k8s_stack/tools/internal/applier/state"
	"rules_k8s_stack/tools/internal/object/manifest"
)

// Live returns the objects of some steps. It reads, in bulk, those that the decision did not.
func (d *Decision) Live(ctx context.Context, steps []*decide.Step) (map[*decide.Step]*manifest.Object, error) {
	return Ask(ctx, d, func(in *state.Inquiry) map[*decide.Step]*manifest.Object {
		found := map[*decide.Step]*manifest.Object{}
		for _, s := range steps {
			if found[s] = s.Live; s.Live == nil && (s.Served || s.Meta != nil) {
				var err error
				found[s], err = in.Object(s.Cluster, s.Ref)
				in.Fail(s.Explain(err))
			}
		}
		return found
	})
}

// Readable is Live for someone who may lack rights. It has nil for an object that doesn't exist, and no entry for one that is hidden.
func (d *Decision) Readable(ctx context.Context, steps []*decide.Step) (map[*decide.Step]*manifest.Object, error) {
	return Ask(ctx, d, func(in *state.Inquiry) map[*decide.Step]*manifest.Object {
		found := map[*decide.Step]*manifest.Object{}
		for _, s := range steps {
			ref := s.Ref
			if !s.Served {
				ref = s.Cluster.Ref(s.ID) // The version that was applied may be served no longer.
			}
			if live, err := in.Object(s.Cluster, ref); !apierrors.IsForbidden(err) {
				found[s] = live
				in.Fail(s.Explain(err))
			}
		}
		return found
	})
}

// Applied returns the objects that the run writes or keeps, as the server has them, and masked.
// seen returns the latest that is known of one. Those for which that is nil are read, in bulk.
func (d *Decision) Applied(ctx context.Context, seen func(*decide.Step) *manifest.Object) ([]manifest.Object, error) {
	var steps, unseen []*decide.Step
	for _, s := range d.Steps {
		if s.Writes() || s.Action == decide.Keep {
			if steps = append(steps, s); seen(s) == nil {
				unseen = append(unseen, s)
			}
		}
	}
	read, err := d.Live(ctx, unseen)
	if err != nil {
		return nil, err
	}
	var objects []manifest.Object
	for _, s := range steps {
		if live := seen(s); live != nil {
			objects = append(objects, *live)
		} else if read[s] != nil { // A Job may have removed itself.
			objects = append(objects, *read[s])
		}
	}
	d.Target.MaskAlso(objects) // A live Secret may have values that no manifest has.
	for i, object := range objects {
		objects[i].Content = d.Target.Secrets.Live(object.Content)
	}
	return objects, nil
}

package observe

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"

	"golang.org/x/sync/errgroup"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"rules_k8s_stack/tools/internal/applier/state"
	"rules_k8s_stack/tools/internal/applier/store"
	"rules_k8s_stack/tools/internal/cluster/apply"
	"rules_k8s_stack/tools/internal/cluster/kube"
	"rules_k8s_stack/tools/internal/object/api"
	"rules_k8s_stack/tools/internal/object/claim"
	"rules_k8s_stack/tools/internal/object/diff"
	"rules_k8s_stack/tools/internal/object/manifest"
	"rules_k8s_stack/tools/internal/oci/push"
)

// maxAtOnce bounds the manifests that wait, encoded, for their turn with a client.
const maxAtOnce = 256

// round is the answering of some questions, all at once.
type round struct {
	*Decision
	mutex   sync.Mutex
	answers map[state.Question]state.Answer
	dryRuns map[state.Collection]cancellable
}

// answer adds to a world. It fails only where no answer could be of use.
func (d *Decision) answer(ctx context.Context, world *state.World, questions []state.Question) error {
	r := &round{
		Decision: d, answers: make(map[state.Question]state.Answer, len(questions)), dryRuns: map[state.Collection]cancellable{},
	}
	metadata, objects, asked := batches{}, batches{}, map[state.Question]bool{}
	var images []string
	group, requests := errgroup.WithContext(ctx)
	group.SetLimit(maxAtOnce)
	for _, question := range questions {
		switch q := question.(type) {
		case state.MetadataAt:
			metadata.add(question, q.Address)
		case state.ObjectAt:
			objects.add(question, q.Address)
		case state.ImageGone:
			if !asked[q] {
				asked[q], images = true, append(images, q.Reference)
			}
		default:
			if !asked[q] {
				asked[q] = true
				group.Go(func() error { return r.answerOne(requests, q) })
			}
		}
	}
	for in, batch := range metadata {
		group.Go(func() error { return answerBatch(requests, r, in, batch, (*kube.Client).FindMetadata) })
	}
	for in, batch := range objects {
		group.Go(func() error { return answerBatch(requests, r, in, batch, (*kube.Client).FindObjects) })
	}
	if len(images) > 0 {
		for i, err := range push.Find(requests, images, d.registries) {
			if errors.Is(err, push.ErrManifestUnknown) {
				r.put(state.ImageGone{Reference: images[i]}, true, nil)
			} else {
				r.put(state.ImageGone{Reference: images[i]}, false, err)
			}
		}
	}
	if err := cmp.Or(group.Wait(), context.Cause(ctx)); err != nil {
		return err
	}
	r.mask()
	if len(r.answers) > len(world.Answers) { // The smaller is quicker to copy.
		maps.Copy(r.answers, world.Answers)
		world.Answers = r.answers
	} else {
		maps.Copy(world.Answers, r.answers)
	}
	return nil
}

func (r *round) put(question state.Question, value any, err error) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	r.answers[question] = state.Answer{Value: value, Err: err}
}

func (r *round) answerOne(ctx context.Context, question state.Question) (err error) {
	var value any
	var client *kube.Client
	switch q := question.(type) {
	case state.RecordsIn:
		var records *store.Store
		if records, err = r.Target.Store(ctx, r.Target.ClientOf(q.Cluster), q.Namespace); err == nil {
			value = records.Records()
		}
	case state.ProtectionOf:
		client = r.Target.ClientOf(q.Cluster)
		value, err = store.ProtectionOf(ctx, client, q.Namespace)
	case state.FreezeOf:
		client = r.Target.ClientOf(q.Cluster)
		value, err = store.FreezeOf(ctx, client, q.Namespace)
	case state.MetadataIn:
		client = r.Target.ClientOf(q.Cluster)
		value, err = client.AllMetadata(ctx, q.Resource, q.Namespace)
	case state.ObjectsIn:
		client = r.Target.ClientOf(q.Cluster)
		value, err = client.List(ctx, q.Resource, q.Namespace, "")
	case state.ExportOf:
		export := r.Owner(q.Canary).Trial.Export
		if _, err = export.Prepare(export.Declared); err == nil {
			value, err = export.Read()
		}
	case state.DryRunOf:
		s := r.StepOf(q.Object)
		return r.dryRun(ctx, q, s.Address(), func(ctx context.Context) (any, error) {
			write := r.Write(s)
			if write.DryRun = true; s.Deletes.Before {
				return nil, write.DryRunAnew(ctx)
			}
			return write.Do(ctx)
		})
	case state.RollOf:
		return r.dryRun(ctx, q, q.Address, func(ctx context.Context) (any, error) {
			return nil, apply.DryRunRestart(ctx, r.Target.ClientOf(q.Cluster), q.Ref, q.Stamp)
		})
	case state.ExpansionOf:
		return r.dryRun(ctx, q, state.Address{Cluster: q.Cluster, Ref: q.Ref}, func(ctx context.Context) (any, error) {
			return nil, apply.Expand(ctx, r.Target.ClientOf(q.Cluster), q.Expansion, true)
		})
	case state.DeletionOf:
		return r.dryRun(ctx, q, q.Address, func(ctx context.Context) (any, error) {
			client := r.Target.ClientOf(q.Cluster)
			if err := client.DryRunDelete(ctx, q.Ref); err != nil {
				return nil, r.Target.MaskError(ctx, client, q.Ref, err)
			}
			return nil, nil
		})
	default:
		return fmt.Errorf("no answer to a %T", q)
	}
	if client != nil {
		err = client.Explain(err)
	}
	r.put(question, value, err)
	return nil
}

// dryRun gives up on a whole collection once a webhook is down for one of its objects, since each might wait for that again.
func (r *round) dryRun(ctx context.Context, question state.Question, at state.Address, try func(context.Context) (any, error)) error {
	r.mutex.Lock()
	in := at.Collection()
	shared, started := r.dryRuns[in]
	if !started {
		shared.Context, shared.cancel = context.WithCancelCause(ctx)
		r.dryRuns[in] = shared
	}
	r.mutex.Unlock()

	client := r.Target.ClientOf(at.Cluster)
	value, err := try(shared)
	switch {
	case api.IsWebhookDown(err):
		shared.cancel(err)
	case err != nil && shared.Err() != nil:
		err = context.Cause(shared)
	case kube.IsUnreachable(err) || apierrors.IsUnauthorized(err): // That is no verdict on this object.
		return r.Root.Errorf("a dry run of %s %s: %w", at.Ref.GroupResource(), at.Ref.Name, r.Target.Secrets.Error(client.Explain(err)))
	}
	r.put(question, value, client.Explain(err))
	return nil
}

type cancellable struct {
	context.Context
	cancel context.CancelCauseFunc
}

// batches holds questions about single objects, by the collection that one request could list.
type batches map[state.Collection][]batched

type batched struct {
	state.Address
	question state.Question
}

func (b batches) add(question state.Question, at state.Address) {
	in := at.Collection()
	b[in] = append(b[in], batched{at, question})
}

func answerBatch[T any](
	ctx context.Context, r *round, in state.Collection, batch []batched,
	find func(*kube.Client, context.Context, kube.Query) (map[api.Ref]*T, error),
) error {
	confirm := make(map[api.Ref]bool, len(batch))
	for _, at := range batch {
		confirm[at.Ref] = confirm[at.Ref] || !at.Labelled
	}
	client := r.Target.ClientOf(in.Cluster)
	found, err := find(client, ctx, kube.Query{
		Refs: slices.Collect(maps.Keys(confirm)), Selector: claim.Selector, Confirm: func(ref api.Ref) bool { return confirm[ref] },
	})
	for _, at := range batch {
		if object, known := found[at.Ref]; known || err == nil {
			r.put(at.question, object, nil)
		} else {
			r.put(at.question, nil, client.Explain(err))
		}
	}
	return nil
}

// mask has the target's scrubber learn every live Secret that was read, since pods and policies
// still quote the values that a run is about to replace. Then it scrubs what the server said of manifests.
func (r *round) mask() {
	var secrets []manifest.Object
	for _, answer := range r.answers {
		live, _ := answer.Value.(*manifest.Object)
		if would, is := answer.Value.(diff.Outcome); is {
			live = would.Before
		}
		if live != nil && live.GroupKind() == manifest.Secret {
			secrets = append(secrets, *live)
		}
	}
	if len(secrets) > 0 {
		r.Target.MaskAlso(secrets)
	}
	for question, answer := range r.answers {
		if _, is := question.(state.DryRunOf); is && answer.Err != nil {
			r.put(question, answer.Value, r.Target.Secrets.Error(answer.Err))
		}
	}
}

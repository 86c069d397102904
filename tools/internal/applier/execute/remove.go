package execute

import (
	"cmp"
	"context"
	"slices"
	"sync/atomic"

	"golang.org/x/sync/errgroup"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"rules_k8s_stack/tools/internal/applier/decide"
	"rules_k8s_stack/tools/internal/applier/event"
	"rules_k8s_stack/tools/internal/applier/observe"
	"rules_k8s_stack/tools/internal/applier/state"
	"rules_k8s_stack/tools/internal/base/backoff"
	"rules_k8s_stack/tools/internal/cluster/apply"
	"rules_k8s_stack/tools/internal/object/claim"
	"rules_k8s_stack/tools/internal/object/diff"
	"rules_k8s_stack/tools/internal/object/order"
)

// remove carries out removals, tier by tier, and reports whether all succeeded.
func (r *run) remove(ctx context.Context, stage *decide.Stage, tasks []*task) bool {
	tiers := make([][]*task, order.DeletionTiers)
	for _, t := range tasks {
		tiers[order.DeletionTier(t.ID)] = append(tiers[order.DeletionTier(t.ID)], t)
	}
	return !slices.ContainsFunc(tiers, func(tier []*task) bool {
		return len(tier) > 0 && (!r.spareInhabited(ctx, tier) || !r.removeTier(ctx, stage, tier))
	})
}

// spareInhabited looks once more into the Namespaces and CRDs that are about to go. It fails only if the run is stopped.
func (r *run) spareInhabited(ctx context.Context, tasks []*task) bool {
	steps, err := observe.Ask(ctx, r.Decision, func(in *state.Inquiry) (steps []decide.Step) {
		for _, t := range tasks {
			steps = append(steps, r.SpareIfInhabited(in, t.Step))
		}
		return steps
	})
	for i, s := range steps {
		tasks[i].Step = s
	}
	return err == nil
}

// removeTier deletes all before it waits for any, since they may wait for each other.
func (r *run) removeTier(ctx context.Context, stage *decide.Stage, tier []*task) bool {
	var halted atomic.Bool
	inParallel := func(tasks []*task, do func(*task) error) (succeeded []*task) {
		var group errgroup.Group
		group.SetLimit(r.options.Jobs)
		done := make([]*task, len(tasks))
		for i, t := range tasks {
			group.Go(func() error {
				if halted.Load() {
					return nil
				}
				if err := do(t); err == nil {
					done[i] = t
				} else if repeated := isGeneral(err) && halted.Swap(true); ctx.Err() == nil && !repeated {
					r.failRemoval(ctx, t, err)
				}
				return nil
			})
		}
		_ = group.Wait()
		return slices.DeleteFunc(done, func(t *task) bool { return t == nil })
	}

	started := inParallel(tier, func(t *task) error { return r.letGo(ctx, t) })
	waiting, cancel := r.bounded(ctx, stage)
	defer cancel()
	return len(tier) == len(inParallel(started, func(t *task) error {
		if t.Action == decide.Remove && stage.Awaits && !t.VanishesAtOnce() {
			if err := apply.AwaitGone(waiting, t.client, t.Ref, t.Meta.UID); err != nil {
				return err
			}
		}
		if t.result.Removed = t.Action != decide.Spare; !t.Silent() {
			r.tell(t.Report(diff.Outcome{}, r.Target.Secrets))
		}
		return nil
	}))
}

func (r *run) failRemoval(ctx context.Context, t *task, err error) {
	t.with(func() { t.result.Failed = true })
	r.tell(t.Outcome(event.Failed).Fail(t.Explain(r.Target.MaskError(ctx, t.client, t.Ref, t.client.Explain(err)))))
}

// conflicts is generous, since each status update by a controller is one.
var conflicts = backoff.Policy{Attempts: 25}

// letGo deletes or releases an object only as it was when that was decided. If it has changed since, it is decided again.
func (r *run) letGo(ctx context.Context, t *task) error {
	return conflicts.Do(ctx, func(int) (again bool, err error) {
		switch {
		case t.Action == decide.Remove && t.Meta.DeletionTimestamp == nil:
			err = t.client.Delete(ctx, t.Ref, t.Meta)
		case t.Action == decide.Release:
			_, err = t.client.PatchMetadata(ctx, t.Ref, t.Meta.ResourceVersion, claim.Patch(t.Remaining))
		case t.Action == decide.Retire:
			_, err = t.client.PatchMetadata(ctx, t.Ref, t.Meta.ResourceVersion,
				map[string]any{"labels": map[string]any{state.HelmOwnerLabel: state.RetiredOwner}})
		}
		if !apierrors.IsConflict(err) && !apierrors.IsNotFound(err) {
			return false, err
		}
		unreadable := r.reconsider(ctx, t)
		return unreadable == nil, cmp.Or(unreadable, err)
	})
}

func (r *run) reconsider(ctx context.Context, t *task) error {
	meta, err := t.client.Metadata(ctx, t.Ref)
	if err == nil {
		t.Step = r.Reconsider(t.Step, meta)
	}
	return err
}

// lookAgain is for objects that hooks may have made or removed meanwhile.
func (r *run) lookAgain(ctx context.Context, tasks []*task) bool {
	for _, t := range tasks {
		if !t.HasEndpoint() {
			continue
		}
		if err := r.reconsider(ctx, t); err != nil {
			r.failRemoval(ctx, t, err)
			return false
		}
	}
	return true
}

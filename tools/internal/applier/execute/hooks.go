package execute

import (
	"context"
	"fmt"
	"sync"
	"sync/atomic"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"rules_k8s_stack/tools/internal/applier/decide"
	"rules_k8s_stack/tools/internal/applier/event"
	"rules_k8s_stack/tools/internal/applier/observe"
	"rules_k8s_stack/tools/internal/applier/state"
	"rules_k8s_stack/tools/internal/cluster/apply"
	"rules_k8s_stack/tools/internal/cluster/ready"
	"rules_k8s_stack/tools/internal/object/diff"
)

// runHooks runs some hooks of each of a stage's units. Units run theirs side by
// side, and a unit that several stages share runs them once.
func (r *run) runHooks(ctx context.Context, stage *decide.Stage, hooksOf func(*decide.Owner) []*decide.Step) bool {
	var failed atomic.Bool
	var running sync.WaitGroup
	for _, owner := range stage.Owners {
		if hooks := hooksOf(owner); len(hooks) > 0 {
			once, _ := r.hookRuns.LoadOrStore(hooks[0], sync.OnceValue(func() bool { return r.runInTurn(ctx, stage, r.tasksOf(hooks)) }))
			running.Go(func() { failed.CompareAndSwap(false, !once.(func() bool)()) })
		}
	}
	running.Wait()
	return !failed.Load()
}

func hooksBefore(owner *decide.Owner) []*decide.Step { return owner.Before }
func hooksAfter(owner *decide.Owner) []*decide.Step  { return owner.After }

func hooksThatWorkloadsNeed(owner *decide.Owner) []*decide.Step {
	if owner.AwaitsHooks {
		return owner.After
	}
	return nil
}

// runInTurn deletes the hooks that succeeded only once all have run, in reverse, since a later one may need an earlier one.
func (r *run) runInTurn(ctx context.Context, stage *decide.Stage, hooks []*task) (succeeded bool) {
	for _, t := range hooks {
		r.setState(stage, event.Applying, fmt.Sprintf("%s hook %s %s", t.Hook, t.ID.Kind, t.ID.Name))
		diagnosis, err := r.runHook(ctx, stage, t)
		if err != nil && ctx.Err() == nil {
			t.with(func() { t.result.Failed = true })
			r.tell(r.failure(t, "the "+t.Hook+" hook failed: ", err, diagnosis))
			// If it could not be written, what bears its name may be somebody else's.
			if t.Deletes.OnFailure != "" && t.result.Write.After != nil {
				r.cleanUp(ctx, stage, t, t.Deletes.OnFailure)
			}
		}
		if err != nil {
			return false
		}
		if r.tell(t.Report(diff.Outcome{}, r.Target.Secrets)); t.Deletes.OnSuccess != "" {
			defer func() { succeeded = r.cleanUp(ctx, stage, t, t.Deletes.OnSuccess) && succeeded }()
		}
	}
	return true
}

func (r *run) runHook(ctx context.Context, stage *decide.Stage, t *task) (diagnosis string, err error) {
	if t.with(func() { t.result.Attempted = true }); t.Refusal != nil {
		return "", t.Refusal
	}
	if t.Deletes.Before {
		if err := r.deleteHook(ctx, stage, t); err != nil {
			return "", err
		}
	}
	if _, err := r.send(ctx, stage, t, nil); err != nil {
		return "", err
	}
	live, err := r.await(ctx, stage, t, ready.Settled, func(string) {})
	if err != nil && live != nil {
		return ready.Diagnose(ctx, t.client, live), err
	}
	return "", err
}

// cleanUp reports success. A failure fails the run: what stays may be a role that was meant to last for a moment.
func (r *run) cleanUp(ctx context.Context, stage *decide.Stage, t *task, policy string) bool {
	err := r.deleteHook(ctx, stage, t)
	if err != nil && ctx.Err() == nil {
		r.tell(r.failure(t, "deleting the hook, as its policy "+policy+" asks: ", err, ""))
	}
	return err == nil
}

func (r *run) deleteHook(ctx context.Context, stage *decide.Stage, t *task) error {
	ctx, cancel := r.bounded(ctx, stage)
	defer cancel()
	for t.HasEndpoint() {
		live, err := t.client.Metadata(ctx, t.Ref)
		if live == nil {
			return err
		}
		if _, _, err := t.Ownership.Settle(live.Annotations); err != nil {
			return err
		}
		reason, err := observe.Ask(ctx, r.Decision, func(in *state.Inquiry) string { return r.ReasonToStay(in, &t.Step, live) })
		if reason != "" {
			r.Warn("%v", t.Errorf("the hook is not deleted, since %s", reason))
		}
		if reason != "" || err != nil {
			return err
		}
		if err = t.client.Delete(ctx, t.Ref, live); err == nil {
			return apply.AwaitGone(ctx, t.client, t.Ref, live.UID)
		} else if !apierrors.IsConflict(err) {
			return err
		}
	}
	return nil
}

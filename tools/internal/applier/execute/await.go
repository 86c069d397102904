package execute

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

	"rules_k8s_stack/tools/internal/applier/decide"
	"rules_k8s_stack/tools/internal/applier/event"
	"rules_k8s_stack/tools/internal/applier/state"
	"rules_k8s_stack/tools/internal/cluster/ready"
	"rules_k8s_stack/tools/internal/object/manifest"
)

var errAbsent = errors.New("it doesn't exist")

// readUnchanged fetches, in bulk, the unchanged objects whose status will be needed.
func (r *run) readUnchanged(ctx context.Context) error {
	var steps []*decide.Step
	for _, stage := range r.Stages {
		for _, s := range stage.Steps {
			if stage.Awaits && s.Action == decide.Keep && s.Waits && !s.StillReady() {
				steps = append(steps, s)
			}
		}
	}
	found, err := r.Live(ctx, steps)
	for s, live := range found {
		r.tasks[s].result.Live = live
	}
	return err
}

// awaitAll gives up on the rest as soon as one object has failed.
func (r *run) awaitAll(ctx context.Context, stage *decide.Stage, tasks []*task, goal ready.Goal) bool {
	group, ctx := errgroup.WithContext(ctx)
	board := r.newBoard(stage)
	for _, t := range tasks {
		if !t.Waits && t.Action != decide.Wait {
			t.reach(t.live(), ready.Settled)
			continue
		}
		group.Go(func() error {
			if !r.settle(ctx, stage, t, goal, board) {
				return event.ErrObjectsFailed
			}
			return nil
		})
	}
	return group.Wait() == nil
}

// await waits for a task's object, and returns its last known state.
func (r *run) await(
	ctx context.Context, stage *decide.Stage, t *task, goal ready.Goal, tell func(string),
) (live *manifest.Object, err error) {
	var before *manifest.Object
	var reached ready.Goal
	if t.with(func() { before, live, reached = t.result.Write.Before, t.result.Live, t.reached }); reached >= goal {
		return live, nil
	}
	if live == nil && t.HasEndpoint() {
		live, err = t.client.Get(ctx, t.Ref)
	}
	if live == nil {
		return nil, cmp.Or(err, errAbsent)
	}
	live, reached, err = r.waiters[t.Cluster].Await(ctx, ready.Subject{
		Ref: t.Ref, Rule: t.rule(), Live: live, Before: before, Vouched: t.Action == decide.Wait,
		Timeout:  r.timeout(stage),
		Progress: tell,
		Notice:   func(text string) { r.Note("%s: %s", t.ID, r.scrub(text)) },
		Log:      func(source, line string) { r.Log(source, r.Target.Secrets.Line(line)) },
	}, goal)
	t.reach(live, reached)
	return live, err
}

// settle waits for an object as far as this run answers for it, and reports success.
func (r *run) settle(ctx context.Context, stage *decide.Stage, t *task, goal ready.Goal, board *board) bool {
	switch live := t.live(); {
	case t.Expired():
		r.warnOfUnseenEnd(t)
		return true
	case t.StillReady() || t.Action == decide.Skip:
		return true
	case t.WasReady() && live != nil:
		// What this run didn't break must not block the fix.
		verdict := r.waiters[t.Cluster].Assess(ctx, ready.Subject{Ref: t.Ref, Rule: t.rule(), Live: live, Vouched: true})
		if verdict.State != ready.Ready {
			r.Warn("%s: %s is unchanged, but no longer ready: %s", t.Unit.Name(), t.ID, r.scrub(verdict.Reason))
		}
		return true
	}

	live, err := r.await(ctx, stage, t, goal, func(reason string) { board.set(t, reason) })
	board.set(t, "")
	gone, unwritten := errors.Is(err, errAbsent) || errors.Is(err, ready.ErrDeleted), t.Action == decide.Wait
	switch {
	case err == nil:
		return true
	// An object that has failed by itself is reported, though another's failure came first.
	case ctx.Err() != nil && (errors.Is(err, context.Cause(ctx)) || live == nil || t.rule().Judge(live).State != ready.Failed):
		return false
	case gone && t.MayExpire:
		r.warnOfUnseenEnd(t)
		return true
	case unwritten && t.RemovesItself() && (gone || apierrors.IsForbidden(err)):
		return true
	case unwritten && (apierrors.IsForbidden(err) || (errors.Is(err, errAbsent) && r.MayBeAbsent(stage, &t.Step))):
		t.with(func() { t.unchecked = err })
		return true
	case unwritten && live == nil:
		return r.fail(t, fmt.Errorf("%w, and this run doesn't write it: %s", err, t.Reason), "")
	case live == nil:
		return r.fail(t, err, "")
	case t.Action == decide.Keep && t.ID.GroupKind() == manifest.Job && t.rule().Judge(live).State == ready.Failed:
		err = fmt.Errorf("%w; it is unchanged, so change or delete the Job to run it again", err)
		fallthrough
	default:
		return r.fail(t, fmt.Errorf("not ready: %w", err), ready.Diagnose(ctx, t.client, live))
	}
}

// warnOfUnseenEnd is for a Job that has expired.
func (r *run) warnOfUnseenEnd(t *task) {
	if t.Recorded.State != state.Ready {
		r.Warn("%s: %s removed itself while no run was waiting, so it may have failed; to run it again, run `%s` and then `%s`",
			t.Unit.Name(), t.ID, r.Policy.Command.For("delete", "--only="+t.ID.Kind+"/"+t.ID.Name), r.Policy.Command.For("apply"))
	}
}

// board gathers what a stage's objects wait for into one line.
type board struct {
	sync.Mutex
	reasons map[string]string
	show    func(detail string)
}

func (r *run) newBoard(stage *decide.Stage) *board {
	return &board{reasons: map[string]string{}, show: func(detail string) { r.setState(stage, event.Settling, detail) }}
}

func (b *board) set(t *task, reason string) {
	b.Lock()
	defer b.Unlock()
	name := t.ID.Kind + " " + t.ID.Name
	if b.reasons[name] = reason; reason == "" {
		delete(b.reasons, name)
	}
	if len(b.reasons) == 0 {
		return
	}
	first := slices.Min(slices.Collect(maps.Keys(b.reasons)))
	detail := first + ": " + b.reasons[first]
	if len(b.reasons) > 1 {
		detail += fmt.Sprintf(" (and %d more)", len(b.reasons)-1)
	}
	b.show(detail)
}

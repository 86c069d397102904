// Package execute carries out a change set, and decides nothing. Every verb goes one way:
// confirm, push, lock, record the intent, walk the stages, prune, record the outcome.
package execute

import (
	"context"
	"errors"
	"time"

	"golang.org/x/sync/errgroup"

	"rules_k8s_stack/tools/internal/applier/decide"
	"rules_k8s_stack/tools/internal/applier/event"
	"rules_k8s_stack/tools/internal/applier/experiment"
	"rules_k8s_stack/tools/internal/applier/load"
	"rules_k8s_stack/tools/internal/applier/observe"
	"rules_k8s_stack/tools/internal/applier/store"
	"rules_k8s_stack/tools/internal/base/backoff"
	"rules_k8s_stack/tools/internal/cluster/lock"
)

// Options are the flags of a changing verb.
type Options struct {
	observe.Options
	Reporter event.Reporter
	// Timeout bounds each wait. Zero leaves it to each stack.
	Timeout time.Duration
	// Grace and Settle are those of ready.Options.
	Grace, Settle time.Duration
	// LockTTL is how long the locks of a killed run stay.
	LockTTL time.Duration
	// Jobs bounds the writes in flight within a tier, and the pushes.
	Jobs int
	// MaxParallel bounds the rollouts of the whole run; zero is no limit.
	MaxParallel int
	FailFast    bool
	// Yes answers the question of a protected environment.
	Yes bool
	// ReturnsApplied fills in Applied in the result of a run that succeeds, which takes reading the unchanged objects.
	ReturnsApplied bool
	// Check, if set, may refuse the change set: before any write, and again under the lock.
	Check func(context.Context, *observe.Decision) error

	// Commit goes into the history; without one, it is looked up.
	Commit string
	// Dev marks the revision as one of many saves.
	Dev bool
	// HistoryLimit is how many revisions the target keeps.
	HistoryLimit int
	// UndoesFailure has a rollback mark the revisions that it undoes as failed, which their runs did not wait to see.
	UndoesFailure bool

	Experiments experiment.Options
}

// Run decides what a verb does with a target, and does it.
func Run(ctx context.Context, t *load.Target, options Options, result *event.Result) error {
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	r := &run{options: options, Reporter: options.Reporter, result: result, lifetime: ctx}
	if err := r.decide(ctx, t); err != nil {
		return err
	}
	if err := r.confirm(); err != nil {
		return err
	}
	err := r.carryOut(ctx, stop)
	for r.again {
		if r.again = false; err == nil {
			err = r.decideAgain(ctx)
		}
		if err == nil {
			err = r.carryOut(ctx, stop)
		}
		if err != nil && !r.reported && !r.again {
			return r.abandon(ctx, err)
		}
	}
	if result.Withheld = r.WithheldNames(); err == nil {
		err = r.Incomplete()
	}
	if err == nil && options.ReturnsApplied {
		return r.returnApplied(ctx)
	}
	return err
}

// carryOut does what the change set says. It sets again, and reports nothing yet, if some stages were postponed.
func (r *run) carryOut(ctx context.Context, stop context.CancelCauseFunc) error {
	if err := r.prepare(ctx); err != nil {
		return err
	}
	held, err := r.lock(ctx, stop)
	if err != nil {
		return err
	}
	defer held.Release(ctx)
	r.warnOf(r.Warnings)
	r.noteBreaches(ctx)
	revision := r.beginRevision(ctx)
	if err := r.begin(ctx, revision, held); err != nil {
		return err
	}

	root := r.rootStage()
	succeeded := r.walk(ctx) && r.remove(ctx, root, r.tasksOf(r.Prunes))
	last := r.tasksOf(r.Last)
	if succeeded = succeeded && r.spareInhabited(ctx, last); succeeded {
		for _, t := range last {
			t.result.Removed = t.Action == decide.Remove // Their records go first, and what stays must stay in those.
		}
	}
	recording := r.commit(ctx, revision, succeeded)
	if held.Release(ctx); succeeded && recording == nil {
		r.remove(ctx, root, last)
	}

	if r.again {
		if r.Revises {
			_, _ = revision.capture() // It reads the change set and the renders, which the next decision replaces.
		}
		r.showNotes()
		return recording
	}
	r.report(ctx, succeeded, recording)
	if ctx.Err() != nil {
		return errors.Join(context.Cause(ctx), recording)
	} else if recording != nil {
		return errors.Join(r.result.Failure(), recording)
	}
	return errors.Join(r.result.Failure(), r.rejections())
}

// decide gives the run its change set, unless that is refused.
func (r *run) decide(ctx context.Context, t *load.Target) error {
	d, err := observe.Decide(ctx, t, r.options.Options)
	if err != nil {
		return err
	}
	if r.use(d); r.options.Check != nil {
		if err := r.options.Check(ctx, d); err != nil {
			return err
		}
	}
	return r.refuse()
}

// prepare makes what must be there before the records can be written.
func (r *run) prepare(ctx context.Context) error {
	if err := Push(ctx, r.Target, r.Images, r.options, r.result); err != nil {
		return err
	}
	if !r.Policy.Verb.Deploys() {
		return nil
	}
	if err := r.usePersonalNamespaces(ctx); err != nil {
		return err
	}
	if err := r.createNamespaces(ctx); err != nil {
		return err
	}
	for _, owner := range r.Owners {
		if owner.Protects {
			r.warnOf(r.Warnings) // The mark has the run decide again, and that decision no longer tells of it.
			records, err := r.Store(ctx, owner)
			if err == nil {
				err = records.Protect(ctx, decide.ProtectedID(owner.Node), owner.Node.IsFixedApart())
			}
			if err != nil {
				return err
			}
		}
	}
	return nil
}

// noteBreaches writes into each freeze that the run breaks it, since not every run is a revision.
// A fix doesn't fail for want of that.
func (r *run) noteBreaches(ctx context.Context) {
	if r.isDecidedAgain() {
		return // It has said so before it was decided again.
	}
	for _, site := range r.Breaches() {
		if err := store.NoteBreach(ctx, r.Target.ClientOf(site.Cluster), site.Namespace, r.result.Verb+" "+r.Root.Name()); err != nil {
			r.Warn("%v", err)
		}
	}
}

// begin records the intent, unlocks the owners for which that was all, and clears the way.
func (r *run) begin(ctx context.Context, revision *revision, held *lock.Lock) error {
	if err := r.record(ctx, decide.Intend(r.ChangeSet, revision.Revision)); err != nil {
		return err
	}
	if err := held.Narrow(ctx, r.wants(r.LocksToKeep())); err != nil {
		return err
	}
	if err := r.endExperiments(ctx); err != nil {
		return err
	}
	return r.readUnchanged(ctx)
}

// commit records what the run came to, after a failure and after an interrupt too.
func (r *run) commit(ctx context.Context, revision *revision, succeeded bool) error {
	ctx, cancel := afterwards(ctx)
	defer cancel()
	results := r.results(succeeded)
	if err := r.removeHistories(ctx, results); err != nil {
		return err
	}
	if r.Revises {
		r.endRevision(ctx, revision, &results)
	}
	if err := r.dropBequests(ctx, results); err != nil {
		r.Warn("%v", err)
	}
	for _, edits := range decide.Commit(r.ChangeSet, results) {
		if err := r.record(ctx, edits); err != nil {
			return err
		}
	}
	if err := r.record(ctx, decide.SeenEnds(r.ChangeSet, results)); err != nil {
		r.Warn("later runs will not know how the Jobs that remove themselves ended: %v", err)
	}
	return nil
}

// record makes edits, and writes each Secret once.
func (r *run) record(ctx context.Context, edits decide.Edits) error {
	r.recording.Lock() // Canaries save their state side by side.
	defer r.recording.Unlock()
	changes := map[*store.Store][]store.Change{}
	for _, edit := range edits {
		records, err := r.Store(ctx, edit.Owner)
		if err != nil {
			return err
		}
		changes[records] = append(changes[records], store.Change{ID: edit.Owner.ID, Edit: edit.Edit})
	}
	var group errgroup.Group
	for records, own := range changes {
		group.Go(func() error { return records.Update(ctx, own) })
	}
	return group.Wait()
}

// afterwards returns a context for tidying up, which outlives an interrupt by a while,
// but not the loss of the lock.
func afterwards(ctx context.Context) (context.Context, context.CancelFunc) {
	lost := func() bool {
		_, is := errors.AsType[lockLost](context.Cause(ctx))
		return is
	}
	if lost() {
		return context.WithCancel(ctx)
	}
	tidying, cancel := context.WithCancel(context.WithoutCancel(ctx))
	context.AfterFunc(ctx, func() {
		if !lost() {
			_ = backoff.Sleep(tidying, 30*time.Second) // It ends early once all is tidy.
		}
		cancel()
	})
	return tidying, cancel
}

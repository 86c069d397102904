package execute

import (
	"context"
	"slices"
	"sync/atomic"

	"golang.org/x/sync/errgroup"

	"rules_k8s_stack/tools/internal/applier/decide"
	"rules_k8s_stack/tools/internal/applier/event"
	"rules_k8s_stack/tools/internal/cluster/ready"
	"rules_k8s_stack/tools/internal/object/manifest"
	"rules_k8s_stack/tools/internal/object/order"
	"rules_k8s_stack/tools/internal/spec/graph"
)

var blockedBy = map[event.State]string{event.StepFailed: " failed", event.Rejected: " was rejected", event.Paused: " is still running its canary"}

// walk runs the stages, and reports whether all succeeded.
func (r *run) walk(ctx context.Context) bool {
	if len(r.Stages) == 0 {
		return true
	}
	reverse := r.Policy.Verb == decide.Delete
	if !r.isDecidedAgain() {
		r.Begin(r.Graph.Stages, reverse)
	}
	because := func(cause *graph.Stage) string { return cause.Node.Name() + blockedBy[r.stateOf(cause)] }
	graph.Walker{
		Reverse:  reverse,
		FailFast: r.options.FailFast,
		Run: func(ctx context.Context, turn *graph.Turn) bool {
			stage := r.stages[turn.Stage]
			state, detail := r.runStage(ctx, stage, turn)
			succeeded := !state.Blocks() && state != postponed
			if cause := turn.Failure(); cause != nil && r.firstFailure(stage) == nil {
				state, detail, succeeded = event.NotRun, because(cause)+" after this had started", false
			}
			r.setState(stage, state, detail)
			return succeeded
		},
		Pauses: func(stage *graph.Stage) bool {
			return r.stateOf(stage) == event.Paused || r.stateOf(stage) == postponed
		},
		Skip: func(stage, cause *graph.Stage) {
			if cause == nil {
				r.setState(r.stages[stage], event.NotRun, "the run was stopped")
			} else if r.stateOf(cause) == postponed {
				r.setState(r.stages[stage], postponed, "")
			} else {
				r.setState(r.stages[stage], event.NotRun, because(cause))
			}
		},
	}.Walk(ctx, r.Graph.Stages)
	if r.again = ctx.Err() == nil && r.hasStage(postponed) && !r.hasBlockedStage(); !r.again {
		r.giveUpPostponed()
		r.End()
	}
	r.warnOfUnchecked()
	r.result.Stacks = nil
	for _, stage := range r.Graph.Stages {
		r.result.Stacks = append(r.result.Stacks, r.states[stage])
	}
	return ctx.Err() == nil && !r.again && !r.hasBlockedStage()
}

func (r *run) runStage(ctx context.Context, stage *decide.Stage, turn *graph.Turn) (event.State, string) {
	if !stage.Covered && len(stage.Removals)+len(stage.Leftovers) == 0 {
		return stage.Done, stage.Detail
	}
	if !r.lookupsHold(ctx, stage) {
		return postponed, ""
	}
	if stage.Busy != "" {
		r.setState(stage, stage.Busy, "")
	}
	tasks, leftovers := r.tasksOf(stage.Steps), r.tasksOf(stage.Leftovers)
	// The hooks of a stored experiment ran before it started.
	succeeded := stage.Trial.GoesOn() ||
		(r.writeTiers(ctx, stage, r.tasksOf(stage.Early)) && r.runHooks(ctx, stage, hooksBefore))
	if succeeded && stage.Trial != nil {
		if state, detail := r.runTrial(ctx, stage); state != "" {
			return state, detail
		}
	} else if succeeded {
		succeeded = r.writeTiers(ctx, stage, tasks) && r.runHooks(ctx, stage, hooksThatWorkloadsNeed) &&
			(!stage.Awaits || r.awaitAll(ctx, stage, tasks, ready.Serving))
	}
	if !succeeded || !r.remove(ctx, stage, r.tasksOf(stage.Removals)) ||
		!r.runHooks(ctx, stage, hooksAfter) ||
		!r.lookAgain(ctx, leftovers) || !r.remove(ctx, stage, leftovers) || !r.finishSettling(ctx, stage, turn) {
		return event.StepFailed, r.whyFailed(ctx, stage)
	}

	unchecked, _ := r.uncheckedIn(stage)
	r.mutex.Lock()
	defer r.mutex.Unlock()
	for _, owner := range stage.Owners {
		r.completed[owner] = true
	}
	if len(unchecked) > 0 {
		return event.NotRun, "not written, and some of its objects are missing or unreadable"
	}
	return stage.Done, stage.Detail
}

// finishSettling lets dependants start while a stage's pods settle, so that a deploy pays
// for that once and not once a level. A stage has succeeded only when those before it have.
func (r *run) finishSettling(ctx context.Context, stage *decide.Stage, turn *graph.Turn) bool {
	turn.Release()
	serving := slices.DeleteFunc(r.tasksOf(stage.Steps), func(t *task) (other bool) {
		t.with(func() { other = t.reached != ready.Serving })
		return other
	})
	return r.awaitAll(ctx, stage, serving, ready.Settled) && turn.Join()
}

// firstFailure returns a task of the stage that has failed, or nil.
func (r *run) firstFailure(stage *decide.Stage) *task {
	steps := slices.Concat(stage.Steps, stage.Removals, stage.Leftovers)
	for _, owner := range stage.Owners {
		steps = slices.Concat(steps, owner.Before, owner.After)
	}
	if i := slices.IndexFunc(steps, func(s *decide.Step) bool { return r.tasks[s].failed() }); i >= 0 {
		return r.tasks[steps[i]]
	}
	return nil
}

func (r *run) whyFailed(ctx context.Context, stage *decide.Stage) string {
	switch t := r.firstFailure(stage); {
	case t != nil && !t.IsHook:
		return t.ID.String() + " failed"
	case ctx.Err() != nil:
		return "it was stopped"
	default:
		return "a hook of " + stage.Node.Name() + " failed"
	}
}

func (r *run) writeTiers(ctx context.Context, stage *decide.Stage, tasks []*task) bool {
	if !slices.ContainsFunc(tasks, (*task).Writes) {
		for _, t := range tasks {
			r.write(ctx, stage, t, nil)
		}
		return true
	}
	objects := make([]manifest.Object, len(tasks))
	for i, t := range tasks {
		objects[i] = t.Manifest
	}
	sorted := order.Sort(objects, r.Kinds(stage.Units[0]))
	for _, tier := range sorted.Tiers {
		var failed, halted atomic.Bool
		var group errgroup.Group
		if !r.limitsRollouts(stage) {
			group.SetLimit(r.options.Jobs)
		}
		for _, index := range tier {
			var servers []server
			for _, need := range sorted.Needs[index] {
				servers = append(servers, server{tasks[need.Index], need.Serves})
			}
			group.Go(func() error {
				if !r.rollOut(ctx, stage, tasks[index], servers, &halted) {
					failed.Store(true)
				}
				return nil
			})
		}
		if _ = group.Wait(); failed.Load() {
			return false
		}
	}
	return true
}

func (r *run) limitsRollouts(stage *decide.Stage) bool {
	return stage.Awaits && (len(stage.Limits) > 0 || r.options.MaxParallel > 0)
}

// rollOut writes one object of a tier. Under max_parallel a workload takes a slot
// from its write until it is ready. halted keeps the rest of the tier from starting.
func (r *run) rollOut(ctx context.Context, stage *decide.Stage, t *task, servers []server, halted *atomic.Bool) bool {
	limited := r.limitsRollouts(stage) && t.Writes() && t.Manifest.HoldsPodSpec() &&
		!slices.ContainsFunc(t.Owners, func(o *decide.Owner) bool { return o.AwaitsHooks })
	if limited {
		for _, slots := range r.slotsOf(stage) {
			select {
			case slots <- struct{}{}:
				defer func() { <-slots }()
			case <-ctx.Done():
				return false
			}
		}
	}
	if halted.Load() || ctx.Err() != nil {
		return false
	}
	if r.write(ctx, stage, t, servers) && (!limited || r.settle(ctx, stage, t, ready.Serving, r.newBoard(stage))) {
		return true
	}
	t.with(func() { halted.CompareAndSwap(false, limited || isGeneral(t.cause)) })
	return false
}

// slotsOf returns the limits that cover a stage. They come in the same order for
// every stage, so stages that share some cannot deadlock.
func (r *run) slotsOf(stage *decide.Stage) (all []chan struct{}) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	add := func(stack *graph.Node, limit int) {
		if r.rollouts[stack] == nil {
			r.rollouts[stack] = make(chan struct{}, limit)
		}
		all = append(all, r.rollouts[stack])
	}
	for _, stack := range stage.Limits {
		add(stack, stack.Declared.MaxParallel)
	}
	if r.options.MaxParallel > 0 {
		add(nil, r.options.MaxParallel)
	}
	return all
}

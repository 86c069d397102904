package execute

import (
	"context"
	"errors"
	"slices"

	"rules_k8s_stack/tools/internal/applier/decide"
	"rules_k8s_stack/tools/internal/applier/event"
	"rules_k8s_stack/tools/internal/applier/state"
	"rules_k8s_stack/tools/internal/spec/graph"
)

// postponed is the state of a stage that is to be decided again, and of its dependants.
const postponed = event.Waiting

// progress is what a run has done before it was decided again.
type progress struct {
	stacks  map[*graph.Stage]event.Stack
	objects map[state.ObjectKey]event.Object
}

// isDecidedAgain reports whether the change set is not the first that the run carries out.
func (r *run) isDecidedAgain() bool { return r.earlier.stacks != nil }

// lookupsHold reports whether a stage's charts would render as they did when the run was decided.
func (r *run) lookupsHold(ctx context.Context, stage *decide.Stage) bool {
	return !slices.ContainsFunc(stage.Late, func(late decide.Lookups) bool {
		return late.Unit.Rendered.Failure != "" || !r.Target.AnswersHold(ctx, late.Unit, late.Answers)
	})
}

func (r *run) hasStage(wanted event.State) bool {
	return slices.ContainsFunc(r.Graph.Stages, func(stage *graph.Stage) bool { return r.stateOf(stage) == wanted })
}

func (r *run) hasBlockedStage() bool {
	return slices.ContainsFunc(r.Graph.Stages, func(stage *graph.Stage) bool { return r.stateOf(stage).Blocks() })
}

func (r *run) giveUpPostponed() {
	for _, stage := range r.Stages {
		if r.stateOf(stage.Stage) == postponed {
			r.setState(stage, event.NotRun, "the run ended before its charts could be rendered again")
		}
	}
}

// decideAgain renders the charts on what the run has deployed so far, which it notes so as not to tell of it twice.
func (r *run) decideAgain(ctx context.Context) error {
	r.earlier.stacks, r.earlier.objects = map[*graph.Stage]event.Stack{}, map[state.ObjectKey]event.Object{}
	r.options.Finished = map[*graph.Stage]bool{}
	for _, stage := range r.Stages {
		if r.stateOf(stage.Stage) == postponed {
			continue
		}
		r.earlier.stacks[stage.Stage], r.options.Finished[stage.Stage] = r.states[stage.Stage], true
		for _, t := range r.tasksOf(stage.Steps) {
			r.earlier.objects[t.Key()] = t.outcome
		}
	}
	// A saved plan has said that these stages may differ.
	r.options.Check = nil
	r.Target.ForgetRecords()
	if err := r.Target.Refresh(ctx); err != nil {
		return err
	}
	return r.decide(ctx, r.Target)
}

// abandon ends a run that cannot go on after it has deployed some stages.
func (r *run) abandon(ctx context.Context, cause error) error {
	r.giveUpPostponed()
	r.End()
	if len(r.result.Objects) == 0 {
		r.gatherOutcomes()
	}
	ctx, cancel := afterwards(ctx)
	defer cancel()
	if r.revision != nil {
		cause = errors.Join(cause, r.record(ctx, decide.Failure(r.ChangeSet, r.revision.Number)))
	}
	r.reportRevision(ctx)
	return cause
}

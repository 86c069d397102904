package experiment

import (
	"context"
	"errors"
	"fmt"

	"rules_k8s_stack/tools/internal/applier/event"
	"rules_k8s_stack/tools/internal/applier/state"
)

// promote leaves the candidate its traffic until the baseline has become its version.
func (e *experiment) promote(ctx context.Context) (*event.Experiment, error) {
	e.host.Tell("promoting the candidate")
	var err error
	if e.state.Phase != state.Promoting {
		// Metrics lag, so the candidate may have begun to crash since they were taken.
		if err = e.bypassIfDown(ctx); err == nil {
			err = e.host.Await(ctx, e.Candidate.Workload(0))
		}
	}
	if failure, ok := errors.AsType[*NotReadyError](err); ok && ctx.Err() == nil {
		return e.reject(ctx, "it is not ready: "+failure.Error())
	}
	if e.state.Phase = state.Promoting; err == nil {
		err = e.host.Save(ctx, e.state)
	}
	if err == nil {
		err = e.stage.promote(ctx)
	}
	if err == nil {
		err = e.stage.clear(ctx)
	}
	if err != nil {
		return e.abort(ctx, err)
	}
	e.state.Weight = 0
	e.notify(ctx, event.Promoted)
	return e.result(event.Promoted), e.host.Save(ctx, nil)
}

func (e *experiment) reject(ctx context.Context, reason string) (*event.Experiment, error) {
	if e.state.Phase == state.Dismissed && !e.state.InPlace() {
		return e.result(event.Lost), nil
	}
	if e.state.Phase != state.Dismissed {
		e.state.Phase, e.state.Reason = state.Dismissed, e.host.Scrub(reason)
	}
	e.host.Tell("returning all traffic to the baseline")
	// The traffic goes back even if the verdict cannot be recorded.
	saving := e.host.Save(ctx, e.state)
	if err := errors.Join(e.stage.clear(ctx), saving); err != nil {
		return e.abort(ctx, err)
	}
	e.state.Weight = 0
	e.notify(ctx, event.Lost)
	e.state.Objects, e.state.Fields = nil, nil
	return e.result(event.Lost), e.host.Save(ctx, e.state)
}

// abort restores the baseline after an interrupt or an error.
func (e *experiment) abort(ctx context.Context, cause error) (*event.Experiment, error) {
	if ctx.Err() != nil {
		cause = context.Cause(ctx)
	}
	ctx, cancel := e.host.Afterwards(ctx)
	defer cancel()
	e.host.Tell("returning all traffic to the baseline")
	if directory, ok := e.stage.(*exported); ok {
		directory.hurried = true
	}
	if err := e.stage.clear(ctx); err != nil {
		e.Reporter.Warn("%s: the candidate could not be removed, and stays until the next apply: %v", e.Node.Name(), err)
		return e.result(event.Running), cause
	}
	e.state.Weight, e.state.Reason = 0, e.host.Scrub(cause.Error())
	e.notify(ctx, event.Aborted)
	if err := e.host.Save(ctx, nil); err != nil {
		cause = fmt.Errorf("%w; and then %w", cause, err)
	}
	return e.result(event.Aborted), cause
}

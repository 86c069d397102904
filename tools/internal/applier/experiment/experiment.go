// Package experiment runs a canary: it brings up the candidate, shifts traffic to it and
// measures, interval by interval, and then promotes or rejects it.
package experiment

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"rules_k8s_stack/tools/internal/applier/decide"
	"rules_k8s_stack/tools/internal/applier/event"
	"rules_k8s_stack/tools/internal/applier/state"
	"rules_k8s_stack/tools/internal/base/backoff"
	"rules_k8s_stack/tools/internal/object/manifest"
	"rules_k8s_stack/tools/internal/spec/canary"
)

// keptIterations bounds the record of a long experiment.
const keptIterations = 100

// Host is the run of which an experiment is one stage.
type Host interface {
	// Write applies one of the candidate's objects, and Await waits until an object is ready.
	Write(context.Context, manifest.Object) error
	Await(context.Context, manifest.Object) error
	// Prepare deploys what of the unit the candidate needs and the baseline won't notice.
	Prepare(context.Context) error
	// Promote deploys the whole unit, and waits for it.
	Promote(context.Context) error
	// RunJob runs an object of an action to its end.
	RunJob(context.Context, *decide.Step) error
	// Save records the state, or with nil removes it.
	Save(context.Context, *state.Experiment) error

	// Bounded limits one wait. Afterwards is for cleaning up, and outlives an interrupt.
	Bounded(context.Context) (context.Context, context.CancelFunc)
	Afterwards(context.Context) (context.Context, context.CancelFunc)
	// Tell shows what the stage is doing, and Scrub masks the values of Secrets.
	Tell(detail string)
	Scrub(text string) string
}

// NotReadyError is a workload's failure, as opposed to a failure to look at it.
type NotReadyError struct{ Err error }

func (e *NotReadyError) Error() string { return e.Err.Error() }

// stage is where an experiment takes place: in the cluster, or in a directory that a reconciler applies.
type stage interface {
	// prepare checks that the candidate can be brought up, and returns the fields that take the weights.
	prepare(ctx context.Context) ([]canary.Field, error)
	// show has the candidate run and be ready, then gives it a weight, and reports whether that moved.
	show(ctx context.Context, replicas, weight int) (moved bool, err error)
	// promote has the baseline become the candidate's version.
	promote(ctx context.Context) error
	// withdraw gives the routes their weights at rest, and reports whether that moved any.
	withdraw(ctx context.Context) (moved bool, err error)
	// clear drains the candidate, and removes it.
	clear(ctx context.Context) error
}

// rejection is a verdict against the candidate, on its way up.
type rejection struct{ reason string }

func (r *rejection) Error() string { return r.reason }

// errPaused ends a --step.
var errPaused = errors.New("paused")

type experiment struct {
	*decide.Trial
	Options
	host    Host
	stage   stage
	state   *state.Experiment
	measure func(context.Context, time.Duration) canary.Measure
}

// Run does what the trial intends. It returns nil if there was nothing to try, and an
// error only for a failure: a rejection is an outcome.
func Run(ctx context.Context, trial *decide.Trial, host Host, options Options) (*event.Experiment, error) {
	e := newExperiment(trial, host, options)
	if trial.Intent == decide.Deliver {
		return nil, e.deliver(ctx)
	}
	fields, err := trustedFields(ctx, options.Client, trial.Owner, e.state)
	if err != nil {
		return nil, err
	}
	if e.state.Fields = fields; trial.Intent == decide.Reject {
		return e.reject(ctx, "it was aborted")
	}
	if err := e.begin(ctx); err != nil {
		return nil, err
	}
	err = e.try(ctx)
	if err == nil {
		return e.promote(ctx)
	}
	if lost, ok := errors.AsType[*rejection](err); ok && ctx.Err() == nil {
		return e.reject(ctx, lost.reason)
	}
	if errors.Is(err, errPaused) {
		return e.result(event.Running), nil
	}
	if e.Step && ctx.Err() == nil {
		return e.result(event.Running), err // One bad moment must not cost weeks of measuring.
	}
	return e.abort(ctx, err)
}

func newExperiment(trial *decide.Trial, host Host, options Options) *experiment {
	e := &experiment{Trial: trial, Options: options, host: host, state: &state.Experiment{}}
	if stored := trial.Owner.Record.Experiment; stored != nil && !trial.Owner.EndsExperiment {
		*e.state = *stored
		e.state.Iterations = slices.Clone(stored.Iterations)
	}
	if e.stage = (inCluster{e}); trial.Export != nil {
		e.stage = &exported{experiment: e}
	}
	return e
}

func (e *experiment) deliver(ctx context.Context) error {
	if e.Export == nil {
		return e.host.Promote(ctx)
	}
	if !e.Export.Behind && !e.Owner.EndsExperiment {
		return nil
	}
	if stored := e.Owner.Record.Experiment; stored.InPlace() && stored.Exported {
		// An abandoned candidate leaves as a promoted one does, with the unit as it is now declared.
		earlier := newExperiment(e.Trial, e.host, e.Options)
		earlier.state.Phase, earlier.state.Objects, earlier.state.Fields = state.Promoting, stored.Objects, stored.Fields
		if err := earlier.stage.clear(ctx); err != nil {
			return err
		}
	}
	return errors.Join(e.stage.promote(ctx), e.host.Save(ctx, nil))
}

// begin does all that can refuse before there is anything to clean up.
func (e *experiment) begin(ctx context.Context) (err error) {
	if e.state.Phase == state.Promoting {
		return nil
	}
	if e.measure, err = e.connect(ctx); err != nil || e.Intent == decide.Resume {
		return err
	}
	fields, err := e.stage.prepare(ctx)
	if err != nil {
		return err
	}
	*e.state = state.Experiment{
		Digest: e.Digest, Workload: e.Workload.ID(), Phase: state.Starting, Exported: e.Export != nil, Fields: fields,
		Started: time.Now().UTC(), Total: e.Total(),
	}
	for _, object := range e.Candidate.Objects(0) {
		e.state.Objects = append(e.state.Objects, object.ID())
	}
	return e.host.Save(ctx, e.state)
}

// try returns nil once the candidate has passed every iteration.
func (e *experiment) try(ctx context.Context) error {
	if e.state.Phase == state.Starting {
		if err := e.start(ctx); err != nil {
			return err
		}
	}
	for measured := false; e.state.Phase == state.Measuring; measured = true {
		if err := e.endLoop(ctx); err != nil || e.state.Passed >= e.Total() {
			return err
		}
		if err := e.shift(ctx); err != nil {
			return err
		}
		left := min(time.Until(e.state.Since.Add(e.Interval)), e.Interval)
		if e.Step && (measured || left > 0) {
			return errPaused
		}
		e.host.Tell(fmt.Sprintf("iteration %d of %d: the candidate has %d%% of the traffic", e.state.Passed+1, e.Total(), e.state.Weight))
		if err := backoff.Sleep(ctx, left); err != nil {
			return err
		}
		if err := e.iterate(ctx); err != nil {
			return err
		}
	}
	return nil
}

func (e *experiment) start(ctx context.Context) error {
	replicas, _, err := e.size(ctx)
	if err == nil {
		_, err = e.show(ctx, replicas, 0)
	}
	if err == nil {
		err = e.gate(ctx, eventStart)
	}
	if err != nil {
		return err
	}
	e.state.Phase = state.Measuring
	return e.host.Save(ctx, e.state)
}

// size follows the live baseline, which an autoscaler may be moving.
func (e *experiment) size(ctx context.Context) (replicas, share int, err error) {
	live, err := e.Client.Get(ctx, e.Baseline.Ref)
	if live == nil {
		return 0, 0, errors.Join(fmt.Errorf("cannot read the baseline, %s", e.Baseline.ID), e.Client.Explain(err))
	}
	baseline, _ := manifest.Field(live.Content, "spec", "replicas").(int64)
	replicas, share = e.Replicas(int(baseline), e.Weight(e.state.Passed))
	return replicas, share, nil
}

func (e *experiment) show(ctx context.Context, replicas, weight int) (moved bool, err error) {
	moved, err = e.stage.show(ctx, replicas, weight)
	if failure, ok := errors.AsType[*NotReadyError](err); ok {
		return false, &rejection{"it is not ready: " + failure.Error()}
	}
	return moved, err
}

// shift starts the interval again if the traffic was not yet split as it should be.
func (e *experiment) shift(ctx context.Context) error {
	if err := e.bypassIfDown(ctx); err != nil {
		return err
	}
	replicas, share, err := e.size(ctx)
	if err != nil {
		return err
	}
	weight := e.Weight(e.state.Passed)
	if share > weight+10 {
		e.Reporter.Warn("%s: the baseline has so few replicas that one more takes %d%% of the traffic, not %d%%; "+
			"set `routes` for an exact split", e.Node.Name(), share, weight)
	}
	moved, err := e.show(ctx, replicas, weight)
	if err != nil || (!moved && share == e.state.Weight) {
		return err
	}
	if share == e.state.Weight && e.Export == nil {
		e.Reporter.Warn("%s: a route's weights were overwritten, so the interval starts again; %s", e.Node.Name(), weightsAdvice)
	}
	e.state.Weight, e.state.Since = share, time.Now().UTC()
	return e.host.Save(ctx, e.state)
}

func (e *experiment) iterate(ctx context.Context) error {
	s := e.state
	iteration := canary.Iteration{
		Number: s.Passed + 1, Loop: s.Passed/e.Spec.Iterations + 1, At: time.Now().UTC().Truncate(time.Second), Weight: s.Weight,
	}
	if iteration.Verdict, iteration.Metrics = canary.Judge(e.Spec, e.measure(ctx, time.Since(s.Started))); ctx.Err() != nil {
		return context.Cause(ctx)
	}
	// Values that were taken on another share of the traffic, or on none, prove nothing.
	if err := e.checkWeights(ctx); err != nil && iteration.Verdict != canary.Failed {
		if ctx.Err() != nil {
			return context.Cause(ctx)
		}
		iteration.Verdict = canary.Inconclusive
		iteration.Metrics = append(iteration.Metrics, canary.Metric{Name: "weights", Verdict: canary.Inconclusive, Problem: err.Error()})
	}
	s.Iterations = append(s.Iterations[max(0, len(s.Iterations)-keptIterations+1):], iteration)
	e.Reporter.Iteration(e.Node.Name(), iteration, e.Total())
	switch s.Since = time.Now().UTC(); iteration.Verdict {
	case canary.Passed:
		s.Passed, s.Inconclusive = s.Passed+1, 0
	case canary.Failed:
		if s.Failures, s.Inconclusive = s.Failures+1, 0; s.Failures > e.Spec.MaxFailures {
			return &rejection{iteration.Explain()}
		}
	default:
		if s.Inconclusive++; s.Inconclusive > e.Spec.MaxInconclusive {
			return &rejection{"it could not be judged: " + iteration.Explain()}
		}
	}
	return e.host.Save(ctx, s)
}

func (e *experiment) endLoop(ctx context.Context) error {
	finished := e.state.Passed / e.Spec.Iterations
	if finished == e.state.Loops {
		return nil
	}
	e.state.Loops = finished
	if err := e.gate(ctx, eventLoop); err != nil {
		return err
	}
	return e.host.Save(ctx, e.state)
}

func (e *experiment) result(outcome event.Outcome) *event.Experiment {
	return new(event.NewExperiment(e.Node.Name(), e.state, outcome))
}

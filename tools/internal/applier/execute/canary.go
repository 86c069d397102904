package execute

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"rules_k8s_stack/tools/internal/applier/decide"
	"rules_k8s_stack/tools/internal/applier/event"
	"rules_k8s_stack/tools/internal/applier/experiment"
	"rules_k8s_stack/tools/internal/applier/state"
	"rules_k8s_stack/tools/internal/cluster/ready"
	"rules_k8s_stack/tools/internal/object/manifest"
)

// runTrial deploys a canary's objects. It returns "" if they are all in place.
func (r *run) runTrial(ctx context.Context, stage *decide.Stage) (event.State, string) {
	trial := stage.Trial
	if trial.Intent == decide.Withhold && r.Policy.Canary.Abort {
		return event.Paused, "no canary is started with --abort-canary"
	} else if trial.Intent == decide.Withhold {
		return event.Paused, "it was held while its canary was running"
	}
	baseline, options := r.tasks[trial.Baseline], r.options.Experiments
	options.Client, options.Reporter, options.Step, options.Locate = baseline.client, r.Reporter, r.Policy.Canary.Step,
		r.Target.Source.Locate
	outcome, err := experiment.Run(ctx, trial, trialHost{r, stage}, options)
	if outcome != nil {
		r.mutex.Lock()
		r.result.Experiments = append(r.result.Experiments, *outcome)
		r.mutex.Unlock()
	}
	switch {
	case err != nil:
		if ctx.Err() == nil && !errors.Is(err, event.ErrObjectsFailed) {
			r.fail(baseline, err, "")
		}
		return event.StepFailed, r.whyFailed(ctx, stage)
	case outcome != nil && outcome.Outcome == event.Lost:
		return event.Rejected, "the baseline has all the traffic"
	case outcome != nil && outcome.Outcome == event.Running:
		return event.Paused, fmt.Sprintf("the candidate has %d%% of the traffic, and has passed %d of %d iterations",
			outcome.Weight, outcome.Passed, outcome.Total)
	case trial.Export != nil:
		r.writeTiers(ctx, stage, r.tasksOf(stage.Steps)) // It only reports that they are left to the reconciler.
	}
	return "", ""
}

// endExperiments comes before all else, since what follows may rewrite their routes.
func (r *run) endExperiments(ctx context.Context) error {
	for _, owner := range r.Owners {
		stored := owner.Record.Experiment
		switch {
		case !owner.EndsExperiment || (stored.Exported && owner.Trial != nil && owner.Trial.Export != nil):
			continue // The next export takes the old candidate out.
		case stored.InPlace() && stored.Exported:
			r.Warn("%s: its `gitops_directory` still has the candidate for %s; revert the commits that added it", owner.Name(), stored.Workload)
		case stored.InPlace():
			r.Note("%s: ending the earlier canary of %s", owner.Name(), stored.Workload)
			if err := experiment.Abandon(ctx, owner, r.Target.ClientOf(owner.Cluster)); err != nil {
				return fmt.Errorf("%s: %w", owner.Name(), err)
			}
		}
		if err := r.saveExperiment(ctx, owner, nil); err != nil {
			return err
		}
	}
	return nil
}

func (r *run) saveExperiment(ctx context.Context, owner *decide.Owner, saved *state.Experiment) error {
	var edits decide.Edits
	edits.Amend(owner, func(record *state.Record) { record.Experiment = saved })
	return r.record(ctx, edits)
}

// rejections returns an error for each candidate that lost.
func (r *run) rejections() (err error) {
	for _, outcome := range r.result.Experiments {
		if outcome.Outcome == event.Lost {
			err = errors.Join(err, fmt.Errorf("%s: %w: %s", outcome.Stack, event.ErrRejected, outcome.Reason))
		}
	}
	return err
}

// trialHost lends an experiment the means of the run.
type trialHost struct {
	run   *run
	stage *decide.Stage
}

func (h trialHost) taskFor(object manifest.Object) *task {
	trial := h.stage.Trial
	return h.run.newTask(trial.StepFor(h.run.Target.Declare(trial.Baseline.Cluster, trial.Unit, object), h.run.Policy))
}

func (h trialHost) Write(ctx context.Context, object manifest.Object) (err error) {
	t := h.taskFor(object)
	if t.Live, err = t.client.Get(ctx, t.Ref); err == nil {
		_, err = h.run.send(ctx, h.stage, t, nil)
	}
	if err != nil {
		return fmt.Errorf("writing %s: %w", t.ID, t.client.Explain(err))
	}
	return nil
}

func (h trialHost) Await(ctx context.Context, object manifest.Object) error {
	t := h.taskFor(object)
	live, err := h.run.await(ctx, h.stage, t, ready.Settled, func(reason string) {
		h.Tell(fmt.Sprintf("waiting for %s %s: %s", t.ID.Kind, t.ID.Name, reason))
	})
	if err == nil || live == nil || ctx.Err() != nil || isGeneral(err) {
		return explain(t, err, "")
	}
	return &experiment.NotReadyError{Err: explain(t, err, ready.Diagnose(ctx, t.client, live))}
}

func explain(t *task, err error, diagnosis string) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%s: %w%s", t.ID, t.client.Explain(err), strings.TrimRight("\n"+strings.TrimSpace(diagnosis), "\n"))
}

func (h trialHost) Prepare(ctx context.Context) error {
	early := slices.DeleteFunc(h.run.tasksOf(h.stage.Steps), func(t *task) bool { return !h.stage.Trial.Precedes(&t.Step) })
	if !h.run.writeTiers(ctx, h.stage, early) {
		return event.ErrObjectsFailed
	}
	return nil
}

// Promote waits whatever --wait says if a candidate is to be removed afterwards.
func (h trialHost) Promote(ctx context.Context) error {
	tasks, waits := h.run.tasksOf(h.stage.Steps), h.stage.Trial.Intent != decide.Deliver || h.stage.Awaits
	if !h.run.writeTiers(ctx, h.stage, tasks) || (waits && !h.run.awaitAll(ctx, h.stage, tasks, ready.Settled)) {
		return event.ErrObjectsFailed
	}
	return nil
}

func (h trialHost) RunJob(ctx context.Context, s *decide.Step) error {
	t := h.run.newTask(s)
	diagnosis, err := h.run.runHook(ctx, h.stage, t)
	return explain(t, err, diagnosis)
}

func (h trialHost) Save(ctx context.Context, saved *state.Experiment) error {
	return h.run.saveExperiment(ctx, h.stage.Trial.Owner, saved)
}

func (h trialHost) Bounded(ctx context.Context) (context.Context, context.CancelFunc) {
	return h.run.bounded(ctx, h.stage)
}

func (trialHost) Afterwards(ctx context.Context) (context.Context, context.CancelFunc) {
	return afterwards(ctx)
}

func (h trialHost) Tell(detail string) { h.run.setState(h.stage, event.Trying, detail) }

func (h trialHost) Scrub(text string) string { return h.run.scrub(text) }

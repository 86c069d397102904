package decide

import (
	"errors"
	"fmt"
	"slices"

	"rules_k8s_stack/tools/internal/applier/state"
	"rules_k8s_stack/tools/internal/object/claim"
	"rules_k8s_stack/tools/internal/object/diff"
	"rules_k8s_stack/tools/internal/object/manifest"
	"rules_k8s_stack/tools/internal/spec/canary"
	"rules_k8s_stack/tools/internal/spec/configref"
)

// Intent is what a run does about a canary.
type Intent int

// The intents.
const (
	// Deliver deploys the unit as any other.
	Deliver Intent = iota
	Start
	Resume
	// Reject ends the stored experiment, or stands by its rejection.
	Reject
	// Withhold leaves all as it is, and keeps the dependants waiting.
	Withhold
)

// Trial is a canary whose workload the run covers.
type Trial struct {
	*canary.Canary
	Owner *Owner
	// Baseline is the workload's step.
	Baseline *Step
	Intent   Intent
	// Candidate and Digest are set unless the intent is Deliver.
	Candidate canary.Candidate
	Digest    string
	// Export is nil unless the objects go out through a directory.
	Export *Export
	// Jobs holds the objects of the actions, by label.
	Jobs map[string][]*Step
}

// findTrials decides on each canary, and on the experiments that have lost theirs.
func (d *decision) findTrials() {
	for _, o := range d.Owners {
		if o.Node == nil || o.Node.Declared.Canary == nil || d.Policy.Canary.Off {
			o.EndsExperiment = o.Record.Experiment != nil && (o.whole || d.Restore != nil)
			continue
		}
		c, err := canary.Resolve(d.Graph, o.Node)
		if d.Fail(err); c == nil {
			continue
		}
		s := d.find(d.ClusterOf(c.Unit), c.Workload.ID())
		if s != nil && len(s.Owners) > 0 && s.Refusal == nil && (s.Held() == nil || o.Record.Experiment.InPlace()) {
			o.Trial = &Trial{Canary: c, Owner: o, Baseline: s, Jobs: map[string][]*Step{}}
			if err := d.settleTrial(o.Trial); err != nil {
				d.Fail(o.Node.Errorf("%w", err))
			}
		}
	}
}

// guardAbort keeps an abort that comes too late from passing for a success, and from deploying.
func guardAbort(d *decision) error {
	running := slices.ContainsFunc(d.Owners, func(o *Owner) bool { return o.Record.Experiment != nil })
	if policy := d.Policy.Canary; running || !policy.Abort || policy.Off || d.Restore != nil {
		return nil
	}
	return errors.New("no canary is running, so there is nothing to abort; to undo a promotion, run `rollback`")
}

func (d *decision) settleTrial(t *Trial) error {
	if err := t.CheckVariables(); err != nil {
		return err
	}
	compare := d.compareWithCluster
	if t.Spec.Directory != "" {
		compare = d.compareWithExport
	}
	restarts, changed, err := compare(t)
	if err != nil {
		return err
	}
	t.Candidate = t.Canary.Candidate(changed)
	t.Digest = d.digestOf(t)
	stored, held := t.Owner.Record.Experiment, t.Baseline.Held() != nil
	if t.Intent, err = d.Policy.Canary.intent(stored, t.Digest, restarts, held); err != nil {
		return err
	}
	if held && t.Intent == Withhold {
		d.warn("%s: the candidate keeps %d%% of the traffic during the hold; to remove it, run `%s`",
			t.Node.Name(), stored.Weight, d.Policy.Command.For("apply", "--abort-canary"))
	}
	if t.Owner.EndsExperiment = stored != nil && !t.GoesOn(); !t.busy() {
		return nil
	}
	for _, action := range t.Node.Members[1:] {
		o := d.byNode[action]
		if o == nil || !o.whole {
			return fmt.Errorf("its action %s is not selected; select the whole canary", action.Name())
		}
		o.jobs, t.Jobs[action.Declared.Label] = o.hooks, o.hooks
	}
	return nil
}

// intent decides between the stored experiment, if any, and the candidate that has digest.
func (p CanaryPolicy) intent(stored *state.Experiment, digest string, restarts, held bool) (Intent, error) {
	promoting := stored != nil && stored.Phase == state.Promoting
	same := stored != nil && stored.Digest == digest && restarts
	switch {
	case p.Abort && promoting && !same:
		return Withhold, errors.New("it is too late to abort, since the promotion has begun; `apply` finishes it, and `rollback` undoes it")
	// Whoever aborts in a hurry may not have the sources that started the experiment.
	case p.Abort && (same || (stored.InPlace() && (restarts || held))):
		return Reject, nil
	case held, p.Abort && restarts:
		return Withhold, nil
	case p.Skip:
		return Deliver, nil
	// Once the promotion has begun, the baseline is no longer there to compare with.
	case promoting && !restarts, same && stored.Phase != state.Dismissed:
		return Resume, nil
	case same && p.Step:
		return Reject, nil
	case restarts:
		return Start, nil
	default:
		return Deliver, nil
	}
}

// compareWithCluster reports whether there is a baseline that serves and whose pods would
// be replaced, and returns the configuration that changes along with it.
func (d *decision) compareWithCluster(t *Trial) (restarts bool, changed []manifest.Object, err error) {
	// Undoing a hand edit brings back a version that has been deployed before.
	if s := t.Baseline; s.Action != Update || s.Live == nil || s.deployed() || d.Policy.Canary.Skip {
		return false, nil, nil
	}
	would, err := d.would(t.Baseline)
	if err != nil {
		return false, nil, t.Baseline.Manifest.Errorf("%w", err)
	}
	for _, s := range d.unitSteps[t.Unit] {
		if configref.IsConfig(s.ID) && s.Action == Update {
			changed = append(changed, s.Manifest)
		}
	}
	return len(diff.Restarts(would.Before, would.After)) > 0 && d.hasBaseline(t, t.Baseline.Live), changed, nil
}

// hasBaseline lets a fix for a workload that is down go out at once. A baseline that
// fails during an experiment is no reason to promote.
func (d *decision) hasBaseline(t *Trial, live *manifest.Object) bool {
	if t.Owner.Record.Experiment != nil || (live != nil && manifest.Field(live.Content, "status", "availableReplicas") != nil) {
		return true
	}
	d.warn("%s: %s has no available pod to compare with, so it is deployed without a canary", t.Node.Name(), t.Workload.ID())
	return false
}

// digestOf leaves out the objectives, so that a query can be mended in mid-experiment.
func (d *decision) digestOf(t *Trial) string {
	parts := []any{t.Spec.Weights, t.Spec.Iterations, t.Spec.Loops, t.Spec.Routes, t.Spec.Directory}
	for _, object := range t.Candidate.Objects(0) {
		parts = append(parts, object.Content)
	}
	for _, route := range t.Routes {
		if s := d.find(t.Baseline.Cluster, route.ID); s != nil && s.Unit == t.Unit {
			parts = append(parts, s.Hash)
		}
	}
	return manifest.Hash(parts)
}

// busy reports whether the run has more to do than the steps say.
func (t *Trial) busy() bool {
	return t != nil && t.Intent != Withhold && (t.Intent != Deliver || (t.Export != nil && t.Export.Behind))
}

// GoesOn reports whether there is a trial, and it begins neither an experiment nor a deploy.
func (t *Trial) GoesOn() bool { return t != nil && t.Intent != Start && t.Intent != Deliver }

// IsRoute reports whether an object takes the trial's weights.
func (t *Trial) IsRoute(id manifest.ID) bool {
	return slices.ContainsFunc(t.Routes, func(route canary.Route) bool { return route.ID == id })
}

// Precedes reports whether a step is one that the candidate needs, and the baseline won't notice.
func (t *Trial) Precedes(s *Step) bool {
	return t.IsRoute(s.ID) || (s.Action == Create && !s.Manifest.HoldsPodSpec())
}

// StepFor returns the step that writes one of the candidate's objects, which the canary itself claims.
func (t *Trial) StepFor(object *state.Object, policy Policy) *Step {
	own := claim.Set{t.Owner.Claim()}
	return &Step{
		Object: object, Action: Update, Ownership: diff.Ownership{Hash: object.Hash, Mark: object.Mark, Mine: own, Agreeing: own},
		MayRecreate: policy.Recreate,
	}
}

// isWeighted reports whether an experiment has set an object's weights, which is then no drift.
func (d *decision) isWeighted(s *Step) bool {
	return slices.ContainsFunc(d.Owners, func(o *Owner) bool {
		experiment := o.Record.Experiment
		return experiment.InPlace() && slices.ContainsFunc(experiment.Fields, func(field canary.Field) bool { return field.Object == s.ID })
	})
}

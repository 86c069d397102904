// Package preview tells of a change set without carrying it out, and decides nothing: as a dry
// run, a diff, a status or a saved plan. It also compares a target with an earlier build.
package preview

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"

	"rules_k8s_stack/tools/internal/applier/decide"
	"rules_k8s_stack/tools/internal/applier/event"
	"rules_k8s_stack/tools/internal/applier/observe"
	"rules_k8s_stack/tools/internal/applier/state"
	"rules_k8s_stack/tools/internal/object/diff"
	"rules_k8s_stack/tools/internal/object/manifest"
	"rules_k8s_stack/tools/internal/object/order"
)

// Preview says what a run would do.
type Preview struct {
	*observe.Decision
	Reporter event.Reporter
	// Diffs asks for a unified diff as each outcome's Detail.
	Diffs bool
}

// Changes fills in the outcome of each step, and returns the error with which the run would be refused.
func (p Preview) Changes(ctx context.Context, result *event.Result) error {
	_, err := p.changes(ctx, result)
	return err
}

// changes also returns the steps of the declared objects, whose outcomes come first.
func (p Preview) changes(ctx context.Context, result *event.Result) (declared []*decide.Step, err error) {
	// These are read before any diff, since other objects may repeat a value that only a live Secret still has.
	var deleted map[*decide.Step]*manifest.Object
	if p.Diffs {
		if deleted, err = p.Live(ctx, p.Deletions()); err != nil {
			return nil, err
		}
	}
	declared = inApplyOrder(p.ChangeSet)
	result.DryRun, result.Experiments, result.Withheld = true, p.experiments(), p.WithheldNames()
	result.EndedRecords = p.EndedRecords()
	for _, s := range slices.Concat(declared, p.Hooks, p.Removals) {
		if !s.Silent() {
			result.Objects = append(result.Objects, p.outcome(s, deleted[s]))
		}
	}
	stale, err := observe.Ask(ctx, p.Decision, func(in *state.Inquiry) []string { return p.NotRestarted(in, result.Objects) })
	for _, warning := range slices.Concat(p.Warnings, stale, unchecked(result.Objects)) {
		p.Reporter.Warn("%s", warning)
	}
	return declared, errors.Join(err, result.Failure(), errors.Join(p.Refusals...))
}

func (p Preview) outcome(s *decide.Step, deleted *manifest.Object) event.Object {
	secrets := p.Target.Secrets
	outcome, before, after := s.Report(s.Would, secrets), cmp.Or(deleted, s.Would.Before), s.Would.After
	if export := p.ExportOf(s); export != nil && s.Action == decide.Skip && s.Refusal == nil && export.New(s.ID) != nil {
		// Its file is what changes: the cluster is the reconciler's concern.
		switch before, after = export.Old(s.ID), export.New(s.ID); {
		case before == nil:
			outcome = s.Outcome(event.Created)
		case reflect.DeepEqual(before.Content, after.Content):
			outcome = s.Outcome(event.Unchanged)
		default:
			outcome = s.Outcome(event.Configured)
			outcome.Restarts = secrets.Paths(diff.Restarts(before, after))
		}
	}
	if outcome.Unchecked = s.Unchecked; p.Diffs && outcome.Action.Changes() && s.Action != decide.Run && s.Action != decide.Retire {
		outcome.OnlyLabeled = s.Would.OnlyLabels()
		var err error
		if outcome.Detail, err = diff.Unified(secrets, s.ID, before, after); err != nil {
			return outcome.Fail(s.Explain(err))
		}
	}
	return outcome
}

func inApplyOrder(c *decide.ChangeSet) (ordered []*decide.Step) {
	if c.Policy.Verb == decide.Delete {
		return c.Steps
	}
	seen := map[*decide.Step]bool{}
	for _, stage := range c.Stages {
		steps := slices.DeleteFunc(slices.Clone(stage.Steps), func(s *decide.Step) bool { return seen[s] })
		objects := make([]manifest.Object, len(steps))
		for i, s := range steps {
			objects[i], seen[s] = s.Manifest, true
		}
		for _, index := range slices.Concat(order.Sort(objects, c.Kinds(stage.Node)).Tiers...) {
			ordered = append(ordered, steps[index])
		}
	}
	return ordered
}

// experiments returns those that the records have, and those that an apply would start.
func (p Preview) experiments() (all []event.Experiment) {
	for _, owner := range p.Owners {
		all = append(all, storedExperiment(owner.Name(), owner.Record)...)
		if t := owner.Trial; t != nil && t.Intent == decide.Start {
			all = append(all, event.Experiment{
				Stack: owner.Name(), Workload: t.Workload.Name(), Outcome: event.Planned, Total: t.Total(), Weights: t.Spec.Weights,
				Interval: t.Spec.Interval,
			})
		}
	}
	return all
}

func storedExperiment(name string, record *state.Record) []event.Experiment {
	switch stored := record.Experiment; {
	case stored == nil:
		return nil
	case stored.Phase == state.Dismissed:
		return []event.Experiment{event.NewExperiment(name, stored, event.Lost)}
	default:
		return []event.Experiment{event.NewExperiment(name, stored, event.Running)}
	}
}

// unchecked returns a warning for each reason for which the server could not judge objects.
func unchecked(outcomes []event.Object) (warnings []string) {
	titles := map[string][]string{}
	for _, outcome := range outcomes {
		if outcome.Unchecked != "" {
			titles[outcome.Unchecked] = append(titles[outcome.Unchecked], outcome.Title())
		}
	}
	for _, reason := range slices.Sorted(maps.Keys(titles)) {
		warnings = append(warnings, fmt.Sprintf("unchecked: %s: %s", decide.ListSome(titles[reason], 3), reason))
	}
	return warnings
}

package decide

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"rules_k8s_stack/tools/internal/applier/state"
	"rules_k8s_stack/tools/internal/object/diff"
	"rules_k8s_stack/tools/internal/object/manifest"
	"rules_k8s_stack/tools/internal/spec/graph"
)

// would asks what a step's write comes to.
func (d *decision) would(s *Step) (diff.Outcome, error) {
	would, err := state.Ask(&d.Inquiry, state.DryRunOf{Object: s.Object, Overwrite: s.Overwrite})
	if d.Policy.Verb == Status && lacksRight(err) {
		return d.foresee(s), nil
	}
	return would, err
}

// dryRun has the server judge every write before the first is made, so that no release is
// left half applied for what could have been known. Its answers also tell an update from
// a replacement, and a new object from one that is taken over.
func (d *decision) dryRun() {
	rejected := map[*Step]error{}
	for _, s := range slices.Concat(where(d.Steps, (*Step).Writes), d.Hooks) {
		if s.Refusal != nil {
			continue
		}
		if !d.canBeJudged(s) {
			s.Would = s.guess()
			continue
		}
		switch would, err := d.would(s); {
		case errors.Is(err, diff.ErrGone):
			s.Would = diff.Outcome{Action: diff.Unchanged}
		case err != nil:
			s.Would, rejected[s] = s.guess(), err
		case s.Action != Run:
			s.learn(would)
		}
	}
	for _, s := range where(d.Deletions(), func(s *Step) bool { return d.Policy.Verb != Status && s.Meta.DeletionTimestamp == nil }) {
		if _, err := state.Ask(&d.Inquiry, state.DeletionOf{Address: s.Address()}); err != nil {
			rejected[s] = err
		}
	}
	if len(d.Open) == 0 && len(rejected) > 0 {
		d.weighRejections(rejected)
	}
}

// guess is what a write comes to, as far as that shows without a server.
func (s *Step) guess() diff.Outcome {
	if s.Live == nil {
		return diff.Outcome{Action: diff.Created, After: &s.Manifest}
	}
	declared, _ := diff.KeepIgnored(s.Manifest, s.Live, s.Overwrite) // A bad annotation has made the object Invalid.
	return diff.Outcome{Action: diff.Configured, Before: s.Live, After: diff.Overlay(s.Live, declared)}
}

func (s *Step) learn(would diff.Outcome) {
	if would.Before == nil {
		s.Action, s.Would = Create, diff.Outcome{Action: diff.Created, After: &s.Manifest} // Easier to read without the server's defaults.
		return
	}
	switch s.Would, s.Live = would, would.Before; {
	case would.Action == diff.Replaced:
		s.Action = Replace
	case would.Adopts():
		s.Action = Adopt
	default:
		s.Action = Update
	}
}

// canBeJudged reports whether the server has the kind and the namespace of an object. If not, it says what follows.
func (d *decision) canBeJudged(s *Step) bool {
	_, definer, _ := d.Definer(s)
	switch {
	case s.Served && !d.isMissing(s.Cluster, s.Ref.Namespace):
		return true
	case s.Served:
		s.Unchecked = "the namespace doesn't exist yet"
	case definer != nil && definer.Action == Wait:
		s.Refusal = fmt.Errorf("the cluster lacks its CustomResourceDefinition, and this run doesn't write %s, which has it; "+
			"apply that target first or, if it is borrowed, pass --include-pinned", definer.Unit.Name())
	case s.HasEndpoint():
		s.Unchecked = "the CustomResourceDefinition has not been applied yet"
	case !d.kindMayCome(s):
		s.Refusal = s.NotServed()
	default:
		s.Unchecked = fmt.Sprintf("%s has no kind %s yet, so the apply will fail unless a dependency or a hook installs its CRD",
			s.Cluster, s.ID.Kind)
	}
	return false
}

// kindMayCome reports whether an earlier stage's operator, a hook or an APIService may yet serve a step's kind.
func (d *decision) kindMayCome(s *Step) bool {
	return !slices.ContainsFunc(d.stagesOf(s), func(stage *Stage) bool {
		return len(stage.After) == 0 && !slices.ContainsFunc(stage.Steps, func(other *Step) bool {
			return other.ID.GroupKind() == manifest.APIService && manifest.String(other.Manifest.Content, "spec", "group") == s.ID.Group
		}) && !s.IsHook
	})
}

func (d *decision) stagesOf(s *Step) []*Stage {
	return where(d.Stages, func(stage *Stage) bool { return slices.Contains(stage.Units, s.Unit) })
}

// weighRejections makes a refusal of each that no earlier step of the run could change.
func (d *decision) weighRejections(rejected map[*Step]error) {
	changes, turns, declared := d.Changes(), d.newOrdering(), slices.Concat(d.Steps, d.Hooks)
	for _, s := range where(changes, func(s *Step) bool { return rejected[s] != nil }) {
		r := rejection{error: rejected[s], step: s, declared: declared}
		if r.mayPass() || slices.ContainsFunc(s.Owners, func(o *Owner) bool { return o.isLate }) {
			s.Unchecked = r.Error()
			continue
		}
		sure, possible := turns.before(s)
		lifter := slices.IndexFunc(changes, func(other *Step) bool {
			// Two that are refused alike are no hope for each other.
			return other != s && (sure(other) || (possible(other) && other.Action != Run)) &&
				(rejected[other] == nil || !r.isLikeThatOf(other)) && r.couldBeLiftedBy(other)
		})
		if lifter < 0 {
			s.Refusal = d.WithRivals(s, r.error)
		} else {
			s.Unchecked, s.Retries = fmt.Sprintf("%v; it may be accepted once this run has changed %s", r.error, changes[lifter].ID), true
		}
	}
}

// WithRivals explains the refusal of a renamed object that wants what its old self
// still has: a node port, say, or an Ingress's host.
func (c *ChangeSet) WithRivals(s *Step, err error) error {
	var rivals []string
	for _, removal := range c.Deletions() {
		if removal.ID.GroupKind() == s.ID.GroupKind() {
			rivals = append(rivals, removal.ID.String())
		}
	}
	if s.Action != Create || !strings.Contains(err.Error(), " already ") || len(rivals) == 0 {
		return err
	}
	return fmt.Errorf("%w; it may conflict with %s, which is pruned only at the end of the run; "+
		"keep the old name, or delete the old object first", err, strings.Join(rivals, " or "))
}

// requireExternals refuses a run that would wait in vain for an object of an external stack.
// Those that may not be read are taken on trust.
func (d *decision) requireExternals() {
	external := graph.Reach(graph.Own, where(d.Nodes, graph.IsExternal)...)
	for _, stage := range d.Stages {
		for _, s := range stage.Steps {
			if !stage.Awaits || s.Action != Wait || !external[s.Unit] || s.Refusal != nil || s.RemovesItself() {
				continue
			}
			live, err := d.Object(s.Cluster, s.Ref)
			if s.Live = live; live == nil && err == nil {
				s.Refusal = errors.New("it doesn't exist, and this run doesn't write it: it is external; " +
					"have its stack deployed first, or take that out of the environment's `external`")
			}
			d.Fail(s.Explain(unlessForbidden(err)))
		}
	}
}

package decide

import (
	"slices"
	"strings"

	"rules_k8s_stack/tools/internal/applier/event"
	"rules_k8s_stack/tools/internal/object/manifest"
	"rules_k8s_stack/tools/internal/spec/graph"
)

// arrangeStages gives each stage its share of the steps.
func (d *decision) arrangeStages() {
	for _, o := range d.Owners {
		d.Hooks = slices.Concat(d.Hooks, o.Before, o.After)
	}
	for _, from := range d.Graph.Stages {
		stage := &Stage{Stage: from, Covered: d.covers(from), Awaits: d.Policy.Waits(from.Waits || d.Policy.Verb == Delete)}
		for _, unit := range from.Units {
			if o := d.byNode[unit]; o != nil && !slices.Contains(stage.Owners, o) {
				stage.Owners = append(stage.Owners, o)
			}
		}
		d.Stages = append(d.Stages, stage)
	}
	switch d.Policy.Verb {
	case Delete:
		d.arrangeDelete()
	case Test:
		for _, stage := range d.Stages {
			stage.Done = event.Ready
		}
	default:
		for _, stage := range d.Stages {
			d.arrangeApply(stage)
		}
		d.markWithheldStages()
		d.Prunes = d.Removals
	}
}

func (d *decision) covers(stage *graph.Stage) bool {
	if len(stage.Units) > 0 && !slices.ContainsFunc(stage.Units, func(unit *graph.Node) bool { return d.Mode(unit) != graph.Ignore }) {
		return false
	}
	return d.Whole(stage.Node) || d.Mode(stage.Node) == graph.Observe ||
		slices.ContainsFunc(stage.Units, func(unit *graph.Node) bool { return d.Whole(unit) || len(d.unitSteps[unit]) > 0 })
}

func (d *decision) arrangeApply(stage *Stage) {
	seen := map[*Step]bool{}
	for _, unit := range stage.Units {
		for _, s := range d.unitSteps[unit] {
			if !seen[s] && !s.IsHook {
				seen[s], stage.Steps = true, append(stage.Steps, s)
			}
		}
	}
	stage.Early = neededByHooks(stage)
	busy := slices.ContainsFunc(stage.Owners, func(o *Owner) bool { return o.Effect == OnObjects })
	if own := d.byNode[stage.Node]; own != nil && own.Trial != nil {
		stage.Trial, busy = own.Trial, busy || own.Effect == OnObjects
	}
	if busy {
		stage.Busy = event.Applying
	}
	if stage.Done = event.Applied; stage.Awaits {
		stage.Done = event.Ready
	}
	switch held := len(where(stage.Owners, func(o *Owner) bool { return o.Held != nil })); {
	case !stage.Covered:
		stage.Busy, stage.Trial, stage.Done, stage.Detail = "", nil, event.NotRun, event.NotSelected
	case held > 0 && held == len(stage.Owners):
		stage.Done, stage.Detail = event.NotRun, "held, and not checked"
	case held > 0:
		stage.Detail = "except for held units, which are not checked"
	case d.Mode(stage.Node) == graph.Observe:
		stage.Detail = event.NotWritten + whyObserved(stage.Node)
	case !busy && len(stage.Steps) > 0:
		stage.Detail = "unchanged"
	}
}

// arrangeDelete gives each removal to the last of its owners' stages to run.
func (d *decision) arrangeDelete() {
	assigned := map[*Step]bool{}
	for i, stage := range d.Stages {
		owners := stage.Owners
		if i == len(d.Stages)-1 {
			owners = slices.Concat(owners, d.Owners) // What is left belongs to dropped units, on which nothing depends any more.
		}
		for _, o := range owners {
			for _, s := range where(o.Removals, func(s *Step) bool { return !assigned[s] }) {
				switch assigned[s] = true; {
				case s.ID.GroupKind() == manifest.Namespace && s.Action == Remove:
					d.Last = append(d.Last, s)
				case s.isLeftover():
					stage.Leftovers = append(stage.Leftovers, s)
				default:
					stage.Removals = append(stage.Removals, s)
				}
			}
		}

		removals := slices.Concat(stage.Removals, stage.Leftovers)
		if slices.ContainsFunc(removals, (*Step).Changes) {
			stage.Busy = event.Deleting
		}
		switch own := d.byNode[stage.Node]; {
		case d.Mode(stage.Node) == graph.Observe:
			stage.Done, stage.Detail = event.Kept, whyObserved(stage.Node)
		case own != nil && len(own.neededBy) > 0:
			stage.Done, stage.Detail = event.Kept, "needed by "+strings.Join(own.neededBy, ", ")
		case own != nil && own.standalone != "":
			stage.Done, stage.Detail = event.Kept, own.standalone
		case own == nil && len(removals) == 0:
			stage.Done, stage.Detail = event.NotRun, event.NotSelected
		case own != nil && !own.Exists() && stage.Busy == "":
			stage.Done = event.Absent
		default:
			stage.Done = event.Removed
		}
	}

	// What is left to say of the declared objects is which of them stay for another target.
	d.Steps = where(d.Steps, func(s *Step) bool {
		return len(s.Owners) > 0 && !slices.ContainsFunc(s.Owners, func(o *Owner) bool { return o.leaving })
	})
	for _, s := range d.Steps {
		if s.Refusal = nil; s.Owners[0].standalone != "" {
			s.skip("it was " + s.Owners[0].standalone)
		} else {
			s.skip("it is needed by " + strings.Join(s.Owners[0].neededBy, ", "))
		}
	}
}

package decide

import (
	"fmt"
	"slices"
	"strings"

	"rules_k8s_stack/tools/internal/applier/event"
	"rules_k8s_stack/tools/internal/applier/state"
	"rules_k8s_stack/tools/internal/spec/graph"
	"rules_k8s_stack/tools/internal/spec/secretsource"
)

// This file has what a hold keeps back besides its unit. A stack is released as one, so the changes of the unit's
// stack wait with it, and so do those of all that comes later. Whatever waits is treated as held.

// withholding is what a change set knows of that.
type withholding struct {
	// withheld holds the units whose changes wait.
	withheld map[*graph.Node]*Owner
	// underpins holds the units that those come after. Their old versions go on running, and may need what these have dropped.
	underpins map[*graph.Node]bool
}

// releasesSources is false of a rollback, which a held unit refuses, and where the sources are not at hand.
func (d *decision) releasesSources() bool {
	return d.Policy.Verb.Deploys() && d.Policy.Verb != Affected && d.Restore == nil && !d.FromRecords
}

// hasPendingChange goes by the record, so that a fix made by hand is none.
func (o *Owner) hasPendingChange() bool {
	if o.Node == nil || !o.Node.IsUnit() {
		return false
	}
	if isUnrendered(o.Node) || slices.ContainsFunc(o.Steps, o.awaits) {
		return true
	}
	dropped := func(entry state.Entry) bool {
		return entry.State != state.Hook && !slices.ContainsFunc(o.Steps, func(s *Step) bool { return s.ID == entry.ID })
	}
	isSealed := slices.ContainsFunc(o.Steps, func(s *Step) bool { return secretsource.LacksValues(s.Manifest) })
	return o.whole && (o.Record.HooksOwed != "" ||
		(o.isIncomplete() && !isSealed && (len(o.hooks) > 0 || slices.ContainsFunc(o.Record.Objects, dropped))))
}

// awaits reports whether the owner has yet to deploy a step's manifest. The values of a held Secret are not read.
func (o *Owner) awaits(s *Step) bool {
	entry := o.entries[s.ID]
	if entry == nil {
		return o.Record.Completed != o.digest // A finished run may have left it to others.
	}
	return entry.State == state.Pending || (entry.Hash != s.Hash && !secretsource.LacksValues(s.Manifest))
}

// withhold finds the changes that must wait. It comes before held units are taken out of the run.
func (d *decision) withhold() {
	if !d.releasesSources() {
		return
	}
	for _, o := range d.Owners {
		if o.Held != nil && o.hasPendingChange() {
			o.waitsFor, d.Withheld = o, append(d.Withheld, o)
		}
	}
	if len(d.Withheld) == 0 {
		return
	}
	actions := map[*graph.Node]bool{} // They run only in an experiment, which waits as a whole.
	for _, node := range where(d.Nodes, func(node *graph.Node) bool { return node.Declared.Canary != nil }) {
		for _, action := range node.Members[1:] {
			actions[action] = true
		}
	}
	for known := 0; known < len(d.Withheld); {
		known = len(d.Withheld)
		causes := d.causesToWait()
		for _, unit := range d.Units() {
			if o := d.byNode[unit]; o != nil && o.waitsFor == nil && causes[unit] != nil && !actions[unit] && o.hasPendingChange() {
				o.waitsFor, o.Held, d.Withheld = causes[unit], causes[unit].Held, append(d.Withheld, o)
			}
		}
	}
	d.noteWithheld()
}

// causesToWait returns, for each unit that must not change, a held unit that is the reason.
func (d *decision) causesToWait() map[*graph.Node]*Owner {
	causes, stalled := map[*graph.Node]*Owner{}, map[*graph.Stage]*Owner{}
	among := func(units []*graph.Node) *Owner {
		for _, unit := range units {
			if o := d.byNode[unit]; o != nil && o.waitsFor != nil {
				return o.waitsFor
			}
		}
		return nil
	}
	mark := func(units []*graph.Node, cause *Owner) {
		for _, unit := range where(units, func(unit *graph.Node) bool { return causes[unit] == nil }) {
			causes[unit] = cause
		}
	}
	for _, stack := range where(d.Nodes, (*graph.Node).IsStack) {
		units := unitsIn(stack)
		mark(units, among(units))
	}
	for _, stage := range d.Graph.Stages { // They are in order.
		if i := slices.IndexFunc(stage.After, func(earlier *graph.Stage) bool { return stalled[earlier] != nil }); i >= 0 {
			stalled[stage] = stalled[stage.After[i]]
			mark(stage.Units, stalled[stage])
		} else {
			stalled[stage] = among(stage.Units)
		}
	}
	// An object that two units declare is skipped for both, and the other must not go on without it.
	for _, o := range d.Withheld {
		for _, s := range o.Steps {
			for _, other := range where(s.Owners, func(other *Owner) bool { return other.awaits(s) }) {
				mark([]*graph.Node{other.Node}, o.waitsFor)
			}
		}
	}
	return causes
}

// unitsIn returns a group's units, short of those of the stacks in it.
func unitsIn(group *graph.Node) (units []*graph.Node) {
	for _, member := range group.Members {
		if member.IsUnit() {
			units = append(units, member)
		} else if !member.IsStack() {
			units = append(units, unitsIn(member)...)
		}
	}
	return units
}

func (d *decision) noteWithheld() {
	d.withheld, d.underpins = map[*graph.Node]*Owner{}, map[*graph.Node]bool{}
	for node, o := range d.byNode {
		if o.waitsFor != nil {
			d.withheld[node] = o
		}
	}
	stalled := where(d.Graph.Stages, func(stage *graph.Stage) bool { return d.withheldIn(stage) != nil })
	for stage := range graph.Reach(func(stage *graph.Stage) []*graph.Stage { return stage.After }, stalled...) {
		for _, unit := range stage.Units {
			d.underpins[unit] = true
		}
	}
	// A new unit gets no record while it waits, and nothing links to it.
	isNew := func(o *Owner) bool { return o.waitsFor != nil && !o.Exists() && o.Node != d.Root }
	d.Owners = slices.DeleteFunc(d.Owners, isNew)
	for node, o := range d.withheld {
		if !isNew(o) {
			continue
		}
		delete(d.byNode, node)
		delete(d.owners, o.key())
		for _, group := range d.Owners {
			group.members, group.deps = state.Unlink(group.members, group.refTo(o.key())), state.Unlink(group.deps, group.refTo(o.key()))
		}
	}
}

// isPutOff reports whether a node is a new unit that waits.
func (c *ChangeSet) isPutOff(node *graph.Node) bool {
	return c.withheld[node] != nil && c.byNode[node] == nil
}

func (c *ChangeSet) withheldIn(stage *graph.Stage) *Owner {
	if i := slices.IndexFunc(stage.Units, func(unit *graph.Node) bool { return c.withheld[unit] != nil }); i >= 0 {
		return c.withheld[stage.Units[i]]
	}
	return nil
}

// withholdPruning notes that a hold keeps a dropped unit from being pruned.
func (d *decision) withholdPruning(child *Owner) {
	if d.Policy.prunes(child.Settings) && d.releasesSources() &&
		!slices.ContainsFunc(d.Withheld, func(o *Owner) bool { return o.key() == child.key() }) {
		child.waitsFor, d.Withheld = child, append(d.Withheld, child)
	}
}

// whyPruningWaits is empty unless what waits may still need an object that an owner has let go of.
func (c *ChangeSet) whyPruningWaits(o *Owner) string {
	if len(c.withheld) > 0 && (o.leaving || c.underpins[o.Node]) {
		return "it is no longer declared, but is not pruned while the rest of the release waits for a hold"
	}
	return ""
}

// markWithheldStages keeps a stage that a hold has kept back, and one that gathers such, from being called ready.
func (d *decision) markWithheldStages() {
	stalled := map[*graph.Stage]bool{}
	for _, stage := range d.Stages {
		o := d.withheldIn(stage.Stage)
		stalled[stage.Stage] = o != nil || slices.ContainsFunc(stage.After, func(earlier *graph.Stage) bool { return stalled[earlier] })
		switch {
		case !stage.Covered:
		case o != nil:
			stage.Done, stage.Detail = event.Held, "its changes wait for the hold on "+o.waitsFor.Name()
		case stalled[stage.Stage] && len(stage.Units) == 0:
			stage.Done, stage.Detail = event.Held, "some of its changes wait for a hold"
		}
	}
}

// completes reports whether the run finds that a unit of an incomplete revision waits no longer, as after a revert of the sources.
func (d *decision) completes(latest *state.Revision) bool {
	waiting := d.WithheldNames()
	return slices.ContainsFunc(latest.Withheld, func(name string) bool { return !slices.Contains(waiting, name) }) &&
		d.releasesSources() && !slices.ContainsFunc(d.Nodes, d.leavesOut)
}

// withholdsAnew reports whether a unit waits of which the latest revision doesn't say so, or that another run has changed since.
func (d *decision) withholdsAnew(latest *state.Revision) bool {
	return slices.ContainsFunc(d.Withheld, func(o *Owner) bool {
		return latest == nil || !slices.Contains(latest.Withheld, o.Name()) ||
			slices.ContainsFunc(o.Record.ChangedBy, func(run state.Run) bool { return run.After(*latest) })
	})
}

// IsWithheld reports whether the step would deploy a change, but for a hold.
func (s *Step) IsWithheld() bool {
	return slices.ContainsFunc(s.Owners, func(o *Owner) bool { return o.waitsFor != nil && o.awaits(s) })
}

// whyHeld takes a step that a hold keeps the run from.
func (s *Step) whyHeld() string {
	o := s.Owners[slices.IndexFunc(s.Owners, func(o *Owner) bool { return o.Held != nil })]
	if o.waitsFor != nil && o.waitsFor != o {
		return fmt.Sprintf("it waits for %s, which is %s", o.waitsFor.Name(), o.Held)
	}
	return "it is " + o.Held.String()
}

// WithheldNames returns those of the units whose changes wait.
func (c *ChangeSet) WithheldNames() (names []string) {
	for _, o := range c.Withheld {
		names = append(names, o.Name())
	}
	return names
}

// Incomplete returns the error of a run that holds keep from deploying all that it was asked to, or nil.
func (c *ChangeSet) Incomplete() error {
	if len(c.Withheld) == 0 {
		return nil
	}
	var text strings.Builder
	for _, held := range where(c.Withheld, func(o *Owner) bool { return o.waitsFor == o }) {
		fmt.Fprintf(&text, "\n  %s has a change, and is %s", held.Name(), held.Held)
		var names []string
		for _, o := range where(c.Withheld, func(o *Owner) bool { return o.waitsFor == held && o != held }) {
			names = append(names, o.Name())
		}
		if len(names) > 0 {
			fmt.Fprintf(&text, "\n    waiting for it: %s", ListSome(names, 10))
		}
	}
	return c.Root.Errorf("%w:%s\nApply again after `unhold`, or pass --ignore-holds", event.ErrIncomplete, text.String())
}

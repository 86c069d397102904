package decide

import (
	"fmt"
	"slices"
	"strings"

	"rules_k8s_stack/tools/internal/applier/state"
	"rules_k8s_stack/tools/internal/spec/graph"
	"rules_k8s_stack/tools/internal/spec/plan"
)

// A stray is a dependency that its group has dropped, and that is still deployed. Both records
// note that, so that later runs can tell of it, and `removed` can find it in any namespace.

// strand notes a stray with the nearest group that the sources still have.
func (d *decision) strand(parent, child *Owner) {
	if keeper := d.byNode[parent.Settings]; keeper != nil && child.Exists() && !keeper.hasStray(child.key()) {
		keeper.strays = append(keeper.strays, child)
	}
}

func (o *Owner) hasStray(key ownerKey) bool {
	return slices.ContainsFunc(o.strays, func(stray *Owner) bool { return stray.key() == key })
}

// revisitStrays looks at what earlier runs of a group have left, and retires what `removed` names now.
func (d *decision) revisitStrays(group *Owner) {
	for _, ref := range state.Link(slices.Clone(group.Record.Dropped), d.unnotedStrays(group)...) {
		child, err := d.recorded(group, ref)
		if err != nil {
			d.warn("%s no longer depends on %s, whose record this run cannot read: %v", group.Name(), ref.ID, err)
			group.unseenStrays = append(group.unseenStrays, ref)
			continue
		}
		if !child.Exists() || d.inGraph[child.key()] || (d.StaysHome(group.Node) && child.home() != group.home()) {
			continue
		}
		// Whoever wrote the group's record may have no rights over the child's, so that must agree.
		self, noted := child.refTo(group.key()), slices.Contains(group.Record.Dropped, ref)
		agrees := slices.Contains(child.Record.DroppedBy, self) || slices.Contains(child.Record.UsedBy, self)
		removed := d.isRemoved(child.Record, group.Node)
		if agrees || ((removed || !noted) && d.knowsTarget(child)) {
			if d.strand(group, child); removed {
				d.retireIfFree(group, child, retirement{retiredWith: child})
			}
		} else if removed {
			d.warn("%s is in `removed`, but stays: %s did not deploy it in namespace %q; to delete it, run `%s`",
				child.Name(), d.Root.Name(), child.Namespace, d.deleteCommand(child))
		}
	}
}

// unnotedStrays finds, for the target, those in the run's namespaces that no record notes: they were dropped by
// an earlier release, or while another stack still needed them.
func (d *decision) unnotedStrays(group *Owner) (refs []state.Ref) {
	if group.Node != d.Root && len(group.Node.Declared.Removed) == 0 {
		return nil
	}
	for _, o := range firstOfEachHome(where(d.Owners, func(o *Owner) bool { return o.Node != nil })) {
		for _, record := range o.Records.All {
			orphan := record.Kind == plan.Stack && record.Revision == 0 && len(record.UsedBy)+len(record.DroppedBy) == 0
			named := o.Node.Environment == group.Node.Environment && group.Node.Removes(record.CurrentID(), record.Label)
			key := ownerKey{o.home(), record.ID}
			if ref := group.refTo(key); (named || (orphan && group.Node == d.Root)) && d.owners[key] == nil && !group.Record.HasChild(ref) {
				refs = append(refs, ref)
			}
		}
	}
	return refs
}

// warnOfStrays comes last, since one that was needed may have gone along with its user.
func (d *decision) warnOfStrays() {
	told := map[ownerKey]bool{}
	tell := func(o *Owner) bool {
		first := !told[o.key()] && (d.owners[o.key()] == nil || !d.owners[o.key()].leaving)
		told[o.key()] = true
		return first
	}
	for _, found := range d.former {
		if tell(found.old) {
			d.warn("%s stays in namespace %q too: %s", found.successor.Name(), found.old.Namespace, d.whyItStays(found.old))
		}
	}
	for _, group := range d.Owners {
		for _, child := range where(group.strays, tell) {
			switch why := d.whyItStays(child); {
			case why != "" && d.isRemoved(child.Record, group.Node):
				d.warn("%s is in `removed`, but stays: %s", child.Name(), why)
			case len(d.usersOf(child, nil)) == 0:
				d.warn("%s no longer depends on %s, which stays deployed; to delete it, %s",
					group.Name(), child.Name(), d.remedyFor(group, child))
			}
		}
	}
}

func (d *decision) whyItStays(o *Owner) string {
	var names []string
	for _, group := range d.usersOf(o, nil) {
		names = append(names, group.name)
	}
	switch {
	case len(names) > 0:
		return "it is needed by " + strings.Join(names, ", ")
	case o.Held != nil:
		return "it is " + o.Held.String()
	default:
		return ""
	}
}

// remedyFor leaves out the command in a protected environment, which only its sources may change.
func (d *decision) remedyFor(group, stray *Owner) string {
	name := stray.Record.CurrentID()
	if strings.HasPrefix(stray.Record.Label, "//") {
		name = plan.ShortLabel(stray.Record.Label)
	}
	edit, run := fmt.Sprintf("add `removed = [%q]` to %s", name, group.Name()), "run `"+d.deleteCommand(stray)+"`"
	if successor := d.successorOf(stray); successor != nil {
		edit = fmt.Sprintf("add `moved_from = [%q]` to %s", "namespace/"+stray.Namespace, successor.Name())
		if !successor.IsAtItsOwnAddress() {
			edit += fmt.Sprintf(" along with `namespace = %q`", successor.Destination.Namespace)
		}
	} else if d.FromRecords || !group.Node.IsStack() ||
		slices.ContainsFunc(d.Nodes, func(node *graph.Node) bool { return node.CurrentID() == stray.Record.CurrentID() }) {
		return run
	}
	if ProtectedID(group.Node) != "" {
		return edit
	}
	return edit + ", or " + run
}

// changedStrays returns the dependencies that the run makes strays of, and the strays of earlier runs that it prunes.
func (c *ChangeSet) changedStrays() (dropped, retired []state.Stray) {
	for _, group := range c.Owners {
		for _, child := range group.strays {
			stray := state.Stray{ID: child.ID, Name: child.Name(), Group: group.ID}
			if slices.ContainsFunc(c.Owners, func(o *Owner) bool { return o.Record.HasChild(o.refTo(child.key())) }) {
				dropped = append(dropped, stray)
			} else if going := c.owners[child.key()]; going != nil && going.leaving && !going.moved && going.letsGo() {
				retired = append(retired, stray)
			}
		}
	}
	return dropped, retired
}

// noteStrays records which of a group's strays outlive a run that has succeeded.
func (e *Edits) noteStrays(c *ChangeSet, group *Owner, results Results) {
	if group.Node == nil || !group.whole || group.leaving || c.Policy.Verb == Delete {
		return
	}
	refs := slices.Clone(group.unseenStrays)
	for _, child := range group.strays {
		if retired := c.owners[child.key()]; retired == nil || retired.remains(results.stays) {
			refs = state.Link(refs, group.refTo(child.key()))
			e.Amend(child, func(r *state.Record) { r.DroppedBy = state.Link(r.DroppedBy, child.refTo(group.key())) })
		}
	}
	e.Amend(group, func(r *state.Record) { r.Dropped = refs })
}

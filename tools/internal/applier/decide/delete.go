package decide

import (
	"slices"
	"strings"

	"rules_k8s_stack/tools/internal/applier/state"
	"rules_k8s_stack/tools/internal/object/hook"
	"rules_k8s_stack/tools/internal/spec/graph"
	"rules_k8s_stack/tools/internal/spec/plan"
)

// departure says whether an owner goes, and what it leaves.
type departure struct {
	// leaving is set if the owner is being deleted, or was dropped from its group.
	leaving bool
	// neededBy names the groups for whose sake a delete keeps it, and missedBy those that need it though it goes.
	neededBy, missedBy []string
	// standalone says why a delete keeps a dependency that nothing needs, if it does.
	standalone string
	// inherited holds the members that a delete keeps for this group's sake alone, and
	// that only the groups that it removes have deployed.
	inherited []*Owner
	// claims holds those of the removals that a StatefulSet made, as the record notes them.
	claims []state.Claim
	// leavesData is set if a claim that is none of the removals stays, or may.
	leavesData bool
	// keepsGenerated is set if a delete leaves data behind that the generated values unlock.
	keepsGenerated bool
}

// stays reports whether a delete keeps the owner, which it covers.
func (o *Owner) stays() bool { return len(o.neededBy) > 0 || o.standalone != "" }

// IsGoing reports whether all of the owner leaves, and not only some objects that were named.
func (o *Owner) IsGoing() bool { return o.leaving && o.whole }

// EndedRecords names the deployed targets that a delete removes.
func (c *ChangeSet) EndedRecords() (names []string) {
	for _, o := range where(c.Owners, func(o *Owner) bool { return c.Policy.Verb == Delete && o.IsGoing() && o.Exists() }) {
		names = append(names, o.Name())
	}
	return names
}

// markLeaving goes from the top down, so that a node's users are decided before it is.
func (d *decision) markLeaving() {
	parents := map[*graph.Node][]*Owner{}
	// All that is not a part of what the user ran or named is a dependency.
	own := graph.Reach(func(node *graph.Node) []*graph.Node { return node.Members }, where(d.Nodes, d.Asked)...)
	// Units come last, since a group that no longer declares one still has it if that group stays.
	groups := where(d.Nodes, func(node *graph.Node) bool { return !node.IsUnit() })
	for _, node := range slices.Backward(slices.Concat(d.Units(), groups)) {
		o := d.byNode[node]
		if o == nil {
			continue
		}
		for _, child := range node.Children() {
			parents[child] = append(parents[child], o)
		}
		switch {
		case d.Mode(node) != graph.Write:
		case o.isAliases() && node != d.Root: // See letGoOfAliases.
		case !o.whole || (d.Asked(node) && node != d.Root):
			o.leaving = true // A partial delete is meant to leave the rest of its stack standing.
		case d.Asked(node):
			if o.leaving, o.missedBy = true, d.stacksUsing(o, false); len(o.missedBy) > 0 {
				d.warn("%s is still needed by %s", node.Name(), strings.Join(o.missedBy, ", "))
			}
		default:
			d.leaveIfUnused(o, parents[node], !own[node])
		}
		o.EndsExperiment = o.Record.Experiment != nil && o.IsGoing()
	}
	d.findInherited()
}

func (d *decision) leaveIfUnused(o *Owner, parents []*Owner, isDependency bool) {
	o.neededBy = d.stacksUsing(o, isDependency)
	for _, parent := range parents {
		if o.missedBy = append(o.missedBy, parent.missedBy...); len(o.neededBy) == 0 && parent.stays() {
			o.neededBy = []string{parent.Record.CurrentID()}
		}
	}
	switch {
	case len(o.neededBy) > 0 || !isDependency || d.isDisposable(o):
	case o.wasAppliedByItself():
		o.standalone = "also applied on its own"
	case d.tookOver(o.Node):
		o.standalone = "adopted from another tool"
	}
	if o.leaving = !o.stays(); o.standalone != "" {
		d.warn("%s was %s, so it stays deployed; to delete it, run `%s`", o.Name(), o.standalone, d.deleteCommand(o))
	}
}

// stacksUsing names the stacks that need an owner. A k8s_objects is only a list,
// and needs nothing unless a stack needs it. But what was applied by way of one is no mere dependency.
func (d *decision) stacksUsing(o *Owner, isDependency bool) (names []string) {
	seen := map[ownerKey]bool{}
	for pending := d.usersOf(o, nil); len(pending) > 0; pending = pending[1:] {
		switch group := pending[0]; {
		case group.Owner == nil || group.Record.Kind != plan.Objects || (isDependency && group.wasAppliedByItself() && !d.isDisposable(o)):
			names = append(names, group.name)
		case !seen[group.key()]:
			seen[group.key()], pending = true, append(pending, d.usersOf(group.Owner, nil)...)
		}
	}
	return names
}

// tookOver reports whether a node or its members adopted objects, which then did not come in with a dependant.
func (d *decision) tookOver(node *graph.Node) bool {
	o := d.byNode[node]
	return o != nil && (o.listsAdopted() || slices.ContainsFunc(node.Members, d.tookOver))
}

func (o *Owner) listsAdopted() bool {
	return slices.ContainsFunc(o.Record.Objects, func(entry state.Entry) bool { return entry.Adopted })
}

// findInherited goes from the bottom up, since a group that inherits must be kept in its turn.
func (d *decision) findInherited() {
	for _, group := range where(d.Owners, (*Owner).stays) {
		for _, node := range group.Node.Members {
			member := d.byNode[node]
			if member != nil && !member.leaving && (d.wasLinked(member) || len(member.inherited) > 0) && len(d.usersOf(member, nil)) == 0 {
				group.inherited = append(group.inherited, member)
			}
		}
	}
}

// wasLinked allows for a link that only the group's record has.
func (d *decision) wasLinked(member *Owner) bool {
	return len(member.Record.UsedBy) > 0 || (member.Exists() && slices.ContainsFunc(d.Owners, func(group *Owner) bool {
		return slices.Contains(group.Record.Members, group.refTo(member.key()))
	}))
}

// letGoOfAll makes a removal of all that the leaving owners declare or list.
func (d *decision) letGoOfAll() {
	for _, o := range where(d.Owners, func(o *Owner) bool { return o.leaving }) {
		for _, declared := range where(o.Steps, func(s *Step) bool { return s.Manifest.Name() != "" }) {
			// Like kubectl, a bare k8s_object deletes what it declares, whoever applied it.
			s := d.letGo(o, declared.ID)
			s.overrules, s.unclaimedIsOurs = d.Policy.Adopt, d.Policy.Adopt || (o.Node.IsBare() && !o.Settings.IsPersonal())
		}
		if o.whole {
			for _, entry := range o.Record.Objects {
				d.letGo(o, entry.ID)
			}
			if !d.Policy.NoHooks && len(o.Record.Objects) > 0 {
				o.schedule(hook.Delete)
			}
			for _, s := range slices.Concat(o.Before, o.After) {
				d.letGo(o, s.ID)
			}
		}
		for _, s := range o.Removals {
			unasked := !deletesWhatItDeclares(o.Node) || len(o.missedBy) > 0 || d.declared[s.Key()] == nil
			s.guarded = s.guarded || (unasked && !d.takesData(o))
			reason := func() string { return mayHoldData + "; " + d.cleanUpAdvice(s) }
			switch {
			case !holdsData(s.ID) || d.Policy.Prune == PruneAll:
			case isProtected(o.Settings):
				s.spare = "the environment is protected, and " + reason()
			case s.isLeftover():
				s.spare = "a hook made it, and " + reason()
			case len(o.missedBy) > 0:
				s.spare = o.missedBy[0] + " still needs it, and " + reason()
			}
		}
	}
}

// guardCleanUp refuses the command of cleanUpAdvice once a stack has deployed the unit again.
func guardCleanUp(d *decision) error {
	if root := d.byNode[d.Root]; d.FromRecords && d.Policy.Prune == PruneAll && root != nil && len(root.missedBy) > 0 {
		return d.Root.Errorf("%s still needs it, so nothing was deleted; delete that stack first", strings.Join(root.missedBy, ", "))
	}
	return nil
}

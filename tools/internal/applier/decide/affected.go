package decide

import (
	"slices"

	"rules_k8s_stack/tools/internal/applier/event"
	"rules_k8s_stack/tools/internal/applier/state"
	"rules_k8s_stack/tools/internal/spec/plan"
)

// CauseOf takes the owners of one stack, and returns why it has to be deployed, or "".
func CauseOf(owners []*Owner) event.Cause {
	hasDeployed := func(o *Owner) bool {
		return o.Record.Completed != "" || len(o.Record.Objects) > 0 || len(o.dropped) > 0 || o.renamed
	}
	switch {
	case slices.ContainsFunc(owners, (*Owner).isUnfinished):
		return event.StackUnfinished
	case !slices.ContainsFunc(owners, (*Owner).isBehind):
		return ""
	case !slices.ContainsFunc(owners, hasDeployed):
		return event.StackAdded
	default:
		return event.StackChanged
	}
}

// isUnfinished disregards what is no longer declared, which may be spared for good.
func (o *Owner) isUnfinished() bool {
	return o.Record.HooksOwed != "" ||
		slices.ContainsFunc(o.Steps, func(s *Step) bool { return o.entries[s.ID] != nil && o.entries[s.ID].State == state.Pending })
}

// isBehind counts what is left to prune, since a run in which another stack failed prunes nothing.
// It looks at each object too, since a run of single ones leaves the digest of the last whole run in place.
func (o *Owner) isBehind() bool {
	return o.Effect == OnObjects || o.renamed || o.isIncomplete() ||
		slices.ContainsFunc(o.Steps, func(s *Step) bool { return !o.lists(s) && (o.entries[s.ID] != nil || !s.isCommon()) })
}

// findAbandoned finds, dependants first, the stacks and other dependencies that are still
// recorded, though neither the graph nor any other applied target has them any more.
func (d *decision) findAbandoned() {
	gone := map[ownerKey]bool{}
	stillUses := func(u user) bool { return u.Owner == nil || !gone[u.key()] }

	// An owner that is put off for the sake of a user comes up again if that user goes too.
	var visitChildren func(parent *Owner)
	visit := func(from *Owner, ref state.Ref, wasDep bool) {
		if key := from.follow(ref); d.inGraph[key] || gone[key] {
			return
		}
		if o, err := d.recorded(from, ref); err == nil && o.Exists() && !slices.ContainsFunc(d.usersOf(o, nil), stillUses) {
			if gone[o.key()] = true; wasDep || o.Record.Kind == plan.Stack {
				d.Abandoned = append(d.Abandoned, o)
			}
			visitChildren(o)
		}
	}
	visitChildren = func(parent *Owner) {
		for _, ref := range state.Unlink(parent.Record.Children(), parent.unreachable...) {
			visit(parent, ref, slices.Contains(parent.Record.Deps, ref))
		}
	}

	whole := where(d.Owners, func(o *Owner) bool { return o.Node != nil && o.whole })
	for _, o := range whole {
		visitChildren(o)
	}
	// What the graph deployed and has since let go of has no link left, unless it has become a target of its own.
	for _, o := range firstOfEachHome(whole) {
		isOurs := func(run state.Run) bool { return d.inGraph[o.follow(run.Target)] }
		for _, record := range o.Records.All {
			if record.Revision == 0 && len(record.UsedBy) == 0 && slices.ContainsFunc(record.ChangedBy, isOurs) {
				visit(o, state.Ref{ID: record.ID, Namespace: o.Namespace}, true)
			}
		}
	}
}

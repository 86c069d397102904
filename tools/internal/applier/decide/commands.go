package decide

import (
	"slices"

	"rules_k8s_stack/tools/internal/spec/graph"
)

// deleteCommand returns the command that deletes an owner.
func (c *ChangeSet) deleteCommand(o *Owner, flags ...string) string {
	line, id := c.Policy.Command, o.Record.CurrentID()
	switch {
	case c.isBesideRoot(o) && c.refusesOverrides():
		return line.ForRecord(id, "", "delete", flags...)
	case c.isBesideRoot(o):
	case c.refusesOverrides() && o.Node != nil && !c.FromRecords:
		return line.For("delete", append(flags, "--only="+o.Node.Name())...)
	// The target's environment may be bound to its own cluster. A personal one would take any
	// --namespace for the user's own, and delete the volumes in it.
	case c.refusesOverrides(), c.Root.IsPersonal(), o.Cluster.Server != c.ClusterOf(c.Root).Server:
		line = line.Standalone(o.Cluster.Flags)
	}
	return line.ForRecord(id, o.Namespace, "delete", flags...)
}

func (c *ChangeSet) isBesideRoot(o *Owner) bool {
	root, _ := c.keyOf(c.Root)
	return o.home() == root.home
}

// refusesOverrides reports whether the target has a protected environment, which no --namespace or --context may move.
func (c *ChangeSet) refusesOverrides() bool {
	return slices.ContainsFunc(c.Nodes, func(node *graph.Node) bool { return ProtectedID(node) != "" })
}

// cleanUpAdvice says how to delete later an object that is kept. A delete leaves only the record of the
// object's own unit, unless that has left the sources: then its group's stays too, and needs it.
// Where deleting that record would take more, or less, or no flag leads to it, the flag goes with the same command again.
func (c *ChangeSet) cleanUpAdvice(s *Step) string {
	o := s.Owners[0]
	recorded := o.entries[s.ID] != nil || (s.madeByStatefulSet && s.ID.Namespace == o.Namespace)
	reachable := c.isBesideRoot(o) || !c.refusesOverrides()
	if c.Policy.Verb != Delete || len(s.Owners) > 1 || o.Node == nil || !o.whole || !o.Exists() || !recorded || !reachable {
		return "--prune=all deletes it"
	}
	return "to delete it, run `" + c.deleteCommand(o, "--prune=all") + "`"
}

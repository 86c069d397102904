package decide

import (
	"slices"

	"rules_k8s_stack/tools/internal/spec/graph"
)

// deleteCommand returns the command that deletes an owner.
func (c *ChangeSet) deleteCommand(o *Owner, flags ...string) string {
	if !c.isBesideRoot(o) && c.refusesOverrides() && o.Node != nil && !c.FromRecords {
		return c.Policy.Command.For("delete", append(flags, "--only="+o.Node.Name())...)
	}
	return c.recordCommand(o, o.Record.CurrentID(), "delete", flags...)
}

// recordCommand returns the command that runs a verb on the record with an id, in the namespace of an owner.
func (c *ChangeSet) recordCommand(o *Owner, id, verb string, flags ...string) string {
	line := c.Policy.Command
	switch {
	case c.isBesideRoot(o) && c.refusesOverrides():
		return line.ForRecord(id, "", verb, flags...)
	case c.isBesideRoot(o):
	// The target's environment may be bound to its own cluster. A personal one would take any
	// --namespace for the user's own, and delete the volumes in it.
	case c.refusesOverrides(), c.Root.IsPersonal(), o.Cluster.Server != c.ClusterOf(c.Root).Server:
		line = line.Standalone(o.Cluster.Flags)
	}
	return line.ForRecord(id, o.Namespace, verb, flags...)
}

// UnholdCommands returns the commands that lift the holds that the run sets, and no others. They go by the records,
// since the sources may lack a restored unit. Those reach one namespace only, so it may take several commands.
func (c *ChangeSet) UnholdCommands() (commands []string) {
	var tops []*graph.Node
	held := map[*graph.Node][]*Owner{}
	for _, o := range where(c.Owners, func(o *Owner) bool { return o.SetsHold }) {
		top := c.topGroupOf(o)
		if held[top] = append(held[top], o); len(held[top]) == 1 {
			tops = append(tops, top)
		}
	}
	for _, top := range tops {
		var only []string
		for _, o := range where(held[top], func(o *Owner) bool { return o.Node != top }) {
			only = append(only, "--only="+o.Name())
		}
		commands = append(commands, c.recordCommand(held[top][0], top.CurrentID(), "unhold", only...))
	}
	return commands
}

// topGroupOf returns the highest group whose record will lead to an owner without leaving its namespace, or the owner's own node.
func (c *ChangeSet) topGroupOf(o *Owner) *graph.Node {
	top := o.Node
	for _, group := range c.Nodes { // Children come before their groups.
		if key, _ := c.keyOf(group); key.home != o.home() || !slices.Contains(group.Children(), top) {
			continue
		}
		record, _ := o.Records.Find(group.ID) // A damaged one leads nowhere.
		if c.Whole(group) || (record != nil && record.HasChild(o.refTo(ownerKey{o.home(), top.ID}))) {
			top = group
		}
	}
	return top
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

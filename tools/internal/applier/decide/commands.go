package decide

import "rules_k8s_stack/tools/internal/base/command"

// deleteCommand returns the command that deletes an owner by its record.
func (c *ChangeSet) deleteCommand(o *Owner, flags ...string) string {
	return c.lineTo(o).ForRecord(o.Record.CurrentID(), o.Namespace, "delete", flags...)
}

// lineTo returns the run's command line as it must be to reach an owner's record.
func (c *ChangeSet) lineTo(o *Owner) command.Line {
	line, sameCluster := c.Policy.Command, o.Cluster.Server == c.ClusterOf(c.Root).Server
	switch {
	// The target's environment may be bound to its own cluster. A personal one would take any
	// --namespace for the user's own, and delete the volumes in it.
	case !sameCluster && ProtectedID(o.Settings) == "", c.Root.IsPersonal() && o.Namespace != c.Root.Destination.Namespace:
		return line.Standalone(o.Cluster.Flags)
	case !sameCluster:
		return line.Without("kubeconfig", "context", "cluster", "user").With(o.Cluster.Flags...)
	default:
		return line
	}
}

// cleanUpAdvice says how to delete later an object that is kept. A delete leaves only the record of the
// object's own unit, unless that has left the sources: then its group's stays too, and needs it.
// Where deleting that record would take more, or less, the flag goes with the same command again.
func (c *ChangeSet) cleanUpAdvice(s *Step) string {
	o := s.Owners[0]
	recorded := o.entries[s.ID] != nil || (s.madeByStatefulSet && s.ID.Namespace == o.Namespace)
	if c.Policy.Verb != Delete || len(s.Owners) > 1 || o.Node == nil || !o.whole || !o.Exists() || !recorded {
		return "--prune=all deletes it"
	}
	return "to delete it, run `" + c.deleteCommand(o, "--prune=all") + "`"
}

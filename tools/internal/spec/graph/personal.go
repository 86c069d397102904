package graph

import "rules_k8s_stack/tools/internal/spec/plan"

// isAway takes the inputs of the node's destination.
func isAway(node *Node, inputs DestinationInputs) bool {
	if node.Environment == nil || node.Environment.Namespace == "" || inputs.Fixed.Namespace == "" {
		return false
	}
	inputs.Fixed.Namespace = ""
	// A target that is fixed may never have needed the variables of the environment's namespace.
	home, err := ResolveDestination(inputs)
	return err != nil || home.Namespace != node.Destination.Namespace
}

// IsFixedApart reports whether the node goes to a place of its own, which other environments may use too.
func (n *Node) IsFixedApart() bool { return n.Elsewhere || n.Away }

// IsPersonal reports whether the node's environment is, wherever the node goes.
func (n *Node) IsPersonal() bool { return n.Environment != nil && n.Environment.Personal }

// RefuseIfBorrowed returns an error if changing the node would take a personal run outside its namespace.
func (n *Node) RefuseIfBorrowed() error {
	if !n.IsPersonal() || !n.IsFixedApart() {
		return nil
	}
	environment := plan.ShortLabel(n.Environment.Label)
	if n.InOtherCluster {
		return n.Errorf("it sets another cluster, and the personal environment %s changes only your namespace; "+
			"to change the copy that others use, pass --include-pinned", environment)
	}
	return n.Errorf("it sets the namespace %q, and the personal environment %s changes only yours.\n"+
		"For a copy of your own, write this where the namespace is set:\n"+
		"  namespace = select({%q: \"\", \"//conditions:default\": %[1]q})\n"+
		"To change the copy that others use, pass --include-pinned",
		n.Destination.Namespace, environment, n.Environment.Label+".selected")
}

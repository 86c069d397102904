package preview

import (
	"slices"

	"rules_k8s_stack/tools/internal/applier/decide"
	"rules_k8s_stack/tools/internal/applier/event"
	"rules_k8s_stack/tools/internal/applier/load"
	"rules_k8s_stack/tools/internal/applier/observe"
	"rules_k8s_stack/tools/internal/spec/graph"
)

// Affected holds the stacks of a target that differ from an earlier build, or from the records. Neither list is nil.
type Affected struct {
	// Stacks holds those to deploy, dependencies first.
	Stacks []event.Affected
	// Removed holds those that the target no longer has, dependants first.
	Removed []event.Affected
	// Retired has the ids of those among them whose end the sources already ask for.
	Retired map[string]bool
}

func newAffected() Affected {
	return Affected{Stacks: []event.Affected{}, Removed: []event.Affected{}, Retired: map[string]bool{}}
}

// removes reports whether a stack of the target names another in `removed`.
func removes(t *load.Target, id, label string) bool {
	return slices.ContainsFunc(t.Nodes, func(node *graph.Node) bool { return node.Removes(id, label) })
}

// Restrict narrows a run to the set's stacks, and to the checks of the external ones
// that they need. t may be another load of the target that was compared.
func (s Affected) Restrict(t *load.Target) {
	written := map[*graph.Node]bool{}
	var chosen []*graph.Node
	for _, st := range stacksOf(t) {
		if slices.ContainsFunc(s.Stacks, st.is) {
			chosen = append(chosen, st.Node)
			for _, unit := range st.units() {
				written[unit] = true
			}
		}
	}
	needed := graph.Reach((*graph.Node).Children, chosen...)
	t.Restrict(func(unit *graph.Node) bool { return written[unit] || (needed[unit] && t.Mode(unit) == graph.Observe) })
}

// stack is what is listed and deployed as one: a k8s_stack, or a target that is run or
// depended on as if it were one.
type stack struct {
	*graph.Node
	// parts holds the node, and the units and groups in it that belong to no inner stack.
	parts []*graph.Node
}

// stacksOf returns the stacks of which the run writes something, dependencies first.
func stacksOf(t *load.Target) (stacks []stack) {
	standsAlone := map[*graph.Node]bool{t.Root: true}
	for _, node := range t.Nodes {
		for _, dep := range node.Deps {
			standsAlone[dep] = true
		}
	}
	for _, step := range t.Stages {
		if !step.Node.IsStack() && !standsAlone[step.Node] {
			continue
		}
		parts := partsOf(step.Node)
		if slices.ContainsFunc(parts, func(part *graph.Node) bool { return t.Mode(part) == graph.Write }) {
			stacks = append(stacks, stack{step.Node, parts})
		}
	}
	return stacks
}

func partsOf(node *graph.Node) []*graph.Node {
	parts := []*graph.Node{node}
	for i := 0; i < len(parts); i++ {
		for _, member := range parts[i].Members {
			if !member.IsStack() && !slices.Contains(parts, member) {
				parts = append(parts, member)
			}
		}
	}
	return parts
}

func (s stack) units() []*graph.Node {
	return slices.DeleteFunc(slices.Clone(s.parts), func(part *graph.Node) bool { return !part.IsUnit() })
}

func (s stack) because(cause event.Cause) event.Affected {
	return event.Affected{
		Label: s.Name(), ID: s.CurrentID(), Namespace: s.Destination.Namespace, Context: s.Destination.Context, Reason: cause,
	}
}

// is allows for a comparison that was made offline, without the kubeconfig's namespace.
func (s stack) is(listed event.Affected) bool {
	return listed.ID == s.CurrentID() && listed.Context == s.Destination.Context &&
		(listed.Namespace == "" || listed.Namespace == s.Destination.Namespace)
}

// SinceDeploy takes a change set of the verb Affected. Hand edits of live objects don't count.
func SinceDeploy(d *observe.Decision) Affected {
	set := newAffected()
	for _, st := range stacksOf(d.Target) {
		var owners []*decide.Owner
		for _, part := range st.parts {
			if owner := d.Owner(part); owner != nil {
				owners = append(owners, owner)
			}
		}
		if cause := decide.CauseOf(owners); cause != "" {
			set.Stacks = append(set.Stacks, st.because(cause))
		}
	}
	for _, owner := range d.Abandoned {
		id := owner.Record.CurrentID()
		set.Retired[id] = owner.IsGoing() || removes(d.Target, id, owner.Record.Label)
		set.Removed = append(set.Removed, event.Affected{
			Label: owner.Name(), ID: id, Namespace: owner.Namespace,
			Context: owner.Settings.Destination.Context, Reason: event.StackRemoved,
		})
	}
	return set
}

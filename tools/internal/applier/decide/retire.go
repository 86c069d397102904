package decide

import (
	"slices"

	"rules_k8s_stack/tools/internal/applier/state"
	"rules_k8s_stack/tools/internal/object/claim"
	"rules_k8s_stack/tools/internal/spec/graph"
	"rules_k8s_stack/tools/internal/spec/plan"
)

// A dependency is a thing of its own, a database perhaps, so dropping it from `deps` doesn't delete it.
// It is retired only if the sources say so: by `removed`, or by having it in another namespace.

// retirement says why an owner that the graph no longer has is pruned.
type retirement struct {
	// retiredWith is the owner whose end the sources ask for: this one, or the group that takes it along.
	retiredWith *Owner
	// moved is set if that is the old copy of a target, and not one that `removed` names.
	moved bool
}

// isRemoved reports whether a stack of the run has a record's target in `removed`.
func (d *decision) isRemoved(record *state.Record, settings *graph.Node) bool {
	return slices.ContainsFunc(d.removers, func(stack *graph.Node) bool {
		return stack.Environment == settings.Environment && stack.Removes(record.CurrentID(), record.Label)
	})
}

// successorOf returns the node that the graph has, in another namespace, in place of a recorded owner, or nil.
func (d *decision) successorOf(old *Owner) *graph.Node {
	if old.Settings.IsPersonal() && old.Namespace != d.Root.Destination.Namespace {
		return nil // A developer's copy replaces nobody else's.
	}
	for _, node := range d.Nodes {
		id := old.Record.CurrentID()
		if node.CurrentID() != id && !slices.Contains(node.FormerIDs(), id) {
			continue
		}
		if key, _ := d.keyOf(node); key.server == old.Cluster.Server && key.namespace != old.Namespace &&
			node.Environment == old.Settings.Environment && d.Mode(node) != graph.Observe && !d.variesByRun(node) {
			return node
		}
	}
	return nil
}

// variesByRun reports whether a stamp or --set chooses a node's namespace. The other copy may then be a colleague's.
func (d *decision) variesByRun(node *graph.Node) bool {
	varies := false
	for _, other := range d.Nodes {
		if other.Destination.Namespace == node.Destination.Namespace {
			plan.ExpandPlaceholders(other.Declared.Pins.Namespace, func(key string) (string, bool) {
				_, isSet := d.Overrides.Set[key]
				_, isStamp := d.Stamps[key]
				varies = varies || isSet || isStamp || (other.Environment != nil && plan.HasPlaceholders(other.Environment.Vars[key]))
				return "", true
			})
		}
	}
	return varies
}

// isReplacedBy reports whether a run that succeeds has seen all of a node ready, or deletes that too.
func (d *decision) isReplacedBy(successor *graph.Node) bool {
	if d.Policy.Verb == Delete {
		return d.byNode[successor] != nil && d.byNode[successor].IsGoing()
	}
	for node := range graph.Reach(graph.Own, successor) {
		if o := d.byNode[node]; d.Mode(node) != graph.Observe && (o == nil || !o.whole) {
			return false
		}
	}
	return d.Policy.Waits(!successor.IsBare()) && d.Policy.Verb != Hold
}

// awaitsSuccessor reports whether a dependency that has moved must stay, linked, for a later run to retire.
func (d *decision) awaitsSuccessor(child *Owner) bool {
	successor := d.successorOf(child)
	if successor == nil || !child.Exists() || d.StaysHome(child.Settings) || d.isReplacedBy(successor) {
		return false
	}
	d.warn("%s stays in namespace %q until an apply finds all of it ready in %q",
		child.Name(), child.Namespace, successor.Destination.Namespace)
	return true
}

// retirementOf returns the zero value unless the sources ask for the end of a child that nothing else needs.
func (d *decision) retirementOf(parent, child *Owner, wasMember bool) retirement {
	successor := d.successorOf(child)
	ownsItself := child.wasAppliedByItself() || d.hasAdopted(child, 0)
	switch {
	case d.isRemoved(child.Record, child.Settings):
		return retirement{retiredWith: child}
	case successor != nil && d.isReplacedBy(successor) &&
		// What merely follows a group into its new namespace may have been wanted in the old one for its own sake.
		(parent.Node != nil || !ownsItself || successor.IsAtItsOwnAddress()):
		return retirement{retiredWith: child, moved: true}
	case parent.retiredWith != nil && (wasMember || (!parent.moved && !ownsItself)):
		return parent.retirement
	default:
		return retirement{}
	}
}

// hasAdopted is tookOver for an owner that is known only from its record.
func (d *decision) hasAdopted(o *Owner, depth int) bool {
	return o.listsAdopted() || slices.ContainsFunc(o.Record.Members, func(ref state.Ref) bool {
		member, err := d.recorded(o, ref)
		return err != nil || depth == maxDepth || d.hasAdopted(member, depth+1)
	})
}

// retireFormerCopies drops the copies in the namespaces that an owner's `moved_from` names.
func (d *decision) retireFormerCopies(o *Owner) {
	for _, namespace := range o.Node.FormerNamespaces() {
		records, err := d.Records(o.Cluster, namespace)
		if err != nil {
			d.warn("%s has moved from namespace %q, where this run cannot delete it: %v", o.Name(), namespace, err)
			continue
		}
		record, _ := records.Named(o.Node.CurrentID(), o.Node.FormerIDs()) // One that has been renamed is another target's.
		if record == nil || o.Node.IsPersonal() {
			continue
		}
		if old, err := d.ownerAt(o.Cluster, namespace, record.ID, o.Node); err == nil && !d.inGraph[old.key()] && !d.awaitsSuccessor(old) {
			d.former = append(d.former, formerCopy{o, old})
			d.retireIfFree(o, old, retirement{retiredWith: old, moved: true})
		}
	}
}

// formerCopy is what `moved_from` has found of an owner in another namespace.
type formerCopy struct{ successor, old *Owner }

// retireIfFree drops an owner that its parent's record doesn't link, unless it is needed or held.
func (d *decision) retireIfFree(parent, child *Owner, why retirement) {
	if child.Held == nil && len(d.usersOf(child, parent)) == 0 && !slices.Contains(parent.dropped, child) {
		child.retirement = why
		d.drop(parent, child)
	}
}

// vouchesFor reports whether the sources, by retiring an owner, bear out that a removal of its is theirs to make.
func (o *Owner) vouchesFor(s *Step) bool {
	switch named := o.retiredWith; {
	case named == nil:
		return false
	case s.Ref.Namespace == o.Namespace:
		return o.home() == named.home() || slices.Contains(o.Record.UsedBy, o.refTo(named.key()))
	default:
		return o == named || slices.Contains(claim.Groups(s.Meta.Annotations), named.Claim().Mark())
	}
}

// pruningOf returns the policy for an owner's leftovers. A stack that has only `deps` looks empty, and retires them all the same.
func (p Policy) pruningOf(o *Owner) Policy {
	if o.retiredWith != nil && !o.moved {
		return p.Retiring()
	}
	p.AllowEmpty = p.AllowEmpty || o.moved
	return p
}

// Retiring returns the policy for what `removed` names: that is no mistake, and says more than `prune = False`.
func (p Policy) Retiring() Policy {
	if p.AllowEmpty = true; p.Prune == PruneAsDeclared {
		p.Prune = PruneMost
	}
	return p
}

package decide

import (
	"errors"
	"slices"

	"rules_k8s_stack/tools/internal/applier/state"
	"rules_k8s_stack/tools/internal/spec/graph"
)

// links are what ties an owner to others.
type links struct {
	// members, deps and usedBy are those that the graph has.
	members, deps, usedBy []state.Ref
	// dropped holds the recorded children that go with this run, and unlinked those that only lose their link.
	dropped, unlinked []*Owner
	// unreachable holds the recorded children that the run cannot deal with, and so keeps.
	unreachable []state.Ref
	// strays holds the former dependencies that are still deployed, and unseenStrays those whose records cannot be read.
	strays       []*Owner
	unseenStrays []state.Ref
	// standsAlone is set for a stray that is the target of an apply, and so is wanted for its own sake.
	standsAlone bool
	// indirect is what an apply makes of the record's field of that name.
	indirect bool
	// wasDependency is set for the target of an apply whose record would still let it go as a dependency.
	wasDependency bool
}

// findDropped looks at the recorded children that their groups no longer have.
func (d *decision) findDropped() {
	leftOut := map[ownerKey]bool{}
	for _, node := range d.Nodes {
		key, _ := d.keyOf(node)
		leftOut[key] = d.leavesOut(node)
	}
	halfLinked := d.halfLinked()
	d.removers = where(d.Nodes, func(node *graph.Node) bool { return len(node.Declared.Removed) > 0 && d.Whole(node) })
	// Dropped groups are appended, and so visited in their turn.
	for i := 0; i < len(d.Owners); i++ {
		parent := d.Owners[i]
		if !parent.whole || parent.stays() {
			continue
		}
		linked := parent.Record.Children()
		recorded := state.Link(slices.Clone(linked), halfLinked[parent.key()]...)
		for _, ref := range state.Unlink(recorded, slices.Concat(parent.members, parent.deps)...) {
			keep := func() { parent.unreachable = append(parent.unreachable, ref) }
			if d.inGraph[ownerKey{home{namespace: ref.Namespace}, ref.ID}] {
				keep() // It is in a cluster that this run leaves alone.
				continue
			}
			child, err := d.recorded(parent, ref)
			if err != nil {
				d.warn("%s no longer has %s, which this run cannot prune: %v", parent.Name(), ref.ID, err)
				keep()
				continue
			}
			switch wasMember := slices.Contains(parent.Record.Members, ref) || (!slices.Contains(linked, ref) && child.neverDeployed()); {
			case wasMember && leftOut[child.key()] && child.Exists() && len(d.usersOf(child, parent)) == 0:
				keep() // It has moved to a group that the run leaves out. Until that has it, nothing else could prune it.
			case !d.inGraph[child.key()] && !wasMember && child.belongsTo(parent) && d.awaitsSuccessor(child):
				keep()
			case d.inGraph[child.key()] || !d.goesWith(parent, child, wasMember):
				parent.unlinked = append(parent.unlinked, child)
			case child.Held != nil:
				d.warn("%s no longer has %s, which is not pruned: it is %s", parent.Name(), child.Name(), child.Held)
				d.withholdPruning(child)
				keep()
			default:
				d.drop(parent, child)
			}
		}
		if parent.Node != nil && !d.FromRecords {
			d.revisitStrays(parent)
			d.retireFormerCopies(parent)
		}
	}
	d.warnOfStrays()
}

// leavesOut reports whether the selection skips a node that a whole run would cover.
func (d *decision) leavesOut(node *graph.Node) bool {
	return d.Mode(node) == graph.Ignore && !graph.IsExternal(node)
}

func (d *decision) drop(parent, child *Owner) {
	if parent.dropped = append(parent.dropped, child); !child.leaving {
		child.leaving, child.whole = true, true
		d.register(child)
	}
}

// halfLinked returns, for each group, the neighbours that name it as a user. A run
// that was killed between two Secrets leaves some that the group doesn't name in turn.
func (d *decision) halfLinked() map[ownerKey][]state.Ref {
	children := map[ownerKey][]state.Ref{}
	for _, o := range firstOfEachHome(d.Owners) {
		for _, child := range o.Records.All {
			for _, ref := range child.UsedBy {
				if key := o.follow(ref); ref.Server == "" && ref.Namespace == o.Namespace {
					children[key] = append(children[key], state.Ref{ID: child.ID, Namespace: ref.Namespace})
				}
			}
		}
	}
	return children
}

func firstOfEachHome(owners []*Owner) []*Owner {
	seen := map[home]bool{}
	return where(owners, func(o *Owner) (first bool) {
		first, seen[o.home()] = !seen[o.home()], true
		return first
	})
}

// neverDeployed reports whether a record has nothing but an intent.
func (o *Owner) neverDeployed() bool {
	return o.Record.Completed == "" && o.Record.Revision == 0 && len(o.Record.Members) == 0 &&
		!slices.ContainsFunc(o.Record.Objects, func(entry state.Entry) bool { return entry.UID != "" })
}

// goesWith decides whether a child that a group has let go of is pruned.
func (d *decision) goesWith(parent, child *Owner, wasMember bool) bool {
	switch {
	case !child.belongsTo(parent):
	case len(d.usersOf(child, parent)) > 0:
		if d.isRemoved(child.Record, parent.Settings) {
			d.strand(parent, child) // It goes once nothing needs it.
		}
	case d.StaysHome(parent.Settings) && child.home() != parent.home():
		d.warn("%s no longer has %s, which is borrowed and stays deployed", parent.Name(), child.Name())
	default:
		if child.retiredWith == nil {
			child.retirement = d.retirementOf(parent, child, wasMember)
		}
		if child.retiredWith != nil || wasMember || d.isSuperseded(child, 0) {
			return true
		}
		d.strand(parent, child)
	}
	return false
}

// belongsTo needs both records to agree, since whoever wrote the group's may have no rights over this one.
// In one namespace they have, and a rollback links only forwards to a unit that it need not restore.
func (o *Owner) belongsTo(group *Owner) bool {
	ref := o.refTo(group.key())
	return slices.Contains(o.Record.UsedBy, ref) || slices.Contains(o.Record.DroppedBy, ref) ||
		(o.home() == group.home() && o.Record.Indirect)
}

// maxDepth bounds a walk down the records, since those from different times can form a cycle.
const maxDepth = 20

// isSuperseded reports whether the graph declares all that an owner lists, as it
// does once the owner has been renamed.
func (d *decision) isSuperseded(o *Owner, depth int) bool {
	undeclared := func(entry state.Entry) bool {
		return entry.State != state.Hook && !d.Declares(o.Cluster, entry.ID)
	}
	return o.Node != nil || (!slices.ContainsFunc(o.Record.Objects, undeclared) &&
		!slices.ContainsFunc(o.Record.Members, func(ref state.Ref) bool {
			member, err := d.recorded(o, ref)
			return err != nil || depth == maxDepth || !d.isSuperseded(member, depth+1)
		}))
}

// recorded returns the owner that a record points to.
func (d *decision) recorded(from *Owner, ref state.Ref) (*Owner, error) {
	key := from.follow(ref)
	if o := d.owners[key]; o != nil {
		return o, nil
	}
	cluster := d.ClusterAt(key.server)
	if cluster == nil {
		return nil, errors.New("it is in the cluster at " + key.server)
	}
	return d.ownerAt(cluster, key.namespace, key.id, from.Settings)
}

// user is an applied group that has an owner as a member or a dependency.
type user struct {
	name string
	// Owner is nil for one that cannot be seen, and so must be assumed to be there.
	*Owner
}

// usersOf returns the groups, other than except, that will still use an owner after this run.
func (d *decision) usersOf(child, except *Owner) (users []user) {
	// A shallow run links only forwards, so the neighbours are asked as well.
	candidates, self := slices.Clone(child.Record.UsedBy), child.refTo(child.key())
	for _, neighbour := range child.Records.All {
		if neighbour.HasChild(self) {
			candidates = state.Link(candidates, state.Ref{ID: neighbour.ID, Namespace: child.Namespace})
		}
	}
	for _, ref := range candidates {
		if group, err := d.recorded(child, ref); err != nil || (group != except && group.willUse(child)) {
			name := ref.ID
			if group != nil {
				name = group.Record.CurrentID()
			}
			if ref.Namespace != child.Namespace {
				name += " (namespace " + ref.Namespace + ")"
			}
			users = append(users, user{name, group})
		}
	}
	return users
}

func (o *Owner) willUse(child *Owner) bool {
	ref := o.refTo(child.key())
	declared := slices.Contains(o.members, ref) || slices.Contains(o.deps, ref)
	return o.Record.HasChild(ref) && !o.IsGoing() && (declared || !o.whole || o.stays())
}

// wasAppliedByItself is also true of a record that doesn't say.
func (o *Owner) wasAppliedByItself() bool { return o.Exists() && !o.Record.Indirect }

func (o *Owner) dependedOn(child *Owner) bool {
	return slices.Contains(o.Record.Deps, o.refTo(child.key()))
}

// markIndirect decides which records will say that they came in only with another target.
func (d *decision) markIndirect() {
	renamed := map[*graph.Node]bool{}
	for _, parent := range d.Owners {
		// A new name or namespace must not cost a dependency its standing.
		if parent.Node != nil && slices.ContainsFunc(parent.dropped, func(old *Owner) bool {
			return old.wasAppliedByItself() && parent.dependedOn(old) && (old.retiredWith == nil || old.moved)
		}) {
			for _, node := range parent.Node.Deps {
				renamed[node] = true
			}
		}
	}
	root := d.byNode[d.Root]
	if d.Restore != nil && d.Restore.Back != nil {
		root = nil // Rolling a part back doesn't make it wanted for its own sake.
	}
	for _, o := range d.Owners {
		o.indirect = o != root && !o.wasAppliedByItself() && (o.Exists() || !renamed[o.Node])
	}
	if root != nil {
		root.standsAlone = len(root.Record.DroppedBy) > 0
	}
	if root != nil && root.Record.Indirect {
		// No delete takes a mere member of what was applied by itself for a dependency, so
		// applying that unchanged need not write its record.
		users := d.usersOf(root, nil)
		root.wasDependency = len(users) == 0 ||
			slices.ContainsFunc(users, func(group user) bool {
				return group.Owner == nil || group.Record.Indirect || group.dependedOn(root)
			})
	}
}

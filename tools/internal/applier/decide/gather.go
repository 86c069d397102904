package decide

import (
	"cmp"
	"slices"
	"strings"

	"rules_k8s_stack/tools/internal/applier/state"
	"rules_k8s_stack/tools/internal/object/manifest"
	"rules_k8s_stack/tools/internal/spec/graph"
)

// recordedNodes returns the nodes that are written and, after a partial run, the
// groups that must know of them to prune them later.
func (d *decision) recordedNodes() []*graph.Node {
	recorded := map[*graph.Node]bool{}
	return where(d.Nodes, func(node *graph.Node) bool {
		recorded[node] = d.Whole(node) || (d.Mode(node) == graph.Write && len(d.Objects[node]) > 0) ||
			(d.ClusterOf(node) != nil && slices.ContainsFunc(node.Members, func(member *graph.Node) bool { return recorded[member] }))
		return recorded[node]
	})
}

// readRecords gives each of those nodes its owner.
func (d *decision) readRecords() {
	for _, node := range d.recordedNodes() {
		owner, err := d.ownerAt(d.ClusterOf(node), node.Destination.Namespace, node.ID, node)
		if err != nil {
			d.Fail(d.Root.Errorf("%w", err))
			continue
		}
		if names := owner.Records.FromCopies; len(names) > 0 {
			d.warn("the records in the Secret %s are damaged, so their backup copy is used; the next run that changes one repairs it",
				strings.Join(names, " and "))
		}
		d.addOwner(owner, node)
	}
}

// ownerAt returns the owner with an id, whose record may be empty.
func (d *decision) ownerAt(cluster *state.Cluster, namespace, id string, settings *graph.Node) (*Owner, error) {
	if owner := d.owners[ownerKey{home{cluster.Server, namespace}, id}]; owner != nil {
		return owner, nil
	}
	records, err := d.Records(cluster, namespace)
	record, damage := records.Find(id)
	if err := cmp.Or(err, damage); err != nil {
		return nil, err
	}
	o := &Owner{
		ID: id, Cluster: cluster, Namespace: namespace, Settings: settings,
		Record: cmp.Or(record, &state.Record{ID: id}), Records: records,
	}
	o.entries = make(map[manifest.ID]*state.Entry, len(o.Record.Objects))
	if d.Policy.Honours(o.Record.Hold, d.Now) {
		o.Held = o.Record.Hold
	}
	for i, entry := range o.Record.Objects {
		o.entries[entry.ID] = &o.Record.Objects[i]
	}
	return o, nil
}

// addOwner allows for one target that is reached under two environments, and has one destination.
func (d *decision) addOwner(o *Owner, node *graph.Node) {
	if d.byNode[node] = o; o.Node == nil {
		o.Node, o.whole = node, d.Whole(node) && (!isUnrendered(node) || d.Policy.Verb == Delete)
		d.register(o)
	}
}

func (d *decision) register(o *Owner) { d.owners[o.key()], d.Owners = o, append(d.Owners, o) }

// addRoot gives a run that covers only dependencies its target's record, which keeps
// the revisions. A target that has none yet, or none that this user can read, goes without.
func (d *decision) addRoot() {
	if d.byNode[d.Root] == nil && len(d.Owners) > 0 {
		if root, err := d.ownerAt(d.ClusterOf(d.Root), d.Root.Destination.Namespace, d.Root.ID, d.Root); err == nil && root.Exists() {
			d.addOwner(root, d.Root)
		}
	}
}

// keyOf works for nodes that get no record in this run too, as far as their cluster is known.
func (c *ChangeSet) keyOf(node *graph.Node) (key ownerKey, known bool) {
	key = ownerKey{home{namespace: node.Destination.Namespace}, node.ID}
	if cluster := c.ClusterOf(node); cluster != nil {
		key.server, known = cluster.Server, true
	}
	return key, known
}

// gatherSteps gives each selected object one step, however many units declare it.
func (d *decision) gatherSteps() {
	for _, unit := range d.Units() {
		for _, object := range d.objectsOf(unit) {
			s := d.declared[object.Key()]
			if s == nil || manifest.TakeTurns(s.Manifest, object.Manifest) {
				s = &Step{Object: object, Action: Wait, Reason: whyObserved(unit), Refusal: object.Invalid}
				if d.declared[object.Key()] == nil {
					d.declared[object.Key()] = s
				}
				if !object.IsHook {
					d.Steps = append(d.Steps, s)
				}
			}
			if d.Mode(unit) == graph.Write && s.Action == Wait {
				s.Object, s.Action, s.Reason = object, Keep, ""
				if object.IsHook {
					s.Action, s.Deletes = Run, deletionOf(object.Manifest)
				}
			}
			d.byObject[object], d.unitSteps[unit] = s, append(d.unitSteps[unit], s)
		}
	}
}

func whyObserved(node *graph.Node) string {
	if node.Borrows() && !graph.IsExternal(node) {
		return "it is borrowed from " + lendersOf(node) + ", unless you have your own"
	}
	if node.Elsewhere && node.IsPersonal() && !graph.IsExternal(node) {
		return "it is borrowed; --include-pinned writes it"
	}
	return "it is external"
}

// gatherOwners gives each owner its steps, and the links that the graph has.
func (d *decision) gatherOwners() {
	for _, o := range d.Owners {
		var hashes []string
		for _, s := range d.unitSteps[o.Node] {
			if hashes, s.Owners = append(hashes, s.Hash), append(s.Owners, o); s.IsHook {
				o.hooks = append(o.hooks, s)
			} else {
				o.Steps = append(o.Steps, s)
			}
			if !s.deployed() && o.lists(s) {
				s.Recorded = o.entries[s.ID]
			}
		}
		slices.Sort(hashes)
		o.digest, o.members, o.deps = manifest.Hash(hashes), d.link(o, o.Node.Members), d.link(o, o.Node.Deps)
	}
}

func (d *decision) link(parent *Owner, children []*graph.Node) (refs []state.Ref) {
	for _, node := range children {
		child := d.byNode[node]
		if child != nil {
			child.usedBy = state.Link(child.usedBy, child.refTo(parent.key()))
		}
		if key, known := d.keyOf(node); known && (child != nil || (parent.whole && !d.DoesWithout(node))) {
			refs = state.Link(refs, parent.refTo(key))
		}
	}
	return refs
}

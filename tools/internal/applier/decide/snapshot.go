package decide

import (
	"cmp"
	"maps"
	"slices"

	"rules_k8s_stack/tools/internal/applier/state"
	"rules_k8s_stack/tools/internal/object/hook"
	"rules_k8s_stack/tools/internal/object/manifest"
	"rules_k8s_stack/tools/internal/spec/configref"
	"rules_k8s_stack/tools/internal/spec/graph"
)

// SnapshotHomes returns an owner for each namespace that keeps a part of the run's revision.
func (c *ChangeSet) SnapshotHomes() []*Owner {
	return firstOfEachHome(where(c.Owners, (*Owner).isInSnapshot))
}

func (o *Owner) isInSnapshot() bool { return !o.isAliases() && (o.Node != nil || o.remains(isSpared)) }

// Snapshot returns what the target will consist of in an owner's namespace once the run has
// succeeded. What the run leaves alone is carried over from lastGood, which is called only if there is any.
func (c *ChangeSet) Snapshot(beside *Owner, lastGood func() []state.Node) []state.Node {
	coversAll := !slices.ContainsFunc(c.Nodes, func(node *graph.Node) bool {
		return node.Destination.Namespace == beside.Namespace && (c.byNode[node] == nil || !c.byNode[node].whole)
	})
	carried, nodes := map[string]state.Node{}, map[string]state.Node{}
	if !coversAll || slices.ContainsFunc(c.Owners, func(o *Owner) bool { return len(o.spared(state.Node{})) > 0 }) {
		for _, node := range lastGood() {
			carried[node.ID] = node
		}
	}
	if !coversAll {
		maps.Copy(nodes, carried)
	}
	for _, o := range where(c.Owners, func(o *Owner) bool { return o.home() == beside.home() && o.isInSnapshot() }) {
		if node, known := carried[o.ID]; o.Node != nil {
			nodes[o.ID] = c.nodeOf(o, node)
		} else if known { // It has left the sources, and stays deployed at least in part.
			node.Objects, node.Spared, node.Members, node.Deps = nil, o.spared(node), c.remainingMembers(o), nil
			nodes[o.ID] = node
		}
	}
	return slices.SortedFunc(maps.Values(nodes), func(a, b state.Node) int { return cmp.Compare(a.ID, b.ID) })
}

// nodeOf takes the owner as it was in the last good revision, which may be empty.
func (c *ChangeSet) nodeOf(o *Owner, before state.Node) state.Node {
	from, node := o.Node, before
	if o.whole || before.ID == "" {
		node = state.NewNode(from)
		node.Partial = !o.whole || c.isExported(from)
	}
	node.Members, node.Deps = c.linked(o, node.Members, from.Members), c.linked(o, node.Deps, from.Deps)
	if o.whole {
		node.Spared, node.Members = o.spared(before), state.Link(node.Members, c.remainingMembers(o)...)
		node.Empty = len(from.Objects)+len(node.Spared)+len(node.Members) == 0
	}
	if !from.IsUnit() || o.Held != nil {
		return node
	}

	node.Release, node.Generated, node.Sensitive = from.Rendered.Release, from.Rendered.Generated, from.Rendered.Sensitive
	node.Chart = state.Chart{Revision: from.Rendered.Revision, Inputs: from.Rendered.Inputs}
	if node.Config = c.ConfigUses[from]; len(node.Spared) > 0 {
		// What is masked in a spared manifest stays so.
		node.Sensitive = state.Union(node.Sensitive, before.Sensitive)
	}
	rewritten := map[manifest.ID]bool{}
	written := where(from.Objects, func(object manifest.Object) bool {
		s := c.find(o.Cluster, object.ID())
		// An object that each `create` makes anew cannot be restored.
		restorable := c.Selects(from, object) && (s == nil || s.Action != Skip || s.hasRun || s.exempt) && (object.Name() != "" || hook.Is(object))
		rewritten[object.ID()] = rewritten[object.ID()] || restorable
		return restorable
	})
	node.Objects = append(where(node.Objects, func(object manifest.Object) bool { return !rewritten[object.ID()] }), written...)
	return node
}

// linked adds a group's children to refs, as far as the run answers for them.
func (c *ChangeSet) linked(group *Owner, refs []state.Ref, children []*graph.Node) []state.Ref {
	for _, child := range where(children, func(child *graph.Node) bool { return (group.whole && !c.isPutOff(child)) || c.byNode[child] != nil }) {
		ref := state.Ref{ID: child.ID, Namespace: child.Destination.Namespace}
		if key, known := c.keyOf(child); known {
			ref = c.byNode[c.Root].refTo(key)
		} else if child.Cluster() != c.Root.Cluster() { // The run leaves that cluster alone.
			recorded := where(group.Record.Children(), func(other state.Ref) bool {
				return other.ID == ref.ID && other.Namespace == ref.Namespace && other.Server != ""
			})
			ref.Server = append(recorded, state.Ref{Server: "unknown"})[0].Server
		}
		refs = state.Link(refs, ref)
	}
	return refs
}

// spared returns what the run leaves of an owner's undeclared objects, with their manifests from before.
func (o *Owner) spared(before state.Node) (spared []state.Spared) {
	for _, s := range where(o.Removals, isSpared) {
		// The old versions of a hashed ConfigMap come and go with the ReplicaSets that use them, whatever the revision.
		if len(o.Steps) == 0 || s.Meta == nil || !configref.IsHashed(s.ID, s.Meta.Annotations) {
			spared = append(spared, state.Spared{
				ID: s.ID, Hash: cmp.Or(o.entries[s.ID], &state.Entry{}).Hash, Object: before.ManifestOf(s.ID),
			})
		}
	}
	return spared
}

// remainingMembers returns those that a group no longer declares, and that stay deployed.
func (c *ChangeSet) remainingMembers(group *Owner) (refs []state.Ref) {
	children := slices.Clone(group.unreachable)
	for _, child := range where(group.dropped, (*Owner).isInSnapshot) {
		if ref := group.refTo(child.key()); child.retiredWith != child || slices.Contains(group.Record.Members, ref) {
			children = append(children, ref)
		}
	}
	for _, ref := range state.Unlink(children, group.Record.Deps...) {
		refs = state.Link(refs, c.byNode[c.Root].refTo(group.follow(ref)))
	}
	return refs
}

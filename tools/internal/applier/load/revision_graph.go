package load

import (
	"context"
	"slices"
	"time"

	"rules_k8s_stack/tools/internal/applier/state"
	"rules_k8s_stack/tools/internal/object/manifest"
	"rules_k8s_stack/tools/internal/spec/graph"
	"rules_k8s_stack/tools/internal/spec/plan"
)

// Graph implements Source.
func (r *Revision) Graph(_ context.Context, options Options, _ graph.Options) (*graph.Graph, error) {
	a := assembler{
		Revision: r, byRef: map[state.Ref]*graph.Node{}, open: map[state.Ref]bool{}, environments: map[string]*plan.Environment{},
	}
	a.node(r.self())
	r.warnOfUnreached(options)
	for _, node := range slices.Backward(a.ordered) {
		own := r.nodes[node]
		if own == nil {
			continue
		}
		own.restored = (own.restored || own.changed) && r.canRestore(node, options)
		if !own.restored && own.record == nil && len(own.Objects) > 0 {
			options.Reporter.Warn("%s includes %s, which has since been deleted and is not restored; `apply` deploys it again",
				r.Name(), node.Name())
		}
		// What an undone revision dropped from a group has no record left to say so.
		for _, child := range node.Children() {
			if below := r.nodes[child]; own.restored && below != nil && below.record == nil {
				below.restored = true
			}
		}
	}
	return graph.Assemble(a.ordered)
}

// canRestore says why not, if a node that an undone run changed is left as it is.
func (r *Revision) canRestore(node *graph.Node, options Options) bool {
	switch own := r.nodes[node]; {
	case own.superseding != nil && len(options.Selection.Only) == 0 && r.isInPlace(own):
	case own.superseding != nil && len(options.Selection.Only) == 0:
		own.left, own.forceable = true, !own.isNew && !own.Partial
		options.Reporter.Warn("%s is not rolled back, since %s (%s, %s) changed it later; to roll it back too, pass --only=%s",
			node.Name(), own.part.Records.NameOf(own.superseding.Run, own.part.Shelf.Namespace), own.superseding.Who,
			own.superseding.At.UTC().Format(time.RFC3339), node.Name())
	case own.isNew && node.IsUnit():
		own.left = true
		options.Reporter.Warn("%s is not rolled back, since it has no earlier version", node.Name())
	case own.Partial && !own.isNew && own.lost == "":
		own.left = true
		options.Reporter.Warn("%s has only some of the manifests of %s, so that unit is not rolled back", r.Name(), node.Name())
	default:
		return !own.isNew
	}
	return false
}

// warnOfUnreached names the target's own members that going back to another target's run cannot see.
func (r *Revision) warnOfUnreached(options Options) {
	for _, ref := range r.unreached {
		for _, group := range r.stored {
			if r.back != nil && r.own[group.ID] && slices.Contains(group.Members, ref) {
				options.Reporter.Warn("%s is not rolled back, since its record is in another namespace or cluster; "+
					"roll it back with --id %s -n %s", ref.ID, ref.ID, ref.Namespace)
			}
		}
	}
}

// Restores reports whether an undone revision changed a node. It serves as a Selection's Keep.
func (r *Revision) Restores(node *graph.Node) bool {
	return r.nodes[node] != nil && r.nodes[node].restored
}

// RestoresAny reports whether any node is restored.
func (r *Revision) RestoresAny() bool {
	for _, own := range r.nodes {
		if own.restored {
			return true
		}
	}
	return false
}

// Locate implements Source.
func (r *Revision) Locate(file plan.File) string { return r.locate(file) }

// Render implements Source.
func (r *Revision) Render(_ context.Context, units []*graph.Node, _ bool) error {
	for _, unit := range units {
		unit.Rendered = &plan.Rendered{Incomplete: "it is not rolled back"}
		if own := r.nodes[unit]; r.Restores(unit) {
			objects := r.objectsOf(own)
			own.values = r.keepCurrent(own, objects)
			unit.Rendered, unit.Request.Generated = own.Rendered(), own.Generated
			unit.Rendered.Objects, unit.Rendered.Incomplete = objects, own.lost
			if own.renamesSecret {
				unit.Rendered.Warnings = []string{"its Secret had another name in that revision, so the restored workloads get the earlier values; " +
					"if those have leaked, apply the current ones again"}
			}
		}
	}
	return nil
}

type assembler struct {
	*Revision
	byRef        map[state.Ref]*graph.Node
	open         map[state.Ref]bool
	environments map[string]*plan.Environment
	// ordered lists children before their groups.
	ordered []*graph.Node
}

func (a *assembler) node(ref state.Ref) *graph.Node {
	if known := a.byRef[ref]; known != nil {
		return known
	}
	node := a.placeholder(ref)
	if own := a.stored[ref]; own != nil {
		a.nodes[node], a.open[ref] = own, true
		if own.record != nil {
			node.Alias = own.record.CurrentID()
		}
		node.Declared, node.Destination.Destination = own.Declared, own.part.Destination
		node.Elsewhere, node.Away = own.Elsewhere, own.Away
		if own.Environment != nil {
			if a.environments[own.Environment.Label] == nil {
				a.environments[own.Environment.Label] = own.Environment.Plan()
			}
			node.Environment = a.environments[own.Environment.Label]
		}
		node.Deps, node.Members = a.children(own.Deps), a.children(own.Members)
		a.open[ref] = false
	}
	a.byRef[ref], a.ordered = node, append(a.ordered, node)
	return node
}

// placeholder keeps the link to a child that no revision wrote, such as an external one.
func (a *assembler) placeholder(ref state.Ref) *graph.Node {
	node := &graph.Node{ID: ref.ID, Declared: plan.Node{Label: ref.ID, Kind: plan.Unit}, InOtherCluster: ref.Server != ""}
	node.Destination.Destination = a.home
	if node.Destination.Namespace = ref.Namespace; node.InOtherCluster {
		node.Destination.Cluster = ref.Server // It only tells the clusters apart: nothing connects to it.
	}
	return node
}

func (a *assembler) children(refs []state.Ref) (nodes []*graph.Node) {
	for _, ref := range refs {
		// Groups that were carried over from different revisions can form a cycle.
		if !a.open[ref] {
			nodes = append(nodes, a.node(ref))
		}
	}
	return nodes
}

// objectsOf returns what a unit declared, and what it had spared and later runs have changed or pruned.
func (r *Revision) objectsOf(unit *stored) []manifest.Object {
	objects := slices.Clone(unit.Objects)
	for _, spared := range unit.Spared {
		if spared.Object != nil && !unit.stillHas(spared) && !r.declares(spared.ID) {
			objects = append(objects, *spared.Object)
		}
	}
	return objects
}

func (s *stored) stillHas(spared state.Spared) bool {
	return s.record != nil && slices.ContainsFunc(s.record.Objects, func(entry state.Entry) bool {
		return entry.ID == spared.ID && entry.Hash == spared.Hash
	})
}

func (r *Revision) declares(id manifest.ID) bool {
	for _, node := range r.stored {
		if slices.ContainsFunc(node.Objects, func(object manifest.Object) bool { return object.ID() == id }) {
			return true
		}
	}
	return false
}

// isBlank reports whether the snapshot lists nothing of a node, and doesn't say that nothing was live.
func (r *Revision) isBlank(node *graph.Node) bool {
	own := r.nodes[node]
	return own != nil && !own.Empty && len(own.Objects)+len(own.Spared) == 0 &&
		!slices.ContainsFunc(node.Members, func(member *graph.Node) bool { return !r.isBlank(member) })
}

// restore returns what a decision must know of the revision.
func (r *Revision) restore() *state.Restore {
	restore := &state.Restore{
		To: r.To, From: r.From(), Back: r.back, Repeats: r.repeatsWhatIsDeployed(), Undoes: r.undoesRollback(),
		Nodes: map[*graph.Node]bool{}, Blank: map[*graph.Node]bool{}, Spared: map[manifest.ID]bool{},
		Seen: map[*graph.Node]state.Run{}, Values: map[*graph.Node]map[manifest.ID]state.Values{},
	}
	for node, own := range r.nodes {
		restore.Nodes[node], restore.Blank[node], restore.Values[node] = r.Restores(node), r.isBlank(node), own.values
		if own.record != nil && len(own.record.ChangedBy) > 0 {
			restore.Seen[node] = own.record.ChangedBy[len(own.record.ChangedBy)-1]
		}
	}
	for _, node := range r.stored {
		for _, spared := range node.Spared {
			restore.Spared[spared.ID] = true
		}
		for _, object := range node.Objects {
			// A partial run may have moved it to another unit, with no change to this one's record.
			restore.Spared[object.ID()] = restore.Spared[object.ID()] || !node.restored
		}
	}
	return restore
}

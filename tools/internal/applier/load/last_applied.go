package load

import (
	"cmp"
	"context"
	"slices"

	"rules_k8s_stack/tools/internal/applier/state"
	"rules_k8s_stack/tools/internal/applier/store"
	"rules_k8s_stack/tools/internal/spec/graph"
	"rules_k8s_stack/tools/internal/spec/plan"
)

// LastApplied is a Source that needs only the cluster: the recorded graph below an id, with each
// unit's manifests as they were last applied successfully, through whichever target.
// Like Recorded, it stays in one namespace's records. A unit whose manifests were not kept renders as empty.
type LastApplied struct {
	// Elsewhere holds the members and dependencies that are recorded in other namespaces, and are not in the graph.
	Elsewhere []state.Ref

	home     Home
	root     *state.Record
	records  *store.Store
	versions map[string]*state.Node
}

// LastApplied reads what is deployed below an id.
func (h Home) LastApplied(ctx context.Context, id string) (*LastApplied, error) {
	records, root, err := h.Record(ctx, id)
	if err != nil {
		return nil, err
	}
	return h.lastApplied(ctx, records, root)
}

func (h Home) lastApplied(ctx context.Context, records *store.Store, root *state.Record) (*LastApplied, error) {
	l := &LastApplied{home: h, root: root, records: records, versions: map[string]*state.Node{}}
	shelf := h.shelf(ctx, records.Records())
	for _, node := range recordedNodes(records, root.ID) {
		record := records.Get(node.ID)
		l.versions[node.ID] = shelf.lastApplied(record)
		for _, ref := range slices.Concat(record.Members, record.Deps) {
			if ref.Server != "" || ref.Namespace != h.Namespace {
				l.Elsewhere = state.Link(l.Elsewhere, ref)
			}
		}
	}
	return l, ctx.Err()
}

// Graph implements Source.
func (l *LastApplied) Graph(context.Context, Options, graph.Options) (*graph.Graph, error) {
	var ordered []*graph.Node
	byID, environments := map[string]*graph.Node{}, map[string]*plan.Environment{}
	find := func(ids []string) (nodes []*graph.Node) {
		for _, id := range ids {
			nodes = append(nodes, byID[id])
		}
		return nodes
	}
	for _, recorded := range recordedNodes(l.records, l.root.ID) {
		record := l.records.Get(recorded.ID)
		node := &graph.Node{ID: record.ID, Alias: record.CurrentID(), Members: find(recorded.Members), Deps: find(recorded.Deps)}
		node.Declared, node.Destination.Destination = recorded, l.home.Destination()
		if own := l.versions[record.ID]; own != nil {
			node.Declared, node.Elsewhere, node.Away = own.Declared, own.Elsewhere, own.Away
			if e := own.Environment; e != nil {
				environments[e.Label] = cmp.Or(environments[e.Label], e.Plan())
				node.Environment = environments[e.Label]
			}
		}
		node.Declared.Label, node.Declared.Members, node.Declared.Deps = cmp.Or(record.Label, record.CurrentID()), nil, nil
		byID[record.ID], ordered = node, append(ordered, node)
	}
	return graph.Assemble(ordered)
}

// Locate implements Source.
func (l *LastApplied) Locate(file plan.File) string { return l.home.Locate(file) }

// Render implements Source.
func (l *LastApplied) Render(_ context.Context, units []*graph.Node, _ bool) error {
	for _, unit := range units {
		unit.Rendered = &plan.Rendered{}
		if own := l.versions[unit.ID]; own != nil {
			unit.Rendered, unit.Request.Generated = own.Rendered(), own.Generated
		}
	}
	return nil
}

package load

import (
	"context"
	"slices"

	"golang.org/x/sync/errgroup"

	"rules_k8s_stack/tools/internal/applier/state"
	"rules_k8s_stack/tools/internal/object/manifest"
	"rules_k8s_stack/tools/internal/spec/graph"
)

// addAliases gives the graph of a personal environment with borrow_from the unit that holds them.
func (t *Target) addAliases() {
	// Records alone don't say which Services a target is about to declare.
	if t.options.Aliases && !t.options.Offline && !t.IsRecorded() && t.Root.Borrows() {
		t.AddAliases(t.Graph)
	}
}

// borrow reads the Services on offer, and declares the aliases. A delete declares none, and works without the lenders.
func (t *Target) borrow(ctx context.Context, desired *state.Desired) error {
	unit := t.Nodes[0]
	if !unit.IsAliases() || !unit.Borrows() || desired.FromRecords {
		return nil
	}
	live, err := t.listServices(ctx, unit)
	if err != nil && !t.options.Deletes {
		return err
	}
	unit.Objects = nil
	if desired.Loans = state.NewLoans(unit, live, t.Objects()); !t.options.Deletes {
		unit.Objects = desired.Loans.Aliases(unit.Destination.Namespace)
	}
	return nil
}

// listServices returns those of a unit's namespace and of its lenders.
func (t *Target) listServices(ctx context.Context, unit *graph.Node) (map[string][]manifest.Object, error) {
	client := t.Client(unit)
	services, _ := client.Kinds().AnyResource(manifest.Service)
	places := slices.Insert(unit.Lenders(), 0, graph.Lender{Namespace: unit.Destination.Namespace})
	found := make([][]manifest.Object, len(places))
	var group errgroup.Group
	for i, place := range places {
		group.Go(func() (err error) {
			if found[i], err = client.List(ctx, services, place.Namespace, ""); err != nil {
				return t.Root.Errorf("listing the Services in namespace %q, for the `borrow_from` of %s: %w",
					place.Namespace, unit.Environment.Label, client.Explain(err))
			}
			return nil
		})
	}
	err, live := group.Wait(), map[string][]manifest.Object{}
	for i, place := range places {
		live[place.Namespace] = found[i]
	}
	return live, err
}

// Aliases returns the source of nothing but the home's aliases, or nil if it keeps none.
func (h Home) Aliases(ctx context.Context) (Source, error) {
	if !h.root.Borrows() {
		return nil, nil
	}
	records, err := h.target.Store(ctx, h.Client, h.Namespace)
	if err != nil || records.Get(graph.AliasesID) == nil {
		return nil, err
	}
	return aliases{h}, nil
}

type aliases struct{ Home }

// Graph implements Source.
func (a aliases) Graph(context.Context, Options, graph.Options) (*graph.Graph, error) {
	return graph.Assemble([]*graph.Node{graph.NewAliases(a.root)})
}

// Render implements Source. The objects come from the cluster, at each decision.
func (aliases) Render(context.Context, []*graph.Node, bool) error { return nil }

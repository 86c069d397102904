package load

import (
	"context"
	"errors"
	"slices"

	"golang.org/x/sync/errgroup"

	"rules_k8s_stack/tools/internal/applier/state"
	"rules_k8s_stack/tools/internal/applier/store"
	"rules_k8s_stack/tools/internal/object/diff"
	"rules_k8s_stack/tools/internal/object/manifest"
	"rules_k8s_stack/tools/internal/spec/graph"
	"rules_k8s_stack/tools/internal/spec/plan"
	"rules_k8s_stack/tools/internal/spec/secretsource"
)

// configure readies the objects for an apply: Secrets get their values, and workloads
// the names and versions of their configuration.
func (t *Target) configure(ctx context.Context, options Desiring) error {
	if t.Placed {
		return nil
	}
	known, err := t.readRecords(ctx)
	if err != nil {
		return err
	}
	known.skips = options.Skips
	var problems []error
	err = t.Complete(t.Graph, known, func(unit *graph.Node, object manifest.Object) (manifest.Object, error) {
		if !secretsource.LacksValues(object) || !known.writes(unit, object) {
			return object, nil
		}
		// All that is missing is told at once.
		filled, err := t.fillSecret(ctx, unit, object, known.stores[unit], options.LiveValues)
		problems = append(problems, err)
		return filled, ctx.Err()
	})
	t.learnValues(ctx, known.stores)
	return errors.Join(append(problems, err)...)
}

// records implements configref.Cluster from those that a run reads anyway.
type records struct {
	*Target
	stores map[*graph.Node]*store.Store
	skips  func(*state.Record) bool
}

func (r records) writes(unit *graph.Node, object manifest.Object) bool {
	if r.stores[unit] == nil || !r.Selects(unit, object) {
		return false
	}
	own := r.stores[unit].Get(unit.ID)
	return own == nil || !r.skips(own)
}

func (t *Target) readRecords(ctx context.Context) (records, error) {
	units := slices.DeleteFunc(t.Units(), func(unit *graph.Node) bool {
		return !slices.ContainsFunc(unit.Objects, func(object manifest.Object) bool { return t.Writes(unit, object) })
	})
	stores := make([]*store.Store, len(units))
	var group errgroup.Group
	for i, unit := range units {
		group.Go(func() (err error) {
			stores[i], err = t.Store(ctx, t.Client(unit), unit.Destination.Namespace)
			return err
		})
	}
	if err := group.Wait(); err != nil {
		return records{}, t.Root.Errorf("%w", err)
	}
	known := records{Target: t, stores: map[*graph.Node]*store.Store{}}
	for i, unit := range units {
		known.stores[unit] = stores[i]
	}
	return known, nil
}

func (r records) WillHold(user, unit *graph.Node, object manifest.Object) bool {
	// What is not written itself is shown as the build has it.
	if r.writes(unit, object) || r.stores[user] == nil {
		return true
	}
	applied := r.stores[user].Get(unit.ID)
	normalized, err := diff.Normalize(object)
	if applied == nil || err != nil {
		return false
	}
	hash := manifest.Hash(normalized.Content)
	return slices.ContainsFunc(applied.Objects, func(entry state.Entry) bool { return entry.Hash == hash && entry.State != state.Pending })
}

func (r records) LastUses(unit *graph.Node, object manifest.Object) []plan.ConfigUse {
	store := r.stores[unit]
	if store == nil {
		return nil
	}
	own := store.Get(unit.ID)
	if own != nil && len(own.Config) > 0 {
		return own.Config
	}
	if own != nil && own.Has(object.ID()) {
		return nil
	}
	// The unit may have been renamed, or the object moved from another.
	for _, other := range store.All() {
		if len(other.Config) > 0 && other.Has(object.ID()) {
			return other.Config
		}
	}
	return nil
}

func (r records) StillDeployed(user *graph.Node, use plan.ConfigUse) bool {
	inGraph := func(id string) bool {
		return slices.ContainsFunc(r.Nodes, func(node *graph.Node) bool { return node.ID == id })
	}
	declarer := r.stores[user].Get(use.Unit)
	if declarer == nil || inGraph(use.Unit) {
		return false
	}
	// One that only this graph's groups hold has been dropped from them.
	return len(declarer.UsedBy) == 0 || slices.ContainsFunc(declarer.UsedBy, func(group state.Ref) bool { return !inGraph(group.ID) })
}

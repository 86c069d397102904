package execute

import (
	"context"
	"slices"

	"rules_k8s_stack/tools/internal/applier/decide"
	"rules_k8s_stack/tools/internal/applier/state"
	"rules_k8s_stack/tools/internal/applier/store"
)

// withAmended adds to a target's own last nodes those that the run changes in part, as another target last wrote them.
func (r *run) withAmended(ctx context.Context, nodes []state.Node, owners []*decide.Owner) []state.Node {
	read := map[state.Snapshot][]state.Node{}
	for _, o := range owners {
		last := r.Amended(o)
		if last == nil {
			continue
		}
		pointer := *last.Snapshot
		if _, tried := read[pointer]; !tried {
			// If that is lost, the node is partial, which a rollback will say.
			read[pointer], _ = store.NewArchive(r.Target.ClientOf(o.Cluster), o.Namespace, last.Target).Read(ctx, pointer)
		}
		if i := slices.IndexFunc(read[pointer], func(node state.Node) bool { return node.ID == o.ID }); i >= 0 {
			nodes = append(nodes, read[pointer][i]) // Of two nodes with one id, the later counts.
		}
	}
	return nodes
}

func nodesOf(owners []*decide.Owner, nodes []state.Node) []state.Node {
	ids := map[string]bool{}
	for _, o := range owners {
		ids[o.ID] = true
	}
	return slices.DeleteFunc(slices.Clone(nodes), func(node state.Node) bool { return !ids[node.ID] })
}

// pinned returns the snapshots that a namespace's versions point to after the run, by their targets.
func (r *run) pinned(
	ctx context.Context, cluster *state.Cluster, namespace string, results decide.Results,
) (map[state.Ref][]state.Snapshot, error) {
	records, err := r.Target.Store(ctx, r.Target.ClientOf(cluster), namespace)
	if err != nil {
		return nil, err
	}
	return r.Pinned(cluster, namespace, records.Records(), results), nil
}

// dropBequests deletes the snapshots of deleted targets once no version points to them.
func (r *run) dropBequests(ctx context.Context, results decide.Results) error {
	unused := map[store.Archive][]state.Snapshot{}
	for _, o := range r.Locks() {
		bequests := r.Bequests(o)
		if len(bequests) == 0 {
			continue
		}
		pinned, err := r.pinned(ctx, o.Cluster, o.Namespace, results)
		if err != nil {
			return err
		}
		for _, version := range bequests {
			if !slices.Contains(pinned[version.Target], *version.Snapshot) {
				archive := store.NewArchive(r.Target.ClientOf(o.Cluster), o.Namespace, version.Target)
				unused[archive] = append(unused[archive], *version.Snapshot)
			}
		}
	}
	for archive, pointers := range unused {
		if err := archive.Drop(ctx, pointers); err != nil {
			return err
		}
	}
	return nil
}

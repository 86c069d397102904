package load

import (
	"context"
	"errors"
	"slices"
	"sync"

	"rules_k8s_stack/tools/internal/applier/state"
	"rules_k8s_stack/tools/internal/spec/graph"
)

// followRenames gives each node the id under which its record is kept, and refuses
// sources that still write a target by a name that it has given up.
func (t *Target) followRenames(ctx context.Context) error {
	if t.IsRecorded() || !t.options.FollowRenames || t.options.Offline {
		return nil
	}
	written := t.nodesWithRecords()
	records := t.recordsBeside(ctx, written)
	declared := map[string]bool{}
	for _, node := range t.Nodes {
		node.ID, node.Alias = node.CurrentID(), ""
		declared[node.ID] = true
	}
	// Groups come first, since what moves along with one goes by their records.
	movers, resolved := map[*graph.Node][]*graph.Node{}, map[string]bool{}
	// unknown holds, by namespace, the ids that the records of written groups link and the sources don't have.
	unknown := map[string][]string{}
	for _, node := range slices.Backward(t.Nodes) {
		beside, read := records[t.homeOf(node)]
		if ids := unknown[node.Destination.Namespace]; !read && len(ids) > 0 {
			beside = t.recordsOfUnwritten(ctx, node, ids)
		}
		record, err := beside.Named(node.ID, node.FormerIDs())
		if renamed, is := errors.AsType[*state.RenamedError](err); is && written[node] {
			return explainRename(node, renamed)
		}
		if record == nil && err == nil {
			record = movedAlong(node, movers[node], beside, declared, resolved)
		}
		if record != nil && written[node] && t.Whole(node) {
			for _, link := range slices.Concat(record.Members, record.Deps) {
				if !declared[link.ID] {
					unknown[link.Namespace] = append(unknown[link.Namespace], link.ID)
				}
			}
		}
		if record != nil && record.ID != node.ID {
			node.ID, node.Alias = record.ID, node.ID
		}
		if resolved[node.ID] = true; len(node.FormerIDs()) > 0 {
			for below := range graph.Reach((*graph.Node).Children, node.Children()...) {
				movers[below] = append(movers[below], node)
			}
		}
	}
	return nil
}

func explainRename(node *graph.Node, renamed *state.RenamedError) error {
	return node.Errorf("in namespace %q, %w, so nothing was done; update your checkout. "+
		"To undo the rename, add %q to this target's `moved_from`; if it is another target, give it an `id`",
		node.Destination.Namespace, renamed, renamed.To)
}

// movedAlong returns the record that a node had before a group took it along, or nil.
// Nothing declares that, so it must be one that only this graph's groups have.
func movedAlong(node *graph.Node, groups []*graph.Node, records state.Records, declared, resolved map[string]bool) *state.Record {
	for _, group := range groups {
		for _, id := range node.FormerIDsWith(group) {
			record := records.Bearer(id)
			if record != nil && record.CurrentID() == id && !declared[id] && !resolved[record.ID] && len(record.UsedBy) > 0 &&
				!slices.ContainsFunc(record.UsedBy, func(user state.Ref) bool { return !resolved[user.ID] }) {
				return record
			}
		}
	}
	return nil
}

// nodesWithRecords returns those whose records the run may write.
func (t *Target) nodesWithRecords() map[*graph.Node]bool {
	written := map[*graph.Node]bool{}
	for _, node := range t.Nodes {
		written[node] = t.Mode(node) == graph.Write || node == t.Root ||
			slices.ContainsFunc(node.Members, func(member *graph.Node) bool { return written[member] })
	}
	return written
}

func (t *Target) homeOf(node *graph.Node) storeKey {
	if client := t.Client(node); client != nil {
		return storeKey{client.Server, node.Destination.Namespace}
	}
	return storeKey{}
}

// recordsOfUnwritten is for a node that the run only links, where a link has an id that may be its earlier one.
// A decision would read these too, taking that link for a dropped one. If they cannot be read, `moved_from` alone tells.
func (t *Target) recordsOfUnwritten(ctx context.Context, node *graph.Node, linked []string) (records state.Records) {
	if client := t.Client(node); client != nil {
		if store, err := t.Store(ctx, client, node.Destination.Namespace); err == nil {
			return store.Records()
		}
	}
	for _, id := range slices.Sorted(slices.Values(linked)) {
		records.All = append(records.All, &state.Record{ID: id})
	}
	return records
}

// recordsBeside reads the records that a decision reads anyway, and leaves it to report what cannot be read.
func (t *Target) recordsBeside(ctx context.Context, nodes map[*graph.Node]bool) map[storeKey]state.Records {
	var group sync.WaitGroup
	var mutex sync.Mutex
	all, asked := map[storeKey]state.Records{}, map[storeKey]bool{{}: true}
	for node, wanted := range nodes {
		if home := t.homeOf(node); wanted && !asked[home] {
			asked[home] = true
			group.Go(func() {
				if store, err := t.Store(ctx, t.Client(node), home.namespace); err == nil {
					mutex.Lock()
					defer mutex.Unlock()
					all[home] = store.Records()
				}
			})
		}
	}
	group.Wait()
	return all
}

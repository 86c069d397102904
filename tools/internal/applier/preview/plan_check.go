package preview

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"rules_k8s_stack/tools/internal/applier/observe"
	"rules_k8s_stack/tools/internal/applier/state"
	"rules_k8s_stack/tools/internal/object/manifest"
	"rules_k8s_stack/tools/internal/spec/graph"
)

// maxListed bounds the objects that a refusal names.
const maxListed = 20

// Check returns an error unless a change set is the one that was planned.
func (p *Plan) Check(ctx context.Context, d *observe.Decision) error {
	if p.Target != d.Root.CurrentID() {
		return d.Root.Errorf("the plan was saved for %s, not for %s, so nothing was changed; apply it to that target",
			p.Target, d.Root.CurrentID())
	}
	owners := firstOfEachCluster(d.Owners)
	if len(owners) != len(p.Clusters) {
		return stale(d.Root, []string{fmt.Sprintf("the plan covers %d clusters, and this run covers %d", len(p.Clusters), len(owners))})
	}
	moves, err := observe.Ask(ctx, d, func(in *state.Inquiry) (moves []string) {
		for i, planned := range p.Clusters {
			cluster := owners[i].Cluster
			k, err := keyOf(in, cluster, planned.Anchor)
			if err != nil {
				in.Fail(d.Root.Errorf("reading the %s, which ties the plan to its cluster: %w", planned.Anchor, err))
			}
			if k == "" || k.digest() != planned.KeyCheck {
				return []string{
					fmt.Sprintf("it was saved for another cluster than %s, or the %s has been deleted since", cluster, planned.Anchor),
				}
			}
			moves = append(moves, compare(planned.Objects, planner{in, d, k, true}.objects(cluster.Server))...)
		}
		return moves
	})
	if len(moves) > 0 {
		return stale(d.Root, moves)
	}
	return err
}

func stale(root *graph.Node, moves []string) error {
	if len(moves) > maxListed {
		moves = append(moves[:maxListed], fmt.Sprintf("and %d more", len(moves)-maxListed))
	}
	return root.Errorf("the plan is stale, so nothing was changed:\n  %s\nCheck that the diff had this "+
		"environment and these flags; if it did, run `diff --save-plan` again, and review it", strings.Join(moves, "\n  "))
}

// compare says how each object has moved.
func compare(planned, found []PlannedObject) (moves []string) {
	pairs := map[manifest.ID][2]PlannedObject{}
	for side, objects := range [][]PlannedObject{planned, found} {
		for _, object := range objects {
			pair := pairs[object.ID]
			// Hooks may share a generateName.
			object.Rendered = pair[side].Rendered + object.Rendered
			pair[side] = object
			pairs[object.ID] = pair
		}
	}
	for _, id := range slices.SortedFunc(maps.Keys(pairs), manifest.ID.Compare) {
		if move := describeMove(pairs[id][0], pairs[id][1]); move != "" {
			moves = append(moves, id.String()+": "+move)
		}
	}
	return moves
}

func describeMove(planned, found PlannedObject) string {
	switch {
	case planned == found:
		return ""
	case planned.Intent == "":
		return fmt.Sprintf("this run would %s it, and the plan doesn't have it", found.Intent)
	case found.Intent == "":
		return fmt.Sprintf("the plan would %s it, and this run would not", planned.Intent)
	case found.Rendered == "" && planned.Rendered != "":
		return "it is no longer declared"
	case planned.Rendered != found.Rendered:
		return "its manifest has changed"
	case planned.Intent == Write && found.Intent == Keep:
		return "it has been applied already, or is held"
	default:
		return "it has changed in the cluster"
	}
}

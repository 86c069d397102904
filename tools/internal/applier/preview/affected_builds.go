package preview

import (
	"slices"

	"rules_k8s_stack/tools/internal/applier/event"
	"rules_k8s_stack/tools/internal/applier/load"
	"rules_k8s_stack/tools/internal/object/manifest"
	"rules_k8s_stack/tools/internal/spec/graph"
)

// HashesOf sums up a target that was loaded offline.
func HashesOf(t *load.Target) *Hashes {
	hashes := &Hashes{Version: hashesVersion, Target: t.Root.ID, Stacks: []StackHash{}}
	for _, st := range stacksOf(t) {
		hashes.Stacks = append(hashes.Stacks, st.summary())
	}
	return hashes
}

// SinceBuild compares a target that was loaded offline with an earlier build.
func SinceBuild(t *load.Target, base *Hashes) Affected {
	before, declared := map[Place]StackHash{}, map[Place]bool{}
	for _, old := range base.Stacks {
		before[old.Place] = old
	}
	for _, node := range t.Nodes {
		place := placeOf(node)
		for _, place.ID = range append(node.FormerIDs(), node.ID) {
			declared[place] = true
		}
	}
	isGone := func(place Place) bool { return !declared[place] }

	set := newAffected()
	for _, st := range stacksOf(t) {
		switch old, known := before[placeOf(st.Node)]; {
		case !known && len(st.units()) > 0:
			set.Stacks = append(set.Stacks, st.because(event.StackAdded))
		case known && (old.Hash != st.summary().Hash || slices.ContainsFunc(old.Holds, isGone)):
			set.Stacks = append(set.Stacks, st.because(event.StackChanged))
		}
	}
	for _, old := range slices.Backward(base.Stacks) {
		if isGone(old.Place) {
			set.Retired[old.ID] = removes(t, old.ID, old.Label)
			set.Removed = append(set.Removed, event.Affected{
				Label: old.Label, ID: old.ID, Namespace: old.Namespace, Context: old.Context, Reason: event.StackRemoved,
			})
		}
	}
	return set
}

func placeOf(node *graph.Node) Place {
	return Place{ID: node.ID, Namespace: node.Destination.Namespace, Context: node.Destination.Context, Cluster: node.Destination.Cluster}
}

// summary disregards the order of units and of objects, and where in the sources they stand.
func (s stack) summary() StackHash {
	summary := StackHash{Label: s.Name(), Place: placeOf(s.Node)}
	hashes := append([]string{}, s.Declared.Removed...) // A new entry is work for an apply, though no manifest changes.
	for _, part := range s.parts {
		for _, member := range part.Members {
			if member.IsStack() {
				summary.Holds = append(summary.Holds, placeOf(member))
			}
		}
		for _, object := range part.Objects {
			// An object that cannot be normalized is hashed as it is, and refused by the apply.
			hashes = append(hashes, manifest.Hash([]any{placeOf(part), normalized(&object).Content}))
		}
	}
	slices.Sort(hashes)
	summary.Hash = manifest.Hash(hashes)
	return summary
}

package load

import (
	"context"
	"slices"

	"rules_k8s_stack/tools/internal/applier/state"
	"rules_k8s_stack/tools/internal/applier/store"
	"rules_k8s_stack/tools/internal/object/api"
	"rules_k8s_stack/tools/internal/object/manifest"
)

// Shelf is where the versions of one namespace's units are to be had.
type Shelf struct {
	Namespace string
	Targets   state.Targets
	// Read returns the nodes of a snapshot in a target's archive, or none if that is lost.
	Read func(target state.Ref, pointer state.Snapshot) []state.Node
	// Secret returns a live Secret, or nil if it is gone or cannot be read.
	Secret func(id manifest.ID) *manifest.Object
}

// shelf reads each snapshot once, and the records of a target in another namespace only if it is asked for one.
func (h Home) shelf(ctx context.Context, records state.Records) Shelf {
	targets := map[string]state.Targets{h.Namespace: records.Targets(h.Namespace)}
	read := map[state.Snapshot][]state.Node{}
	return Shelf{
		Namespace: h.Namespace,
		Targets: func(ref state.Ref) *state.Record {
			if ref.Server != "" {
				return nil
			}
			if targets[ref.Namespace] == nil {
				targets[ref.Namespace] = func(state.Ref) *state.Record { return nil }
				// Rights to one namespace must do, so what is out of reach counts as not kept.
				if other, err := store.Open(ctx, h.Client, ref.Namespace); err == nil {
					targets[ref.Namespace] = other.Records().Targets(ref.Namespace)
				}
			}
			return targets[ref.Namespace](ref)
		},
		Read: func(target state.Ref, pointer state.Snapshot) []state.Node {
			if _, tried := read[pointer]; !tried {
				read[pointer], _ = store.NewArchive(h.Client, h.Namespace, target).Read(ctx, pointer)
			}
			return read[pointer]
		},
		Secret: func(id manifest.ID) *manifest.Object {
			live, err := h.Client.Get(ctx, api.Secrets.At(id))
			if err != nil {
				return nil // The decision reads it again, and overwrites no value that was not seen here.
			}
			return live
		},
	}
}

func (s Shelf) versionsOf(record *state.Record) state.Versions {
	if record == nil {
		return nil
	}
	return s.Targets.VersionsOf(record, s.Namespace)
}

// find returns the node with an id as it was at one of some versions, or nil.
func (s Shelf) find(id string, versions state.Versions, version *state.Version) *state.Node {
	if version == nil {
		return nil
	}
	in := func(pointer state.Snapshot) *state.Node {
		nodes := s.Read(version.Target, pointer)
		if i := slices.IndexFunc(nodes, func(node state.Node) bool { return node.ID == id }); i >= 0 {
			return new(nodes[i])
		}
		return nil
	}
	// Its own snapshot spares a look at the target's record, which may be in another namespace.
	if version.Snapshot != nil {
		if node := in(*version.Snapshot); node != nil {
			return node
		}
	}
	for _, pointer := range s.Targets.Copies(versions, *version, s.Namespace) {
		if node := in(pointer); node != nil {
			return node
		}
	}
	return nil
}

// lastApplied returns a record's last good version, or nil if that was not kept whole.
func (s Shelf) lastApplied(record *state.Record) *state.Node {
	versions := s.versionsOf(record)
	if len(versions) == 0 {
		return nil
	}
	if node := s.find(record.ID, versions, versions.LastGood()); node != nil && !node.Partial {
		return node
	}
	return nil
}

package store

import (
	"context"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"rules_k8s_stack/tools/internal/applier/state"
	"rules_k8s_stack/tools/internal/base/files"
	"rules_k8s_stack/tools/internal/object/manifest"
)

const (
	snapshotVersion = 1
	maxSnapshot     = 512 << 20
)

// snapshot holds the units and groups of one namespace, sorted by id. Each namespace keeps the targets
// whose records it has, since whoever may read or write its Secrets may have no rights in another.
type snapshot struct {
	Version int          `json:"version"`
	Nodes   []state.Node `json:"nodes"`
}

func encodeSnapshot(nodes []state.Node) ([]byte, error) {
	// Every changing apply pays for this, and few snapshots are ever read.
	return files.CompressJSON(snapshot{Version: snapshotVersion, Nodes: nodes}, files.Fast)
}

func decodeSnapshot(data []byte) ([]state.Node, error) {
	text, err := files.ExpandJSON(data, maxSnapshot)
	if err != nil {
		return nil, err
	}
	var decoded snapshot
	err = manifest.DecodeJSON(text, &decoded)
	if decoded.Version > snapshotVersion {
		return nil, &newerError{decoded.Version, snapshotVersion}
	}
	return decoded.Nodes, err
}

// Packed is a snapshot, ready to be written.
type Packed struct {
	Pointer state.Snapshot
	archive Archive
	data    []byte
	// excerpt has only the nodes that the run changes, so that their versions can outlive the whole.
	excerpt *Packed
	// earlierPack is what Prepare has read.
	earlierPack *corev1.Secret
}

// Pack returns the snapshot of some nodes, as it is named in a history. changed are those of them that get a version.
func (s Archive) Pack(nodes, changed []state.Node, salt string) (Packed, error) {
	data, err := encodeSnapshot(nodes)
	packed := Packed{Pointer: s.pointerTo(salt, data), archive: s, data: data}
	if err != nil || len(changed) == 0 || len(changed) == len(nodes) {
		return packed, err
	}
	excerpt, err := s.Pack(changed, nil, salt)
	if 2*len(excerpt.data) < len(data) {
		excerpt.Pointer.Pieces, packed.excerpt = 0, &excerpt
	}
	return packed, err
}

// Prepare reads what Save needs, so that the request can overlap with the run's other work.
func (p *Packed) Prepare(ctx context.Context) {
	if len(p.data) <= pieceSize || p.excerpt != nil {
		p.earlierPack, _ = p.archive.pack().get(ctx) // Save reads it again if this is wrong.
	}
}

// Save writes the snapshot, and returns the one to which the new versions are to point.
func (p Packed) Save(ctx context.Context, quota Quota) (state.Snapshot, error) {
	var placed placement
	var err error
	if len(p.data) <= pieceSize {
		placed, err = p.addToPack(ctx)
	}
	if err == nil && !placed.whole {
		err = p.archive.writePieces(ctx, p.Pointer.Digest, p.data, quota)
	}
	if err == nil && len(p.data) > pieceSize && p.excerpt != nil && quota == RespectQuota {
		placed, _ = p.addToPack(ctx) // Without an excerpt, the whole will do.
	}
	switch {
	case apierrors.IsForbidden(err) && quota == RespectQuota: // A full quota forbids.
		return p.Pointer, ErrNoRoom
	case placed.excerpt:
		return p.excerpt.Pointer, p.archive.explain("writing", err)
	default:
		return p.Pointer, p.archive.explain("writing", err)
	}
}

package store

import (
	"cmp"
	"context"
	"crypto/rand"
	"crypto/sha256"
	"errors"
	"fmt"
	"maps"
	"slices"

	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	typedcorev1 "k8s.io/client-go/kubernetes/typed/core/v1"

	"rules_k8s_stack/tools/internal/applier/state"
	"rules_k8s_stack/tools/internal/cluster/kube"
	"rules_k8s_stack/tools/internal/object/api"
	"rules_k8s_stack/tools/internal/object/manifest"
)

const (
	historyLabel = "k8s-stack/history"
	historyType  = corev1.SecretType("k8s-stack/history")
	snapshotKey  = "snapshot.json.gz"
	// pieceSize leaves room for metadata below a Secret's limit of 1 MiB.
	pieceSize = 900 << 10
	maxPieces = 256
)

// Archive is where one namespace keeps one target's snapshots. They are named after their salted
// content, so revisions share those that are equal. One that doesn't fit in the pack has
// Secrets of its own, its pieces.
type Archive struct {
	client    *kube.Client
	namespace string
	// target is how this cluster's records point to the target.
	target state.Ref
}

// NewArchive returns a target's archive in a namespace. target always names its server.
func NewArchive(client *kube.Client, namespace string, target state.Ref) Archive {
	if target.Server == client.Server {
		target.Server = ""
	}
	return Archive{client: client, namespace: namespace, target: target}
}

// Target returns how the records beside the archive point to its target.
func (s Archive) Target() state.Ref { return s.target }

func (s Archive) key() string { return manifest.Hash(s.target)[:12] }

func (s Archive) secrets() typedcorev1.SecretInterface { return s.client.Core.Secrets(s.namespace) }

func (s Archive) name(digest string, piece int) string {
	return fmt.Sprintf("k8s-stack-history-%s-%s-%d", s.key(), digest, piece)
}

// Has reports whether a pointer is to this archive.
func (s Archive) Has(pointer state.Snapshot) bool {
	inOtherCluster := s.target.Server != ""
	return pointer.Namespace == s.namespace && (kube.URLOf(pointer.Server) == s.client.URL || (pointer.Server == "" && !inOtherCluster))
}

// SaltOf returns the salt of a history's latest snapshot, so that an equal one gets the same
// name, or else a new one.
func SaltOf(history state.History) string {
	for _, pointer := range slices.Backward(history.Snapshots()) {
		if pointer.Salt != "" {
			return pointer.Salt
		}
	}
	return rand.Text()
}

func digestOf(salt string, data []byte) string {
	hash := sha256.New()
	hash.Write([]byte(salt))
	hash.Write(data)
	return fmt.Sprintf("%x", hash.Sum(nil)[:16])
}

func (s Archive) pointerTo(salt string, data []byte) state.Snapshot {
	pointer := state.Snapshot{
		Namespace: s.namespace, Digest: digestOf(salt, data), Salt: salt, Pieces: (len(data) + pieceSize - 1) / pieceSize,
	}
	if s.target.Server != "" {
		pointer.Server, pointer.Context = s.client.Server, s.client.Context
	}
	return pointer
}

// ErrNoRoom means that a snapshot needs another Secret, and the namespace has few or none to give.
var ErrNoRoom = errors.New("there is no room for another Secret")

// Quota says whether snapshots may take more than the pack where a quota limits Secrets.
type Quota bool

// The values of Quota.
const (
	RespectQuota Quota = false
	UseQuota     Quota = true
)

func (s Archive) newSecret(name string) *corev1.Secret {
	return &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Name: name, Labels: map[string]string{historyLabel: s.key()}}, Type: historyType}
}

func (s Archive) writePieces(ctx context.Context, digest string, data []byte, quota Quota) error {
	if quota == RespectQuota {
		if limited, err := s.hasSecretQuota(ctx); err != nil || limited {
			return cmp.Or(err, ErrNoRoom)
		}
	}
	var group errgroup.Group
	for i, piece := range slices.Collect(slices.Chunk(data, pieceSize)) {
		secret := s.newSecret(s.name(digest, i))
		secret.Immutable, secret.Data = new(true), map[string][]byte{snapshotKey: piece}
		group.Go(func() error { return createSecret(ctx, s.secrets(), secret) })
	}
	return group.Wait()
}

// Read returns the nodes of a snapshot, if it is whole.
func (s Archive) Read(ctx context.Context, pointer state.Snapshot) ([]state.Node, error) {
	pack, err := s.pack().get(ctx)
	if err != nil {
		return nil, s.explain("reading", err)
	}
	data, name := cmp.Or(pack, &corev1.Secret{}).Data[pointer.Digest], s.packName()
	if data == nil {
		name = s.name(pointer.Digest, 0)
		if data, err = s.readPieces(ctx, pointer); err != nil {
			return nil, s.explain("reading", err)
		}
	}
	if digestOf(pointer.Salt, data) != pointer.Digest {
		return nil, s.explain("reading", fmt.Errorf("the Secret %s has been changed or damaged; choose another revision, or apply its commit again", name))
	}
	nodes, err := decodeSnapshot(data)
	return nodes, s.explain("reading", err)
}

func (s Archive) readPieces(ctx context.Context, pointer state.Snapshot) (data []byte, err error) {
	for i := range min(pointer.Pieces, maxPieces) {
		err := kube.Retry(ctx, func(ctx context.Context) error {
			secret, err := s.secrets().Get(ctx, s.name(pointer.Digest, i), metav1.GetOptions{})
			if err == nil {
				data = append(data, secret.Data[snapshotKey]...)
			}
			return err
		})
		if err != nil {
			return nil, err
		}
	}
	return data, nil
}

// Sweep deletes all snapshots but those to keep, what a killed run left included.
func (s Archive) Sweep(ctx context.Context, keep []state.Snapshot) error {
	var group errgroup.Group
	group.Go(func() error {
		return s.pack().edit(ctx, s.packEdit(func(snapshots map[string][]byte) {
			maps.DeleteFunc(snapshots, func(digest string, _ []byte) bool {
				return !slices.ContainsFunc(keep, func(pointer state.Snapshot) bool { return s.Has(pointer) && pointer.Digest == digest })
			})
		}))
	})
	found, err := s.client.ListMetadata(ctx, api.Secrets, s.namespace, historyLabel+"="+s.key())
	if err != nil {
		_ = group.Wait() // The first error is enough.
		return s.explain("listing", err)
	}
	delete(found, s.packName())
	for _, pointer := range keep {
		for i := 0; s.Has(pointer) && i < min(pointer.Pieces, maxPieces); i++ {
			delete(found, s.name(pointer.Digest, i))
		}
	}
	for name, meta := range found {
		group.Go(func() error {
			return s.client.Delete(ctx, api.Secrets.At(manifest.ID{Namespace: s.namespace, Name: name}), meta)
		})
	}
	return s.explain("trimming", group.Wait())
}

// Drop deletes some snapshots, and leaves the rest.
func (s Archive) Drop(ctx context.Context, pointers []state.Snapshot) error {
	var unpacked []state.Snapshot
	err := s.pack().edit(ctx, s.packEdit(func(snapshots map[string][]byte) {
		unpacked = slices.DeleteFunc(slices.Clone(pointers), func(pointer state.Snapshot) bool { return snapshots[pointer.Digest] != nil })
		for _, pointer := range pointers {
			delete(snapshots, pointer.Digest)
		}
	}))
	for _, pointer := range unpacked {
		for i := 0; err == nil && i < min(pointer.Pieces, maxPieces); i++ {
			err = deleteSecret(ctx, s.secrets(), s.name(pointer.Digest, i))
		}
	}
	return s.explain("trimming", err)
}

func (s Archive) explain(doing string, err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%s the history in namespace %q: %w", doing, s.namespace, s.client.Explain(err))
}

// Package store reads and writes what the applier keeps in a cluster: records, snapshots, the marks of
// protection, and personal namespaces. docs/reference/formats.md describes the formats.
package store

import (
	"context"
	"errors"
	"fmt"
	"hash/fnv"
	"maps"
	"slices"

	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	typedcorev1 "k8s.io/client-go/kubernetes/typed/core/v1"

	"rules_k8s_stack/tools/internal/applier/state"
	"rules_k8s_stack/tools/internal/cluster/kube"
)

const (
	label      = "k8s-stack/record"
	secretType = corev1.SecretType("k8s-stack/record")
	// shardCount spreads concurrent runs over several Secrets. It is part of the format.
	shardCount = 4
)

// Store holds the records of one namespace.
type Store struct {
	Client     *kube.Client
	Namespace  string
	Protection state.Protection
	// Freeze may be nil, or have run out.
	Freeze *state.Freeze

	secrets typedcorev1.SecretInterface
	shards  [shardCount]*shard
	rename  func(state.Ref) (server string)
}

// Open reads a namespace's records, in one request. Damage is no error here: see Check.
func Open(ctx context.Context, client *kube.Client, namespace string) (*Store, error) {
	return OpenRenaming(ctx, client, namespace, keepServer)
}

func keepServer(ref state.Ref) string { return ref.Server }

// OpenRenaming is Open, with a function that names the cluster of each link to another.
func OpenRenaming(ctx context.Context, client *kube.Client, namespace string, rename func(state.Ref) (server string)) (*Store, error) {
	return newStore(client, namespace, rename).Reopen(ctx)
}

// Reopen reads the records again, into a new store. It decodes only those that have changed.
func (s *Store) Reopen(ctx context.Context) (*Store, error) {
	store := newStore(s.Client, s.Namespace, s.rename)
	secrets, err := store.list(ctx)
	if err != nil {
		return nil, err
	}
	store.shards = s.shards
	if err := store.fill(secrets); err != nil {
		return nil, err
	}
	return store, nil
}

// OpenAll reads the records of every namespace that has any, in one request. They are sorted by namespace.
// A namespace that cannot be opened is an error beside the others.
func OpenAll(ctx context.Context, client *kube.Client) (stores []*Store, problems error) {
	pages, err := kube.Pages(ctx, metav1.ListOptions{LabelSelector: label}, client.Core.Secrets(metav1.NamespaceAll).List)
	if err != nil {
		return nil, fmt.Errorf("reading the records in all namespaces: %w", client.Explain(err))
	}
	byNamespace := map[string]map[string]*corev1.Secret{}
	for _, page := range pages {
		for i, secret := range page.Items {
			if byNamespace[secret.Namespace] == nil {
				byNamespace[secret.Namespace] = map[string]*corev1.Secret{}
			}
			byNamespace[secret.Namespace][secret.Name] = &page.Items[i]
		}
	}
	for _, namespace := range slices.Sorted(maps.Keys(byNamespace)) {
		store := newStore(client, namespace, keepServer)
		if err := store.fill(byNamespace[namespace]); err != nil {
			problems = errors.Join(problems, err)
		} else {
			stores = append(stores, store)
		}
	}
	return stores, problems
}

// IsHidden reports whether an error says that the user may not read Secrets, and so no records.
func IsHidden(err error) bool {
	status, is := errors.AsType[*apierrors.StatusError](err)
	return is && apierrors.IsForbidden(status) && status.ErrStatus.Details != nil && status.ErrStatus.Details.Kind == "secrets"
}

func newStore(client *kube.Client, namespace string, rename func(state.Ref) (server string)) *Store {
	return &Store{Client: client, Namespace: namespace, secrets: client.Core.Secrets(namespace), rename: rename}
}

func (s *Store) fill(secrets map[string]*corev1.Secret) error {
	s.Protection, s.Freeze = protectionIn(secrets[protectionName]), freezeIn(secrets[freezeName])
	for i, earlier := range s.shards {
		s.shards[i] = &shard{store: s, name: fmt.Sprintf("k8s-stack-records-%d", i)}
		if earlier != nil && earlier.isAsIn(secrets) {
			*s.shards[i] = *earlier
			s.shards[i].store, s.shards[i].parts = s, earlier.partsIn(secrets)
			continue
		}
		if err := s.shards[i].load(secrets); err != nil {
			return err
		}
	}
	return nil
}

func (s *Store) list(ctx context.Context) (map[string]*corev1.Secret, error) {
	pages, err := kube.Pages(ctx, metav1.ListOptions{LabelSelector: label}, s.secrets.List)
	if err != nil {
		return nil, fmt.Errorf("reading the records in namespace %q: %w", s.Namespace, s.Client.Explain(err))
	}
	secrets := map[string]*corev1.Secret{}
	for _, page := range pages {
		for i := range page.Items {
			secrets[page.Items[i].Name] = &page.Items[i]
		}
	}
	return secrets, nil
}

func (s *Store) shardOf(id string) *shard {
	hash := fnv.New32a()
	_, _ = hash.Write([]byte(id))
	// FNV's low bits depend only on the low bits of each byte.
	return s.shards[(hash.Sum32()>>16)%shardCount]
}

// Get returns a record, which must not be changed, or nil. Check tells whether nil means that there is none.
func (s *Store) Get(id string) *state.Record { return s.shardOf(id).records[id] }

// All returns the records that can be read, sorted by id.
func (s *Store) All() []*state.Record {
	all := map[string]*state.Record{}
	for _, shard := range s.shards {
		maps.Copy(all, shard.records)
	}
	var sorted []*state.Record
	for _, id := range slices.Sorted(maps.Keys(all)) {
		sorted = append(sorted, all[id])
	}
	return sorted
}

// Roots returns the ids of the records that no other contains or depends on.
func (s *Store) Roots() (ids []string) {
	below := map[string]bool{}
	for _, found := range s.All() {
		ids = append(ids, found.ID)
		for _, ref := range slices.Concat(found.Members, found.Deps) {
			below[ref.ID] = below[ref.ID] || (ref.Namespace == s.Namespace && ref.Server == "")
		}
	}
	return slices.DeleteFunc(ids, func(id string) bool { return below[id] })
}

// Change is an edit of one record.
type Change struct {
	ID   string
	Edit state.Edit
}

// Update makes changes, in order, without losing those of concurrent runs. It
// writes nothing where they change nothing.
func (s *Store) Update(ctx context.Context, changes []Change) error {
	byShard := map[*shard][]Change{}
	for _, change := range changes {
		byShard[s.shardOf(change.ID)] = append(byShard[s.shardOf(change.ID)], change)
	}
	var group errgroup.Group
	for shard, own := range byShard {
		group.Go(func() error { return shard.update(ctx, own) })
	}
	if err := group.Wait(); err != nil {
		return fmt.Errorf("writing the records in namespace %q: %w", s.Namespace, s.Client.Explain(err))
	}
	return nil
}

func (s *Store) renameLinks(record *state.Record) {
	for _, refs := range [][]state.Ref{record.Members, record.Deps, record.UsedBy, record.Dropped, record.DroppedBy} {
		for i, ref := range refs {
			if ref.Server != "" {
				refs[i].Server = s.rename(ref)
			}
		}
	}
}

// Records returns the records as they stand now.
func (s *Store) Records() state.Records {
	return state.Records{
		All: s.All(), Protection: s.Protection, Freeze: s.Freeze, FromCopies: s.fromCopies(), Damage: s.CheckAll(), DamageOf: s.Check,
	}
}

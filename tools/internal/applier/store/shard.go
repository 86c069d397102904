package store

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	utilrand "k8s.io/apimachinery/pkg/util/rand"

	"rules_k8s_stack/tools/internal/applier/state"
	"rules_k8s_stack/tools/internal/base/backoff"
)

const (
	dataKey  = "records.json.gz"
	partsKey = "parts"
	// copyKey repeats dataKey if there is room, so that damage to one of them loses nothing.
	copyKey = "copy.json.gz"
	// partSize leaves room for metadata below a Secret's limit of 1 MiB.
	partSize    = 900 << 10
	maxAttempts = 60
)

// shard is one head Secret. What doesn't fit there goes on in parts that the head
// names. Parts are written first and never changed, so that swapping the head
// changes the whole at once.
type shard struct {
	store *Store
	name  string
	// head is nil while there is no such Secret.
	head    *corev1.Secret
	data    []byte
	records map[string]*state.Record
	// parts holds every part that was there when head was read, strays included.
	parts []string

	// fromCopy is set if data is the spare copy, damaged holds the records that cannot
	// be read, and broken is why none can.
	fromCopy bool
	damaged  []damagedRecord
	broken   error
}

func (s *shard) load(secrets map[string]*corev1.Secret) error {
	*s = shard{store: s.store, name: s.name, head: secrets[s.name], parts: s.partsIn(secrets)}
	if s.head == nil {
		return nil
	}
	if s.data, s.broken = s.join(secrets); s.broken == nil {
		s.records, s.damaged, s.broken = unpack(s.data)
	}
	if _, newer := errors.AsType[*newerError](s.broken); newer {
		return s.unreadable(s.broken)
	}
	if s.broken != nil || len(s.damaged) > 0 {
		if records, damaged, err := unpack(s.head.Data[copyKey]); err == nil && len(damaged) == 0 {
			s.data, s.records, s.fromCopy, s.damaged, s.broken = s.head.Data[copyKey], records, true, nil, nil
		}
	}
	for _, record := range s.records {
		s.store.renameLinks(record)
	}
	return nil
}

func unpack(data []byte) (map[string]*state.Record, []damagedRecord, error) {
	text, err := expand(data)
	if err != nil {
		return nil, nil, err
	}
	return salvage(text)
}

func (s *shard) partsIn(secrets map[string]*corev1.Secret) (parts []string) {
	for name := range secrets {
		if strings.HasPrefix(name, s.name+"-") {
			parts = append(parts, name)
		}
	}
	return parts
}

// isAsIn reports whether loading some Secrets would give the records that the shard has.
func (s *shard) isAsIn(secrets map[string]*corev1.Secret) bool {
	head := secrets[s.name]
	if s.head == nil || head == nil || s.broken != nil ||
		head.ResourceVersion != s.head.ResourceVersion || !maps.EqualFunc(head.Data, s.head.Data, bytes.Equal) {
		return false
	}
	data, err := s.join(secrets)
	return err == nil && bytes.Equal(data, s.data)
}

func (s *shard) join(secrets map[string]*corev1.Secret) ([]byte, error) {
	data := slices.Clone(s.head.Data[dataKey])
	for name := range strings.FieldsSeq(string(s.head.Data[partsKey])) {
		if secrets[name] == nil {
			return nil, fmt.Errorf("its part %s is missing", name)
		}
		data = append(data, secrets[name].Data[dataKey]...)
	}
	return data, nil
}

func (s *shard) update(ctx context.Context, changes []Change) error {
	races := backoff.Policy{Attempts: maxAttempts, Pause: 4 * time.Millisecond, Factor: 1.4, Max: 120 * time.Millisecond, Jitter: 4}
	return races.Do(ctx, func(attempt int) (again bool, _ error) {
		if attempt > 1 {
			secrets, err := s.store.list(ctx)
			if err == nil {
				err = s.load(secrets)
			}
			if err != nil {
				return false, err
			}
		}
		err := s.tryUpdate(ctx, changes)
		return lostRace(s.head, err), err
	})
}

func (s *shard) tryUpdate(ctx context.Context, changes []Change) (err error) {
	for _, change := range changes {
		if err := s.check(change.ID); err != nil {
			return err
		}
	}
	records := map[string]*state.Record{}
	var before, after, data []byte
	if s.head != nil {
		if before, err = expand(s.data); err != nil {
			return err
		}
		// Decoding again gives the edits a copy of their own.
		if records, _, err = salvage(before); err != nil {
			return err
		}
	}
	for _, change := range changes {
		if records[change.ID] == nil {
			records[change.ID] = &state.Record{ID: change.ID}
		}
		s.store.renameLinks(records[change.ID])
		if !change.Edit(records[change.ID]) {
			delete(records, change.ID)
		}
	}
	if len(records)+len(s.damaged) > 0 {
		if after, err = encode(records, s.damaged...); err != nil {
			return err
		}
	}
	// The compressed bytes may differ for equal records, as when another release wrote them.
	if bytes.Equal(before, after) {
		return nil
	}
	if after != nil {
		data = compress(after)
	}
	head, parts, err := s.write(ctx, data)
	if err != nil {
		return err
	}
	// Whoever wrote these read an older head, and can no longer swap it.
	for _, name := range s.parts {
		_ = deleteSecret(ctx, s.store.secrets, name) // A part that stays is harmless, and the next write tries again.
	}
	s.head, s.data, s.records, s.parts, s.fromCopy = head, data, records, parts, false
	for _, record := range s.records {
		s.store.renameLinks(record)
	}
	return nil
}

func (s *shard) write(ctx context.Context, data []byte) (head *corev1.Secret, parts []string, err error) {
	secret := sharedSecret{s.store.secrets, s.name}
	if data == nil {
		_, err := secret.swap(ctx, s.head, nil)
		return nil, nil, err
	}
	pieces := slices.Collect(slices.Chunk(data, partSize))
	for _, piece := range pieces[1:] {
		part := newSecret(s.name+"-"+utilrand.String(10), map[string][]byte{dataKey: piece})
		if err := createSecret(ctx, s.store.secrets, part); err != nil {
			return nil, nil, err
		}
		parts = append(parts, part.Name)
	}
	wanted := newSecret(s.name, map[string][]byte{dataKey: pieces[0], partsKey: []byte(strings.Join(parts, "\n"))})
	if 2*len(data) <= partSize {
		wanted.Data[copyKey] = data
	}
	head, err = secret.swap(ctx, s.head, wanted)
	return head, parts, err
}

func newSecret(name string, data map[string][]byte) *corev1.Secret {
	return &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Name: name, Labels: map[string]string{label: "true"}}, Type: secretType, Data: data}
}

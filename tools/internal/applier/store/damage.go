package store

import (
	"encoding/json"
	"errors"
	"fmt"

	"rules_k8s_stack/tools/internal/applier/state"
)

// damagedRecord is JSON that is no record. Its id is empty if that cannot be read either.
type damagedRecord struct {
	id    string
	text  json.RawMessage
	cause error
}

// salvage is decode, but sets the damaged records aside. It fails if it cannot tell one from the next.
func salvage(text []byte) (map[string]*state.Record, []damagedRecord, error) {
	records, err := decode(text)
	if _, newer := errors.AsType[*newerError](err); err == nil || newer {
		return records, nil, err
	}
	var content shardContent[json.RawMessage]
	if err := json.Unmarshal(text, &content); err != nil {
		return nil, nil, err
	}
	var damaged []damagedRecord
	records = map[string]*state.Record{}
	for _, text := range content.Records {
		var record state.Record
		if cause := json.Unmarshal(text, &record); cause != nil {
			var named struct {
				ID string `json:"id"`
			}
			_ = json.Unmarshal(text, &named) // Without an id, it may be anyone's.
			damaged = append(damaged, damagedRecord{named.ID, text, cause})
		} else if record.ID != "" {
			records[record.ID] = &record
		}
	}
	return records, damaged, nil
}

// Check returns an error if the record with an id is damaged, or may be. What a run
// would do depends on its holds and on what it lists, so nothing may act on that id.
func (s *Store) Check(id string) error { return s.shardOf(id).check(id) }

// CheckAll returns an error if All leaves out a record.
func (s *Store) CheckAll() error {
	var problems []error
	for _, shard := range s.shards {
		problems = append(problems, shard.explain("its content", shard.broken))
		for _, each := range shard.damaged {
			problems = append(problems, shard.explainRecord(each))
		}
	}
	return errors.Join(problems...)
}

// fromCopies returns the Secrets that are damaged, and were read from their spare copies.
func (s *Store) fromCopies() (names []string) {
	for _, shard := range s.shards {
		if shard.fromCopy {
			names = append(names, s.Namespace+"/"+shard.name)
		}
	}
	return names
}

func (s *shard) check(id string) error {
	for _, each := range s.damaged {
		if each.id == id || (each.id == "" && s.records[id] == nil) {
			return s.explainRecord(each)
		}
	}
	return s.explain("its content", s.broken)
}

func (s *shard) explainRecord(damaged damagedRecord) error {
	if damaged.id == "" {
		return s.explain("one of them", damaged.cause)
	}
	return s.explain(fmt.Sprintf("that of %q", damaged.id), damaged.cause)
}

func (s *shard) explain(what string, cause error) error {
	if cause == nil {
		return nil
	}
	return s.unreadable(fmt.Errorf("%s is damaged: %w; restore the Secret from a backup, or correct the gzipped JSON in its key %s. "+
		"Deleting it would lose the holds, history and generated values of every target in it", what, cause, dataKey))
}

func (s *shard) unreadable(err error) error {
	return fmt.Errorf("cannot read the Secret %s/%s, which contains records: %w", s.store.Namespace, s.name, err)
}

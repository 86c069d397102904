package store

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"

	"rules_k8s_stack/tools/internal/applier/state"
	"rules_k8s_stack/tools/internal/base/files"
)

// Version is the format of the records.
const Version = 1

// maxExpanded is room for about a million objects in one namespace.
const maxExpanded = 256 << 20

type shardContent[R any] struct {
	Version int `json:"version"`
	Records []R `json:"records"`
}

// encode returns one line of JSON. It writes damaged records back as they were.
func encode(records map[string]*state.Record, damaged ...damagedRecord) ([]byte, error) {
	content := shardContent[any]{Version: Version}
	for _, id := range slices.Sorted(maps.Keys(records)) {
		content.Records = append(content.Records, records[id])
	}
	for _, each := range damaged {
		content.Records = append(content.Records, each.text)
	}
	text, err := json.Marshal(content)
	return append(text, '\n'), err
}

// compress is quick, since a run that changes one object waits for it twice. Records are mostly digests, which no level shrinks.
func compress(text []byte) []byte { return files.Compress(text, files.Fast) }

func expand(data []byte) ([]byte, error) { return files.ExpandJSON(data, maxExpanded) }

func decode(text []byte) (map[string]*state.Record, error) {
	records := map[string]*state.Record{}
	var content shardContent[*state.Record]
	err := json.Unmarshal(text, &content)
	if content.Version > Version {
		return nil, &newerError{content.Version, Version}
	}
	if err != nil {
		return nil, err
	}
	for _, record := range content.Records {
		if record != nil {
			records[record.ID] = record
		}
	}
	return records, nil
}

// newerError reports a format that a later release wrote.
type newerError struct{ found, known int }

func (e *newerError) Error() string {
	return fmt.Sprintf("it has format version %d, and this release reads up to %d; upgrade rules_k8s_stack", e.found, e.known)
}

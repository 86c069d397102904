package store

import (
	"bytes"
	"os"
	"strings"
	"testing"

	"rules_k8s_stack/tools/internal/base/files"
)

// FuzzDecode varies the JSON, since gzip's checksum would turn away nearly any other change.
func FuzzDecode(f *testing.F) {
	f.Add([]byte(`{"version":1,"records":[null,{"id":"a","objects":[{"kind":"K","name":"n"}],"history":[{}]},{"id":"a"}]}`))
	fixture, err := os.ReadFile("testdata/version1.json")
	if err != nil {
		f.Fatal(err)
	}
	f.Add(fixture)
	f.Fuzz(func(t *testing.T, text []byte) {
		records, err := decode(text)
		if err != nil {
			return
		}
		once, err := encode(records)
		if err != nil {
			t.Fatalf("what was read cannot be written: %v", err)
		}
		if records, err = decode(once); err != nil {
			t.Fatalf("what was written cannot be read: %v", err)
		}
		if twice, _ := encode(records); !bytes.Equal(once, twice) {
			t.Error("reading and writing changed the records")
		}
	})
}

func TestAFloodOfEmptyRecordsIsRefused(t *testing.T) {
	flood := files.Compress([]byte(`{"version":1,"records":[`+strings.Repeat("{},", 1<<20)+`{}]}`), files.Fast)
	if _, err := expand(flood); err == nil || !strings.Contains(err.Error(), "more maps than the limit") {
		t.Errorf("got %v", err)
	}
}

package load

import (
	"slices"
	"testing"
)

func TestHiddenInReadsWhatRecordsKeep(t *testing.T) {
	for kept, want := range map[string][]string{
		"c2VjcmV0":                       {"c2VjcmV0"},
		`{"value":"drawn","args":"1f"}`:  {"drawn"},
		`{"value":{"Key":"private"}}`:    {"private"},
		`{"value":"name","public":true}`: nil,
	} {
		if got := hiddenIn(kept); !slices.Equal(got, want) {
			t.Errorf("%s: got %q, want %q", kept, got, want)
		}
	}
}

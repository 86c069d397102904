package forward

import (
	"errors"
	"strings"
	"testing"
	"time"

	"rules_k8s_stack/tools/internal/applier/load"
	"rules_k8s_stack/tools/internal/object/manifest"
	"rules_k8s_stack/tools/internal/object/redact"
	"rules_k8s_stack/tools/internal/spec/graph"
)

func TestTroubleIsMaskedWithTheSecretsOfEveryBuild(t *testing.T) {
	var told string
	f := New(Options{Trouble: func(err error) { told = err.Error() }})
	defer f.Close()
	hosts := []string{"first.db.example", "second.db.example"}
	for _, host := range hosts {
		secret := manifest.Object{Content: map[string]any{"apiVersion": "v1", "kind": "Secret", "stringData": map[string]any{"host": host}}}
		build := &load.Target{Graph: &graph.Graph{Root: &graph.Node{}}, Secrets: redact.NewScrubber([]manifest.Object{secret})}
		if _, err := f.Use(t.Context(), build); err != nil {
			t.Fatal(err)
		}
	}
	f.tell(&listener{told: map[string]time.Time{}}, "failed", errors.New("tried "+strings.Join(hosts, " and ")))
	if want := "tried " + redact.Mask + " and " + redact.Mask; !strings.HasSuffix(told, want) {
		t.Errorf("got %q, want it to end in %q", told, want)
	}
}

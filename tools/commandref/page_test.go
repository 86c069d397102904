package commandref

import (
	"flag"
	"os"
	"testing"

	"github.com/google/go-cmp/cmp"
)

var update = flag.Bool("update", false, "rewrite the page")

func TestThePageIsCurrent(t *testing.T) {
	const path = "../../docs/reference/commands.md"
	committed, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	current, err := Update(string(committed))
	if err != nil {
		t.Fatal(err)
	}
	if *update {
		if err := os.WriteFile(path, []byte(current), 0o644); err != nil {
			t.Fatal(err)
		}
	} else if diff := cmp.Diff(string(committed), current); diff != "" {
		t.Errorf("docs/reference/commands.md is stale; run ./dev tidy (-committed +current):\n%s", diff)
	}
}

// Package modelcheck plays random sequences of edits and runs, and compares every state with a
// model. The cluster is a map in memory, on which package decide runs alone. With the build tag
// apiserver, the tests have a real API server take the same steps, and agree with that map after each.
//
// The steps are edits of the sources, hand edits, whole and partial applies, rollbacks, deletes and holds, on
// three overlapping stacks and a canary. After each run nothing declared is missing, nothing dropped remains,
// no foreign object or kept volume is touched, and a run is refused only for a reason. After a failure, a kill
// or a rollback the model checks bounds, such as that every object of ours is in a record.
//
//	./dev test ./tools/internal/applier/modelcheck -v -seeds 5000 -steps 60    # more, and a count of what happened
//	./dev test ./tools/internal/applier/modelcheck -seed 17 -seeds 1 -shrink   # replay one, and shorten it
//	./dev model -run Server/random -seed 17 -seeds 1                           # the same on a server; needs a C compiler
//
// A failure prints its steps. Save them as testdata/NAME.steps, and both clusters play them.
package modelcheck

import (
	"flag"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

var (
	firstSeed = flag.Uint64("seed", 1, "the first seed")
	seeds     = flag.Uint64("seeds", 0, "how many seeds to play, in place of the test's default")
	length    = flag.Int("steps", 30, "the length of each sequence")
	shrinks   = flag.Bool("shrink", false, "search for a shorter sequence that fails too")
)

// checkSeed plays a seed's sequence in a world of newWorld's, and returns what happened in it.
func checkSeed(t *testing.T, seed uint64, newWorld func() *world) tally {
	w := newWorld()
	steps, err := w.play(generate(seed, *length))
	if err != nil && *shrinks {
		steps = shrink(steps, func(shorter sequence) bool {
			_, failure := newWorld().play(shorter)
			if failure != nil {
				err = failure
			}
			return failure != nil
		})
	}
	if err != nil {
		t.Errorf("%v\n\n%s\nReplay it with -seed=%d -seeds=1 -steps=%d, and add -shrink to shorten it.", err, steps, seed, *length)
	}
	return w.counts
}

// savedSequences returns, by name, those that once failed and those that tour a feature.
func savedSequences(t *testing.T) map[string]sequence {
	paths, err := filepath.Glob("testdata/*.steps")
	if err != nil || len(paths) == 0 {
		t.Fatalf("found no sequences: %v", err)
	}
	saved := map[string]sequence{}
	for _, path := range paths {
		text, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		saved[strings.TrimSuffix(filepath.Base(path), ".steps")] = parseSequence(string(text))
	}
	return saved
}

// tally counts what was really done, as opposed to steps that did nothing.
type tally map[string]int

func (sum tally) add(other tally) {
	for what, count := range other {
		sum[what] += count
	}
}

func (sum tally) log(t *testing.T) {
	for _, what := range slices.Sorted(maps.Keys(sum)) {
		t.Logf("%7d %s", sum[what], what)
	}
}

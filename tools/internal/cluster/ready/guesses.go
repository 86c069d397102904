package ready

import (
	"fmt"
	"maps"
	"slices"
	"sync"

	"rules_k8s_stack/tools/internal/object/manifest"
)

// Guesses gathers the objects that count as ready for want of evidence. The zero value is empty.
type Guesses struct {
	mutex   sync.Mutex
	lacking map[manifest.ID]string
}

// Add keeps the Guess of an object's verdict, if it has one.
func (g *Guesses) Add(id manifest.ID, guess string) {
	if guess == "" {
		return
	}
	g.mutex.Lock()
	defer g.mutex.Unlock()
	if g.lacking == nil {
		g.lacking = map[manifest.ID]string{}
	}
	g.lacking[id] = guess
}

// Lines returns one sentence for each kind.
func (g *Guesses) Lines() []string {
	g.mutex.Lock()
	defer g.mutex.Unlock()
	byKind := map[string][]manifest.ID{}
	for _, id := range slices.SortedFunc(maps.Keys(g.lacking), manifest.ID.Compare) {
		byKind[id.GroupKind().String()] = append(byKind[id.GroupKind().String()], id)
	}
	var lines []string
	for _, kind := range slices.Sorted(maps.Keys(byKind)) {
		ids := byKind[kind]
		who := ids[0].String() + " is"
		if len(ids) > 1 {
			who = fmt.Sprintf("%s and %d more of its kind are", ids[0], len(ids)-1)
		}
		lines = append(lines, fmt.Sprintf("%s assumed to be ready: %s; to say what to wait for, set `ready_when`", who, g.lacking[ids[0]]))
	}
	return lines
}

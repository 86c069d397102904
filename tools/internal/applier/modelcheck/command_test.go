package modelcheck

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"rules_k8s_stack/tools/internal/applier/decide"
	"rules_k8s_stack/tools/internal/applier/event"
	"rules_k8s_stack/tools/internal/applier/state"
	spec "rules_k8s_stack/tools/internal/spec/canary"
	"rules_k8s_stack/tools/internal/spec/graph"
)

// command is one run of the applier. Its flags are the command line's, and these:
//
//	prune-all        --prune=all
//	killed=N         it dies after N writes; a server ignores that
//	invalid=OBJECT   the manifest has a label that no server accepts
//	bad-metrics      the candidate fails its objective
//	expired          the hold has run out
//	id               root is a unit, known only from its record
type command struct {
	source
	verb, root string
	flags      map[string]string
	// revision is the one to roll back to.
	revision int
}

func parseCommand(s source, words step) command {
	c := command{source: s, verb: words[0], root: words[1], flags: map[string]string{}}
	for _, flag := range words[2:] {
		name, value, _ := strings.Cut(flag, "=")
		c.flags[name] = value
	}
	return c
}

func (c command) has(flag string) bool {
	_, found := c.flags[flag]
	return found
}

func (c command) number(flag string) int {
	number, _ := strconv.Atoi(c.flags[flag]) // One that is absent is 0.
	return number
}

func (c command) with(flag string) command {
	c.flags = maps.Clone(c.flags)
	c.flags[flag] = ""
	return c
}

func (c command) selection() graph.Selection {
	switch only := c.flags["only"]; {
	case only == "":
		return graph.Selection{Shallow: c.has("shallow")}
	case c.units[only] != nil:
		return graph.Selection{Only: []string{only}}
	default:
		return graph.Selection{Only: []string{kindOf(only).skeleton.GroupKind().Kind + "/" + only}}
	}
}

func (c command) policy() decide.Policy {
	policy := decide.Policy{
		AllowEmpty: c.verb != "rollback", TrustHistory: true, Sequence: uint64(c.number("sequence")),
		Adopt: c.has("adopt"), IgnoreHolds: c.has("ignore-holds"), CreateNamespace: c.has("create-namespace"),
		Canary: decide.CanaryPolicy{Step: c.has("step"), Skip: c.has("skip-canary"), Abort: c.has("abort-canary")},
	}
	if c.has("prune-all") {
		policy.Prune = decide.PruneAll
	}
	if c.has("max-prune") {
		policy.MaxPrune = new(c.number("max-prune"))
	}
	switch c.verb {
	case "delete":
		policy.Verb = decide.Delete
	case "unhold":
		policy.Verb = decide.Hold
	case "hold":
		if policy.Verb, policy.Hold = decide.Hold, (&state.Hold{Who: "somebody", Reason: "a fix by hand"}); c.has("expired") {
			policy.Hold.Until = time.Unix(1, 0).UTC()
		}
	}
	return policy
}

// The ways in which a run ends, besides the outcomes of a revision.
const (
	refused state.Outcome = "refused"
	killed                = state.Unfinished
)

// outcome is what came of a command.
type outcome struct {
	*decide.ChangeSet
	ending state.Outcome
	// ran holds the events for which each unit's hook was started.
	ran map[string][]string
}

// guards tells the refusals of a whole run by their words.
var guards = map[string]string{
	"--max-prune is": "max-prune", "a newer release": "sequence", "is held by": "hold", "is protected": "protection",
	"has no namespace": "namespace", "it has nothing in": "not deployed", "nothing to abort": "no experiment",
}

// refusals names the guards that refuse a change set, and the objects that it refuses.
func refusals(c *decide.ChangeSet) set {
	found := set{}
	for _, err := range c.Refusals {
		var known bool
		for words, guard := range guards {
			if strings.Contains(err.Error(), words) {
				found[guard], known = true, true
			}
		}
		if !known {
			found[err.Error()] = true
		}
	}
	for _, s := range c.Refused() {
		found[nameOf(s.ID.Name)] = true
	}
	return found
}

// decided lists a change set's steps and refusals.
func decided(c *decide.ChangeSet) []string {
	lines := []string{fmt.Sprint("refusals: ", refusals(c).sorted())}
	for _, s := range slices.Concat(c.Steps, c.Hooks, c.Removals) {
		lines = append(lines, fmt.Sprintf("%s %s %s %s", s.Action, s.ID, s.Hook, s.Reason))
	}
	return lines
}

// silence is a Reporter with nobody to tell.
type silence struct{}

func (silence) Note(string, ...any)                     {}
func (silence) Warn(string, ...any)                     {}
func (silence) Log(string, string)                      {}
func (silence) Begin([]*graph.Stage, bool)              {}
func (silence) End()                                    {}
func (silence) Stage(*graph.Stage, event.State, string) {}
func (silence) Object(event.Object)                     {}
func (silence) Iteration(string, spec.Iteration, int)   {}
func (silence) Image(event.Push)                        {}
func (silence) Ask(string) (string, error)              { return "", errors.New("nobody is there") }

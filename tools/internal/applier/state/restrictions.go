package state

import (
	"slices"
	"strings"
	"time"
)

// Hold keeps applies away from a unit.
type Hold struct {
	Who    string    `json:"who"`
	Reason string    `json:"reason"`
	At     time.Time `json:"at"`
	// Until is zero if only `unhold` ends it.
	Until time.Time `json:"until,omitzero"`
}

// InForce reports whether there is a hold, and it has not run out.
func (h *Hold) InForce(now time.Time) bool {
	return h != nil && (h.Until.IsZero() || now.Before(h.Until))
}

func (h *Hold) String() string {
	return "held by " + h.Who + " until " + ending(h.Until, "unhold") + ": " + h.Reason
}

// Freeze keeps all changing runs out of a namespace.
type Freeze struct {
	Who, Reason string
	// Until is zero if only `unfreeze` ends it.
	At, Until time.Time
	// Breaches tells of the latest runs that broke it, a line each.
	Breaches []string
}

// InForce reports whether there is a freeze, and it has not run out.
func (f *Freeze) InForce(now time.Time) bool {
	return f != nil && (f.Until.IsZero() || now.Before(f.Until))
}

func (f *Freeze) String() string {
	return "frozen by " + f.Who + " until " + ending(f.Until, "unfreeze") + ": " + f.Reason
}

// ending names what ends a hold or a freeze: its time or, if it has none, a verb.
func ending(until time.Time, verb string) string {
	if until.IsZero() {
		return "`" + verb + "`"
	}
	return until.UTC().Format(time.RFC3339)
}

// Protection is the marks of a namespace.
type Protection struct {
	// Environments holds the ids of the protected environments that may change it.
	Environments []string
	// Shared is set if targets are fixed to it, and so more environments may come. Otherwise it is one environment's own.
	Shared bool
}

// IsProtected reports whether there is any mark.
func (p Protection) IsProtected() bool { return len(p.Environments) > 0 }

// Has reports whether one of the marks is an environment's.
func (p Protection) Has(environment string) bool { return slices.Contains(p.Environments, environment) }

func (p Protection) String() string { return strings.Join(p.Environments, " and ") }

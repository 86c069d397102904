package event

import (
	"time"

	"rules_k8s_stack/tools/internal/applier/state"
)

// Overview is what `list` adds to a record. It covers all that is below it: members and dependencies, at any depth.
type Overview struct {
	Namespace string `json:"namespace"`
	// Target is set if it was run itself, or nothing in its namespace contains it.
	Target bool   `json:"target"`
	Health string `json:"health"`
	// Reason names one object that is not ready, or says why Health is unknown.
	Reason     string     `json:"reason,omitempty"`
	LastChange *Change    `json:"lastChange,omitempty"`
	Holds      []HeldUnit `json:"holds,omitempty"`

	AllObjects int  `json:"-"`
	Unfinished bool `json:"-"`
}

// The values of Overview.Health.
const (
	HealthReady    = "ready"
	HealthNotReady = "not ready"
	HealthUnknown  = "unknown"
)

// Change is a run that changed a target.
type Change struct {
	// Through is the id of the target that was run, whose revision this is.
	Through  string `json:"through"`
	Revision int    `json:"revision"`
	Who      string `json:"who"`
	When     string `json:"when"`
	Commit   string `json:"commit,omitempty"`
	Dirty    bool   `json:"dirty,omitempty"`
	Outcome  string `json:"outcome,omitempty"`
}

// HeldUnit is a hold, with the unit that it is on.
type HeldUnit struct {
	ID string `json:"id"`
	Hold
}

// Recorded is a target of which a namespace has a record.
type Recorded struct {
	ID       string `json:"id"`
	Kind     string `json:"kind"`
	Objects  int    `json:"objects"`
	Finished bool   `json:"finished"`
	Hold     *Hold  `json:"hold,omitempty"`
	// Overview is set by `list`.
	*Overview
}

// Hold keeps applies away from a unit.
type Hold struct {
	Who    string `json:"who"`
	Reason string `json:"reason"`
	Until  string `json:"until,omitempty"`
}

// NewRecorded returns what a result says of a record.
func NewRecorded(r *state.Record, now time.Time) Recorded {
	recorded := Recorded{ID: r.CurrentID(), Kind: string(r.Kind), Objects: len(r.Objects), Finished: r.Finished()}
	if r.Hold.InForce(now) {
		recorded.Hold = &Hold{Who: r.Hold.Who, Reason: r.Hold.Reason, Until: timestamp(r.Hold.Until)}
	}
	return recorded
}

// Freeze keeps changing runs out of a namespace.
type Freeze struct {
	Namespace string `json:"namespace"`
	Who       string `json:"who"`
	Reason    string `json:"reason"`
	Since     string `json:"since,omitempty"`
	Until     string `json:"until,omitempty"`
	// Breaches tells of the latest runs that broke it.
	Breaches []string `json:"breaches,omitempty"`

	// Summary says it all to people.
	Summary string `json:"-"`
}

// NewFreeze returns what a result says of a namespace's freeze.
func NewFreeze(namespace string, f *state.Freeze) Freeze {
	return Freeze{
		Namespace: namespace, Who: f.Who, Reason: f.Reason, Since: timestamp(f.At), Until: timestamp(f.Until), Breaches: f.Breaches,
		Summary: f.String(),
	}
}

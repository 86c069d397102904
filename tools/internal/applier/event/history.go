package event

import (
	"cmp"
	"fmt"
	"time"

	"rules_k8s_stack/tools/internal/applier/state"
)

// Revision is one changing run of a target.
type Revision struct {
	// Run names that of another target as `rollback` takes it: ID@NUMBER.
	Run      string `json:"run,omitempty"`
	Revision int    `json:"revision"`
	Who      string `json:"who"`
	When     string `json:"when"`
	Commit   string `json:"commit,omitempty"`
	Dirty    bool   `json:"dirty,omitempty"`
	Outcome  string `json:"outcome"`
	// BrokeFreezes tells of each freeze that it broke, and Withheld names the units that holds kept it from deploying.
	BrokeFreezes []string `json:"brokeFreezes,omitempty"`
	Withheld     []string `json:"withheld,omitempty"`
	// Restores is the revision that a rollback went back to.
	Restores int `json:"restores,omitempty"`
	// RestoresRun takes its place, as ID@NUMBER, if that was another target's.
	RestoresRun string `json:"restoresRun,omitempty"`
	// Units contains the units that it changed, and Images theirs.
	Units  []string `json:"units,omitempty"`
	Images []string `json:"images,omitempty"`
}

// RestoredName is what messages call the run that a rollback went back to.
func (r *Result) RestoredName() string {
	return cmp.Or(r.RestoredRun, fmt.Sprintf("revision %d", r.Restored))
}

// NewRevision returns what a result says of a revision.
func NewRevision(r state.Revision) Revision {
	return Revision{
		Revision: r.Number, Who: r.Who, When: timestamp(r.At), Commit: r.Commit, Dirty: r.Dirty,
		BrokeFreezes: r.BrokeFreezes, Withheld: r.Withheld,
		Outcome: outcomeOf(r), Restores: r.Restores, Units: r.Units, Images: r.Images,
	}
}

// outcomeOf tells an incomplete revision from a whole one. Both are stored as good, since either can be gone back to.
func outcomeOf(r state.Revision) string {
	if r.Outcome == state.Succeeded && len(r.Withheld) > 0 {
		return "incomplete"
	}
	return string(r.Outcome)
}

func timestamp(t time.Time) string {
	if t.IsZero() {
		return ""
	}
	return t.UTC().Format(time.RFC3339)
}

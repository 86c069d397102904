package state

import (
	"cmp"
	"slices"
	"time"
)

// Revision is one changing run of a target.
type Revision struct {
	Number  int       `json:"number"`
	Who     string    `json:"who"`
	At      time.Time `json:"at"`
	Commit  string    `json:"commit,omitempty"`
	Outcome Outcome   `json:"outcome"`
	// Order places the run among those of all targets; see NextOrder.
	Order int64 `json:"order,omitempty"`
	// Dirty is set if the workspace was known to have edits on top of Commit.
	Dirty bool `json:"dirty,omitempty"`
	// BrokeFreezes tells of each freeze that the run broke, and Withheld names the units that holds kept it from deploying.
	BrokeFreezes []string `json:"broke_freezes,omitempty"`
	Withheld     []string `json:"withheld,omitempty"`
	// Dev is set if `dev` made it.
	Dev bool `json:"dev,omitempty"`
	// Restores is the revision that a rollback went back to.
	Restores int `json:"restores,omitempty"`
	// Back takes its place if that was another target's.
	Back *Run `json:"back,omitempty"`
	// Units holds the labels of the units that the run changed, and Images their images.
	Units  []string `json:"units,omitempty"`
	Images []string `json:"images,omitempty"`
	// Dropped holds the dependencies that the run took out of their groups and left deployed, and Retired those
	// that it pruned after an earlier run had done that. The snapshots in between have nothing of them.
	Dropped []Stray `json:"dropped,omitempty"`
	Retired []Stray `json:"retired,omitempty"`
	// Snapshots holds what was deployed. Only a good revision has any.
	Snapshots []Snapshot `json:"snapshots,omitempty"`
}

// Stray is a former dependency, and Group the id of the group that had it.
type Stray struct {
	ID    string `json:"id"`
	Name  string `json:"name"`
	Group string `json:"group"`
}

// Outcome is how a revision ended.
type Outcome string

// The outcomes.
const (
	// Unfinished stands while the run goes on, and stays if it is killed.
	Unfinished Outcome = "unfinished"
	Succeeded  Outcome = "succeeded"
	Failed     Outcome = "failed"
	// Paused means that a canary's experiment goes on, and Rejected that its candidate lost.
	Paused   Outcome = "paused"
	Rejected Outcome = "rejected"
)

// Snapshot points to the part of a revision that one namespace keeps.
type Snapshot struct {
	Namespace string `json:"namespace"`
	// Server and Context are set if that is in another cluster.
	Server  string `json:"server,omitempty"`
	Context string `json:"context,omitempty"`
	Digest  string `json:"digest"`
	// Salt goes into the digest, which names the Secrets: more people see those names than
	// may read the values, and could otherwise check a guess against them.
	Salt string `json:"salt,omitempty"`
	// Pieces counts the Secrets that it takes if it has its own.
	Pieces int `json:"pieces"`
}

// History lists a target's revisions, oldest first.
type History []Revision

// Find returns a revision, or nil.
func (h History) Find(number int) *Revision {
	if i := slices.IndexFunc(h, func(revision Revision) bool { return revision.Number == number }); i >= 0 {
		return &h[i]
	}
	return nil
}

// Latest returns the newest revision, or nil.
func (h History) Latest() *Revision {
	if len(h) == 0 {
		return nil
	}
	return &h[len(h)-1]
}

// LastGood returns the newest revision that succeeded, or nil. It may have no snapshots, but
// one before it is not what was live.
func (h History) LastGood() *Revision {
	for i, revision := range slices.Backward(h) {
		if revision.Outcome == Succeeded {
			return &h[i]
		}
	}
	return nil
}

// Undo returns the revision that undoes the latest one, or nil. If a rollback
// broke off, that is where it was going, not the release that it was to undo.
func (h History) Undo() *Revision {
	latest := h.Latest()
	switch {
	case latest == nil:
		return nil
	case latest.Restores > 0 && latest.Outcome != Succeeded:
		return h.Find(latest.Restores)
	default:
		return h[:len(h)-1].LastGood()
	}
}

// Previous returns the revision that a rollback goes to by default, or nil. It looks past
// applies that deployed the same again, as one does that only mends a hand edit. It never
// looks past a rollback, so that repeating one doesn't go back ever further.
func (h History) Previous() *Revision {
	undo := h.Undo()
	if undo == nil || undo.IsRollback() || h.Latest().IsRollback() || !h.Latest().DeploysSame(undo) {
		return undo
	}
	through := slices.IndexFunc(h, func(revision Revision) bool { return revision.Number == undo.Number })
	return cmp.Or(h[:through+1].Previous(), undo)
}

// WithoutIdleEnd drops the latest revisions that only tell of a hold: they changed nothing, so there is nothing of them to undo.
func (h History) WithoutIdleEnd() History {
	for len(h) > 1 {
		if r := h.Latest(); r.Outcome != Succeeded || len(r.Withheld) == 0 || len(r.Units) > 0 || h[len(h)-2].Outcome != Succeeded {
			break
		}
		h = h[:len(h)-1]
	}
	return h
}

// CanBeRestored reports whether there is such a revision, and it has saved what it deployed.
func (r *Revision) CanBeRestored() bool { return r != nil && len(r.Snapshots) > 0 }

// DeploysSame reports whether two good revisions hold the same manifests.
func (r *Revision) DeploysSame(other *Revision) bool {
	return len(r.Snapshots) > 0 && slices.Equal(r.Snapshots, other.Snapshots)
}

// withoutEarlierSaves returns the history with one revision for each stretch of `dev`: its last, and before
// a failed one the last good one.
func (h History) withoutEarlierSaves() (kept History) {
	lastGood := h.LastGood()
	for i := range h {
		if !h[i].Dev || i == len(h)-1 || !h[i+1].Dev || &h[i] == lastGood {
			kept = append(kept, h[i])
		}
	}
	return kept
}

// Trim returns the newest limit revisions, and those that a failed run needs to be undone.
func (h History) Trim(limit int) History {
	var kept History
	h = h.withoutEarlierSaves()
	lastGood, undo := h.LastGood(), h.Undo()
	for i := range h {
		if i >= len(h)-limit || &h[i] == lastGood || (&h[i] == undo && h.Latest().Outcome != Succeeded) {
			kept = append(kept, h[i])
		}
	}
	return kept
}

// WithOnlyLastGoodSnapshots returns the history with no snapshots but those of its last good revision.
func (h History) WithOnlyLastGoodSnapshots() History {
	thinned := slices.Clone(h)
	for i := range h {
		if &h[i] != h.LastGood() {
			thinned[i].Snapshots = nil
		}
	}
	return thinned
}

// FailedAfter returns the history with the good revisions after one marked as failed.
func (h History) FailedAfter(number int) History {
	marked := slices.Clone(h)
	for i, revision := range h {
		if revision.Number > number && revision.Outcome == Succeeded {
			marked[i].Outcome, marked[i].Snapshots = Failed, nil
		}
	}
	return marked
}

// Snapshots returns those of all revisions.
func (h History) Snapshots() (all []Snapshot) {
	for _, revision := range h {
		all = append(all, revision.Snapshots...)
	}
	return all
}

// Run is the last revision in which one target changed a unit or a group.
type Run struct {
	Target   Ref       `json:"target"`
	Revision int       `json:"revision"`
	Who      string    `json:"who"`
	At       time.Time `json:"at"`
	Order    int64     `json:"order,omitempty"`
}

// NextOrder returns the order of a run that has read some records: above all in them, whatever
// any clock says. Between runs that share no record, the server's time decides.
func NextOrder(serverTime time.Time, read []*Record) int64 {
	order := serverTime.UnixMilli()
	for _, found := range read {
		for _, revision := range found.History {
			order = max(order, revision.Order+1)
		}
		for _, run := range found.ChangedBy {
			order = max(order, run.Order+1)
		}
		for _, version := range found.Versions {
			order = max(order, version.Order+1)
		}
	}
	return order
}

// After reports whether a run came after a revision. Those with no order are the oldest, and
// have only their times.
func (r Run) After(revision Revision) bool { return r.Compare(revision.RunOf(r.Target)) > 0 }

// maxRuns bounds the targets that a record remembers.
const maxRuns = 16

// NoteRun makes run the newest in ChangedBy, in place of its target's earlier one.
func (r *Record) NoteRun(run Run) {
	runs := append(slices.DeleteFunc(r.ChangedBy, func(other Run) bool { return other.Target == run.Target }), run)
	r.ChangedBy = runs[max(0, len(runs)-maxRuns):]
}

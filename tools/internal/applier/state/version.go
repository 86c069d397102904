package state

import (
	"cmp"
	"fmt"
	"slices"
)

// Version is a run that changed a unit or a group, through whichever target. Only a good one can be returned to.
type Version struct {
	Run
	Outcome  Outcome  `json:"outcome"`
	Commit   string   `json:"commit,omitempty"`
	Dirty    bool     `json:"dirty,omitempty"`
	Dev      bool     `json:"dev,omitempty"`
	Rollback bool     `json:"rollback,omitempty"`
	Images   []string `json:"images,omitempty"`
	// Confirms is set if the run changed nothing, and only found good what a failed run had written.
	Confirms bool `json:"confirms,omitempty"`
	// Snapshot has the manifests, in the archive that the unit's namespace has for Target. It stays there
	// for as long as a version points to it, whatever becomes of Target's own history.
	Snapshot *Snapshot `json:"snapshot,omitempty"`
}

// NewVersion returns what a revision of a target makes of a unit.
func NewVersion(target Ref, r Revision) Version {
	return Version{Run: r.RunOf(target), Outcome: r.Outcome, Commit: r.Commit, Dirty: r.Dirty, Dev: r.Dev, Rollback: r.IsRollback()}
}

// RunOf returns the revision as the records of units know it.
func (r Revision) RunOf(target Ref) Run {
	return Run{Target: target, Revision: r.Number, Who: r.Who, At: r.At, Order: r.Order}
}

// IsRollback reports whether the revision went back to an earlier run.
func (r Revision) IsRollback() bool { return r.Restores > 0 || r.Back != nil }

// Compare orders runs in time.
func (r Run) Compare(other Run) int {
	return cmp.Or(cmp.Compare(r.Order, other.Order), r.At.Compare(other.At))
}

// Is reports whether two runs are the same. A target that was deleted starts its numbers again.
func (r Run) Is(other Run) bool {
	return r.Target == other.Target && r.Revision == other.Revision && r.At.Equal(other.At)
}

// NameOf returns how `history` lists a run and `rollback` takes it, given the records of a namespace.
func (r Records) NameOf(run Run, namespace string) string {
	return fmt.Sprintf("%s@%d", r.CurrentID(run.Target, namespace), run.Revision)
}

// Versions lists those of one unit or group, oldest first.
type Versions []Version

// maxVersions bounds the runs that a record lists.
const maxVersions = 10

// LastGood returns the newest version that succeeded, or nil.
func (v Versions) LastGood() *Version {
	for i, version := range slices.Backward(v) {
		if version.Outcome == Succeeded {
			return &v[i]
		}
	}
	return nil
}

// EndsBadly reports whether the latest run has not succeeded.
func (v Versions) EndsBadly() bool { return len(v) > 0 && v[len(v)-1].Outcome != Succeeded }

// Before returns the version that undoing some runs leads to, or nil: the last good one before
// the first of them that succeeded. Runs that failed made no version, so undoing only those leads to the last good one.
func (v Versions) Before(undone func(Run) bool) *Version {
	if i := slices.IndexFunc(v, func(version Version) bool { return version.Outcome == Succeeded && undone(version.Run) }); i >= 0 {
		return v[:i].LastGood()
	}
	return v.LastGood()
}

// Superseding returns the last good version if it came after all the undone runs, so that nothing is left of them.
func (v Versions) Superseding(undone func(Run) bool) *Version {
	for i, version := range slices.Backward(v) {
		if undone(version.Run) {
			return v[i+1:].LastGood()
		}
	}
	return nil
}

// AndConfirming adds to some undone runs those that only confirmed their work.
func (v Versions) AndConfirming(undone func(Run) bool) func(Run) bool {
	return func(run Run) bool {
		i := slices.IndexFunc(v, func(version Version) bool { return version.Is(run) })
		for ; i > 0 && v[i].Confirms && !undone(run); i-- {
			run = v[i-1].Run
		}
		return undone(run)
	}
}

// WithoutSnapshots returns the versions as mere lines of a history.
func (v Versions) WithoutSnapshots() Versions {
	bare := slices.Clone(v)
	for i := range bare {
		bare[i].Snapshot = nil
	}
	return bare
}

// With returns the versions with a run's as the newest.
func (v Versions) With(version Version) Versions {
	return append(slices.DeleteFunc(slices.Clone(v), func(other Version) bool { return other.Is(version.Run) }), version).Trim()
}

// Trim keeps the newest versions and the last two good ones, and of a stretch of `dev` only its end. A snapshot is held on to by
// those two, and by a version that another target has replaced, whose rollback needs it.
func (v Versions) Trim() (kept Versions) {
	good := 0
	var next, nextGood *Version
	for i, version := range slices.Backward(v) {
		isGood := version.Outcome == Succeeded
		savedOver := version.Dev && next != nil && next.Dev && next.Target == version.Target && (!isGood || good > 0)
		if next = &v[i]; savedOver {
			continue
		}
		needed := isGood && good < 2
		if !needed && (!isGood || nextGood.Target == version.Target) {
			version.Snapshot = nil
		}
		if isGood {
			good, nextGood = good+1, &v[i]
		}
		if needed || len(kept) < maxVersions {
			kept = append(kept, version)
		}
	}
	slices.Reverse(kept)
	return kept
}

// Targets finds the record of a run's target, as the records of one namespace point to it. It returns nil if it cannot.
type Targets func(Ref) *Record

// Targets finds those among a namespace's own records.
func (r Records) Targets(namespace string) Targets {
	return func(ref Ref) *Record {
		if ref.Server != "" || ref.Namespace != namespace {
			return nil
		}
		record, _ := r.Find(ref.ID) // A damaged one has no history to offer.
		return record
	}
}

func (t Targets) history(ref Ref) History { return cmp.Or(t(ref), &Record{}).History }

// VersionsOf returns those of a record in a namespace. An earlier release wrote none, so there they
// are worked out from the histories of the targets that changed it.
func (t Targets) VersionsOf(record *Record, namespace string) (versions Versions) {
	if len(record.Versions) > 0 {
		return record.Versions
	}
	name := record.Name()
	for _, last := range record.ChangedBy {
		listed, owed := false, false
		for _, revision := range t.history(last.Target) {
			version := NewVersion(last.Target, revision)
			isLast, isGood := version.Is(last), revision.Outcome == Succeeded
			if isLast || (owed && isGood) || (revision.Number < last.Revision && slices.Contains(revision.Units, name)) {
				version.Snapshot = revision.snapshotIn(namespace, last.Target)
				versions, listed, owed = append(versions, version), listed || isLast, !isGood
			}
		}
		if !listed && record.Completed != "" {
			versions = append(versions, Version{Run: last, Outcome: Succeeded})
		}
	}
	slices.SortStableFunc(versions, func(a, b Version) int { return a.Compare(b.Run) })
	return versions
}

func (r Revision) snapshotIn(namespace string, target Ref) *Snapshot {
	for _, pointer := range r.Snapshots {
		if pointer.Namespace == namespace && (pointer.Server == "") == (target.Server == "") {
			return &pointer
		}
	}
	return nil
}

// Copies returns the snapshots that have one of a unit's versions: its own, and that of a
// revision which its target made before the unit changed again.
func (t Targets) Copies(versions Versions, version Version, namespace string) (copies []Snapshot) {
	if version.Snapshot != nil {
		copies = append(copies, *version.Snapshot)
	}
	next := slices.IndexFunc(versions, func(other Version) bool { return other.Outcome == Succeeded && other.Compare(version.Run) > 0 })
	for _, revision := range t.history(version.Target) {
		run, pointer := revision.RunOf(version.Target), revision.snapshotIn(namespace, version.Target)
		if pointer != nil && run.Compare(version.Run) >= 0 && (next < 0 || run.Compare(versions[next].Run) < 0) {
			return append(copies, *pointer)
		}
	}
	return copies
}

// Above returns the groups that have a record of a namespace below them, as far as that namespace knows.
func (t Targets) Above(record *Record) (groups []Ref) {
	groups = slices.Clone(record.UsedBy)
	for i := 0; i < len(groups); i++ {
		groups = Link(groups, cmp.Or(t(groups[i]), &Record{}).UsedBy...)
	}
	return groups
}

// Below returns a record and those that it leads to, each once. With ownOnly, that leaves out the
// dependencies of a group that has members.
func (t Targets) Below(record *Record, ownOnly bool) []*Record {
	found, seen := []*Record{record}, map[string]bool{record.ID: true}
	for i := 0; i < len(found); i++ {
		refs := found[i].Members
		if !ownOnly || len(refs) == 0 {
			refs = slices.Concat(refs, found[i].Deps)
		}
		for _, ref := range refs {
			if child := t(ref); child != nil && !seen[child.ID] {
				found, seen[child.ID] = append(found, child), true
			}
		}
	}
	return found
}

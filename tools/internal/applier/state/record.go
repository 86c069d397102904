// Package state holds the data that passes between the parts of the applier: what is desired,
// what was observed, and the records of what each target has applied. It does no I/O.
package state

import (
	"cmp"
	"slices"

	"k8s.io/apimachinery/pkg/types"

	"rules_k8s_stack/tools/internal/object/diff"
	"rules_k8s_stack/tools/internal/object/manifest"
	"rules_k8s_stack/tools/internal/spec/plan"
)

// Record is what one unit or group has applied.
type Record struct {
	ID    string    `json:"id"`
	Label string    `json:"label,omitempty"`
	Kind  plan.Kind `json:"kind"`
	// Renamed holds the ids that `moved_from` has given it since, the current one last.
	Renamed []string `json:"renamed,omitempty"`
	// Indirect is set while this is deployed only as a part or a dependency of other targets.
	Indirect bool `json:"indirect,omitempty"`
	// Revision counts the changing applies of which this was the target.
	Revision int `json:"revision,omitempty"`
	// History holds the latest of them.
	History History `json:"history,omitempty"`
	// ChangedBy holds the targets whose runs changed this one, the latest last.
	ChangedBy []Run `json:"changed_by,omitempty"`
	// Versions holds the latest runs that changed it, through whichever target.
	Versions Versions `json:"versions,omitempty"`
	// Past takes their place, with no snapshots, from a delete that spares some objects until the next apply.
	Past Versions `json:"past,omitempty"`
	// Sequence is the highest --sequence that has been deployed.
	Sequence uint64 `json:"sequence,omitempty"`
	Hold     *Hold  `json:"hold,omitempty"`
	// Experiment is a canary's, from its start until its version is promoted or given up.
	Experiment *Experiment `json:"experiment,omitempty"`

	Objects []Entry `json:"objects,omitempty"`
	// Claims holds what the unit's StatefulSets have left in the record's namespace, from a delete until the next apply.
	Claims []Claim `json:"claims,omitempty"`
	// Completed is the digest of the whole unit as last deployed to the end, hooks
	// included. It is empty until that has happened once.
	Completed string `json:"completed,omitempty"`
	// HooksOwed is "install", "upgrade" or "rollback" from when a deploy with hooks
	// begins until it has succeeded.
	HooksOwed string `json:"hooks_owed,omitempty"`
	// Generated holds the values that a deferred chart or a k8s_secret made up on its first deploy.
	Generated map[string]string `json:"generated,omitempty"`
	// Release is a chart's release name, or secret/NAME, by which a renamed target finds them.
	Release string `json:"release,omitempty"`
	// Chart is how far a helm_object's release has come.
	Chart Chart `json:"chart,omitzero"`
	// Config holds the hashed names and the versions of the configuration that the objects use.
	Config []plan.ConfigUse `json:"config,omitempty"`

	Members []Ref `json:"members,omitempty"`
	Deps    []Ref `json:"deps,omitempty"`
	// UsedBy holds the groups that have this as a member or a dependency. They may
	// be in namespaces that a reader of this record cannot see.
	UsedBy []Ref `json:"used_by,omitempty"`
	// Dropped holds the former dependencies that were left deployed, and DroppedBy the groups that left this one.
	Dropped   []Ref `json:"dropped,omitempty"`
	DroppedBy []Ref `json:"dropped_by,omitempty"`
}

// Ref points from one record to another.
type Ref struct {
	ID        string `json:"id"`
	Namespace string `json:"namespace"`
	// Server is set if the other record is in another cluster.
	Server string `json:"server,omitempty"`
}

// Claim is a PersistentVolumeClaim that a StatefulSet made.
type Claim struct {
	Name        string    `json:"name"`
	UID         types.UID `json:"uid"`
	StatefulSet string    `json:"stateful_set"`
}

// Progress is how far an object has come.
type Progress string

// The states of an entry.
const (
	// Pending is recorded before a write, and stays if the deploy fails or is killed.
	Pending Progress = "pending"
	// Applied means written, by a run that did not wait.
	Applied Progress = "applied"
	// Ready means written and seen ready.
	Ready Progress = "ready"
	// Hook marks what a hook may have left behind.
	Hook Progress = "hook"
)

// Entry is one object, and how it stood right after it was written.
type Entry struct {
	manifest.ID
	State Progress `json:"state"`
	// Hash is the digest of the manifest.
	Hash string `json:"hash,omitempty"`
	// Replaced is the Hash that a Secret had in the last good version, if runs that have yet to succeed overwrote its very values.
	Replaced string `json:"replaced,omitempty"`
	// Adopted is set if the object was somebody else's before.
	Adopted bool `json:"adopted,omitempty"`
	// Carried is set on a StatefulSet while a run creates it again.
	Carried *diff.Carried `json:"carried,omitempty"`
	// Sizes holds what a claim or a StatefulSet's templates asked for when last applied, as in "data=1Gi logs=2Gi".
	// Outgrown is set if one of them was left larger than that.
	Sizes    string `json:"sizes,omitempty"`
	Outgrown bool   `json:"outgrown,omitempty"`

	UID             types.UID `json:"uid,omitempty"`
	ResourceVersion string    `json:"resource_version,omitempty"`
	Generation      int64     `json:"generation,omitempty"`
	// Fingerprint is the digest of the live object without its status.
	Fingerprint string `json:"fingerprint,omitempty"`
	// ReadyVersion is the resourceVersion at which the object was seen ready.
	ReadyVersion string `json:"ready_version,omitempty"`
}

// IsLive reports whether a Secret still has the values that were written. declared is any normalized manifest of it.
func (e *Entry) IsLive(live *manifest.Object, declared manifest.Object) bool {
	// The second test allows for a killed run, which notes no fingerprint, and for hand edits of the metadata.
	return live != nil && (e.Fingerprint == diff.Fingerprint(live) ||
		e.Hash == manifest.Hash(manifest.With(declared.Content, live.Content["data"], "data")))
}

// Edit changes a record in place, and reports whether to keep it. It may be
// called several times, each time on a fresh copy, with only ID set if there was none.
type Edit func(*Record) (keep bool)

// Name is the record's label as people write it.
func (r *Record) Name() string { return plan.ShortLabel(cmp.Or(r.Label, r.CurrentID())) }

// Children returns a group's members and dependencies, in a new slice.
func (r *Record) Children() []Ref { return slices.Concat(r.Members, r.Deps) }

// HasChild reports whether a link is among them.
func (r *Record) HasChild(ref Ref) bool {
	return slices.Contains(r.Members, ref) || slices.Contains(r.Deps, ref)
}

// Finished reports whether the last deploy ran to its end.
func (r *Record) Finished() bool {
	return r.HooksOwed == "" && !slices.ContainsFunc(r.Objects, func(entry Entry) bool { return entry.State == Pending })
}

// Has reports whether there is an entry for an object. Put keeps them sorted.
func (r *Record) Has(id manifest.ID) bool {
	_, found := slices.BinarySearchFunc(r.Objects, id, Entry.Compare)
	return found
}

// Put adds entries, replacing those of the same objects.
func (r *Record) Put(entries ...Entry) {
	// The sort is stable, so of two entries for one object the new one is first and stays.
	r.Objects = slices.Concat(entries, r.Objects)
	slices.SortStableFunc(r.Objects, func(a, b Entry) int { return a.Compare(b.ID) })
	r.Objects = slices.CompactFunc(r.Objects, func(a, b Entry) bool { return a.ID == b.ID })
}

// Forget removes the entries of some objects.
func (r *Record) Forget(ids map[manifest.ID]bool) {
	r.Objects = slices.DeleteFunc(r.Objects, func(entry Entry) bool { return ids[entry.ID] })
}

// Link returns refs with more added, each once.
func Link(refs []Ref, more ...Ref) []Ref {
	for _, ref := range more {
		if !slices.Contains(refs, ref) {
			refs = append(refs, ref)
		}
	}
	return refs
}

// Unlink returns refs without some.
func Unlink(refs []Ref, gone ...Ref) []Ref {
	return slices.DeleteFunc(slices.Clone(refs), func(ref Ref) bool { return slices.Contains(gone, ref) })
}

// Union returns the strings of some lists, sorted, and each once.
func Union(lists ...[]string) []string {
	return slices.Compact(slices.Sorted(slices.Values(slices.Concat(lists...))))
}

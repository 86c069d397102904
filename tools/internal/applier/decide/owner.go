package decide

import (
	"cmp"
	"slices"

	"rules_k8s_stack/tools/internal/applier/state"
	"rules_k8s_stack/tools/internal/object/claim"
	"rules_k8s_stack/tools/internal/object/manifest"
	"rules_k8s_stack/tools/internal/spec/graph"
)

// Effect is how far a run touches an owner.
type Effect int

// The effects. Each includes those before it.
const (
	NoEffect Effect = iota
	// OnRecord means that the run writes the record.
	OnRecord
	// OnObjects means that it has work to do, and so keeps the owner's lock to the end.
	OnObjects
)

// Owner is a unit or a group, with its record.
type Owner struct {
	ID        string
	Cluster   *state.Cluster
	Namespace string
	// Record is empty, not nil, if there is none yet. Records are all those beside it.
	Record  *state.Record
	Records state.Records
	// Node is nil for an owner that is known only from its record. Settings is the node whose
	// attributes and environment apply: Node, or the group that dropped it.
	Node, Settings *graph.Node

	Effect Effect
	// Held is the hold that the run honours, if any. SetsHold puts Policy.Hold in its place.
	Held     *state.Hold
	SetsHold bool
	// waitsFor is set if a hold keeps a change of the owner back. It is the held unit, which may be this one.
	waitsFor *Owner
	// Versioned is set if the run adds to its versions.
	Versioned bool
	// Protects is set if the run marks the owner's namespace as its protected environment's.
	Protects bool

	Steps, Removals []*Step
	// Before and After are the hooks that are due, in order.
	Before, After []*Step
	// AwaitsHooks is set if the workloads may need the hooks of After, which therefore don't wait for them.
	AwaitsHooks bool
	// Trial is set for a canary, and EndsExperiment if its stored experiment is to be given up.
	Trial          *Trial
	EndsExperiment bool

	// whole is set if the run covers all of the owner, and digest identifies that, hooks included.
	whole  bool
	digest string
	// hooks are all that it declares, jobs those that a trial may run, and operation the one whose hooks are due.
	hooks, jobs []*Step
	operation   string
	// diverges is set if the run deploys it otherwise than it was last deployed, as opposed to leaving it or mending drift.
	diverges bool
	// versions are those from before the run, if that is a revision.
	versions state.Versions
	// isLate is set if the owner is one of its stage's Late.
	isLate bool
	// fromHelm holds the entries that the record gains, for what only Helm's release has.
	fromHelm []state.Entry
	entries  map[manifest.ID]*state.Entry
	// renamed is set if the run gives the record a new id.
	renamed bool
	links
	departure
	retirement
}

// home is a namespace of a cluster.
type home struct{ server, namespace string }

type ownerKey struct {
	home
	id string
}

func (o *Owner) home() home    { return home{o.Cluster.Server, o.Namespace} }
func (o *Owner) key() ownerKey { return ownerKey{o.home(), o.ID} }

// Name is the owner's label as people write it.
func (o *Owner) Name() string {
	if o.Node != nil {
		return o.Node.Name()
	}
	return o.Record.Name()
}

// Claim is the owner as objects name it.
func (o *Owner) Claim() claim.Owner { return claim.Owner{ID: o.ID, Namespace: o.Namespace} }

// Exists reports whether the owner has a record.
func (o *Owner) Exists() bool { return o.Record.Kind != "" }

// Changes returns the owner's steps that write to objects.
func (o *Owner) Changes() []*Step {
	return where(slices.Concat(o.Before, o.Steps, o.After, o.Removals), (*Step).Changes)
}

// Notes returns what a chart has to say once it is deployed, if that is news.
func (o *Owner) Notes() string {
	if o.Held != nil || o.Record.Completed == o.digest {
		return ""
	}
	return o.Node.Rendered.Notes
}

// refTo returns how this owner's record points to another's.
func (o *Owner) refTo(key ownerKey) state.Ref {
	if key.server == o.Cluster.Server {
		key.server = ""
	}
	return state.Ref{ID: key.id, Namespace: key.namespace, Server: key.server}
}

func (o *Owner) follow(ref state.Ref) ownerKey {
	return ownerKey{home{cmp.Or(ref.Server, o.Cluster.Server), ref.Namespace}, ref.ID}
}

// settleEffects is the one place that says whether a run changes an owner.
func (d *decision) settleEffects() {
	for _, o := range d.Owners {
		switch {
		case d.Policy.Verb == Delete && (!o.leaving || !o.Exists() && !slices.ContainsFunc(o.Removals, (*Step).Changes)):
		case d.Policy.Verb == Delete, o.hasWork():
			o.Effect = OnObjects
		case d.Policy.Verb != Test && o.recordIsBehind():
			o.Effect = OnRecord
		}
	}
	if d.Policy.Verb == Delete || d.Policy.Verb == Test {
		return
	}

	// A run that finishes a failed one is a revision even with nothing left to write, since
	// only then is that state known to be good. So is one that a hold stops, or `status` could not tell.
	if root := d.byNode[d.Root]; root != nil {
		latest := root.Record.History.Latest()
		finishes := root.whole && latest != nil && (latest.Outcome != state.Succeeded || d.completes(latest))
		if d.Revises = len(d.Touched(OnRecord)) > 0 || finishes || d.withholdsAnew(latest); d.Revises {
			root.Effect = max(root.Effect, OnRecord)
		}
	}
	// A dropped unit's record stays while something of it is spared, and must tell a rollback that the rest went.
	for _, o := range where(d.Owners, func(o *Owner) bool { return o.Node == nil }) {
		o.diverges = o.letsGo()
	}
	d.chooseMarks()
	for _, o := range where(d.Owners, func(o *Owner) bool { return o.Node != nil }) {
		o.diverges = o.isNewOrReshaped() || o.operation != "" || o.letsGo() ||
			slices.ContainsFunc(o.Steps, func(s *Step) bool { return s.Action != Skip && !o.hasWritten(s) })
		o.SetsHold = d.Policy.Hold != nil && o.Node.IsUnit() && d.Mode(o.Node) == graph.Write
		if o.SetsHold || o.Protects || o.renamed || o.standsAlone || d.advancesSequence(o) {
			o.Effect = max(o.Effect, OnRecord)
		}
	}
	d.chooseVersions()
}

func (o *Owner) hasWork() bool {
	return o.operation != "" || o.letsGo() || o.Trial.busy() || o.EndsExperiment || len(o.jobs) > 0 ||
		(o.Node != nil && o.Held == nil && isUnrendered(o.Node)) || len(o.fromHelm) > 0 ||
		(o.leaving && !o.remains(isSpared)) ||
		slices.ContainsFunc(o.Steps, func(s *Step) bool { return s.Writes() || s.Unfinished() })
}

func (o *Owner) letsGo() bool {
	return slices.ContainsFunc(o.Removals, func(s *Step) bool { return s.Action != Spare }) ||
		slices.ContainsFunc(o.dropped, (*Owner).hasWork)
}

// remains reports whether a leaving owner's record must stay, for the sake of objects that do.
func (o *Owner) remains(stays func(*Step) bool) bool {
	return len(o.unreachable) > 0 || slices.ContainsFunc(o.Removals, stays) ||
		slices.ContainsFunc(o.dropped, func(child *Owner) bool { return child.remains(stays) })
}

func isSpared(s *Step) bool { return s.Action == Spare }

func (o *Owner) recordIsBehind() bool {
	return o.Node != nil && (o.isNewOrReshaped() || lacks(o.Record.UsedBy, o.usedBy) || o.wasDependency ||
		slices.ContainsFunc(o.Steps, func(s *Step) bool {
			return s.Action == Keep && !o.hasWritten(s) // Another owner may have finished it.
		}))
}

// lists reports whether the owner's record has a step's very manifest.
func (o *Owner) lists(s *Step) bool { return o.entries[s.ID] != nil && o.entries[s.ID].Hash == s.Hash }

// hasWritten reports whether the record also says that the manifest was written.
func (o *Owner) hasWritten(s *Step) bool { return o.lists(s) && o.entries[s.ID].State != state.Pending }

func (o *Owner) isNewOrReshaped() bool { return !o.Exists() || o.isReshaped() || o.isIncomplete() }

// isReshaped reports whether a group gains or loses a link.
func (o *Owner) isReshaped() bool {
	return len(o.unlinked) > 0 || lacks(o.Record.Members, o.members) || lacks(o.Record.Deps, o.deps)
}

// isIncomplete reports whether the unit, as it is declared now, has yet to be deployed to the end.
func (o *Owner) isIncomplete() bool {
	return o.whole && o.Node.IsUnit() && o.Record.Completed != o.digest
}

func lacks(recorded, wanted []state.Ref) bool { return len(state.Unlink(wanted, recorded...)) > 0 }

// advancesSequence is true even if no object changes: a revert that finds nothing to do
// must still keep out the slower pipeline of the commit that it reverts.
func (c *ChangeSet) advancesSequence(o *Owner) bool {
	sequence, recorded := c.Policy.Sequence, o.Record.Sequence
	return sequence != 0 && o.Held == nil && (recorded < sequence || (c.Policy.ResetSequence && recorded != sequence))
}

package decide

import (
	"slices"
	"time"

	"rules_k8s_stack/tools/internal/applier/state"
)

// chooseVersions finds the owners to which the run adds a version: those that it changes, and those
// that a failed run left as they are now, since only this run shows that to be good.
func (d *decision) chooseVersions() {
	root := d.byNode[d.Root]
	if !d.Revises || root == nil {
		return
	}
	for _, o := range where(d.Owners, func(o *Owner) bool { return o.Node != nil && o.Held == nil && !o.isAliases() }) {
		local := o.Records.Targets(o.Namespace)
		targets := state.Targets(func(ref state.Ref) *state.Record {
			if o.follow(ref) == root.key() {
				return root.Record
			}
			return local(ref)
		})
		o.versions = targets.VersionsOf(o.Record, o.Namespace)
		if o.Versioned = (o.diverges && (o.whole || o.Node.IsUnit())) || (o.whole && o.versions.EndsBadly()); o.Versioned {
			o.Effect = max(o.Effect, OnRecord)
		}
		d.warnOfOverwriting(o, root)
	}
}

// warnOfOverwriting tells a release that it replaces what was deployed past it. A fix that
// goes through a part of what was released does so on purpose, and hears nothing.
func (d *decision) warnOfOverwriting(o, root *Owner) {
	last := o.othersVersion(root)
	if last == nil || d.Restore != nil || len(root.Record.History) == 0 || o.Node.IsPersonal() {
		return
	}
	replaces := slices.ContainsFunc(o.Steps, func(s *Step) bool { return s.Writes() && !o.lists(s) }) ||
		slices.ContainsFunc(o.Removals, (*Step).deletes)
	if replaces && !slices.Contains(root.Records.Targets(root.Namespace).Above(root.Record), root.refTo(o.follow(last.Target))) {
		d.warn("%s: this replaces what %s deployed (%s, %s); if that was a hotfix, check that these sources have it",
			o.Name(), o.Records.NameOf(last.Run, o.Namespace), last.Who, last.At.UTC().Format(time.RFC3339))
	}
}

// othersVersion returns the owner's last good version if a target other than root wrote it, or nil.
func (o *Owner) othersVersion(root *Owner) *state.Version {
	if last := o.versions.LastGood(); last != nil && o.follow(last.Target) != root.key() {
		return last
	}
	return nil
}

// Amended returns the version, another target's, from which the rest of a unit's new one comes if the run
// changes only a part of it. It returns nil if there is none with a snapshot.
func (c *ChangeSet) Amended(o *Owner) *state.Version {
	if last := o.othersVersion(c.byNode[c.Root]); o.Versioned && !o.whole && last != nil && last.Snapshot != nil {
		return last
	}
	return nil
}

// VersionedBeside returns the owners in an owner's namespace that get a version.
func (c *ChangeSet) VersionedBeside(beside *Owner) []*Owner {
	return where(c.Owners, func(o *Owner) bool { return o.Versioned && o.home() == beside.home() })
}

// noteVersions adds the run, as yet unfinished, to the versions of what it is going to change.
func (e *Edits) noteVersions(c *ChangeSet, revision state.Revision) {
	for _, o := range where(c.Owners, func(o *Owner) bool { return o.Versioned }) {
		version := state.NewVersion(o.refTo(c.byNode[c.Root].key()), revision)
		version.Outcome, version.Images = state.Unfinished, state.Union(o.images())
		version.Confirms = o.onlyConfirms()
		e.Amend(o, func(r *state.Record) { r.Versions = o.versions.With(version) })
	}
}

// onlyConfirms reports whether the run finds the owner just as a failed run has left it.
func (o *Owner) onlyConfirms() bool {
	return o.versions.EndsBadly() && !o.isReshaped() && !o.letsGo() &&
		!slices.ContainsFunc(o.Steps, func(s *Step) bool { return s.Writes() || (s.Action != Skip && !o.lists(s)) })
}

// settle returns an owner's versions with the outcomes that the target's history has for them after the run.
func (c *ChangeSet) settle(o *Owner, versions state.Versions, results Results) state.Versions {
	self, settled := o.refTo(c.byNode[c.Root].key()), slices.Clone(versions)
	for i, version := range settled {
		revision := results.History.Find(version.Revision)
		if revision == nil || !version.Is(revision.RunOf(self)) {
			continue
		}
		settled[i].Outcome = revision.Outcome
		if saved, has := results.Saved[o]; has && revision == results.History.Latest() {
			settled[i].Snapshot = &saved
		}
	}
	return settled.Trim()
}

// goes reports whether a run that has some results ends the owner's history and versions.
func (c *ChangeSet) goes(o *Owner, results Results) bool {
	return results.Succeeded && c.Policy.Verb != Hold && o.Effect >= OnRecord && o.IsGoing() && (o.Node != nil || !o.remains(results.stays))
}

// Pinned returns the snapshots that the versions in a namespace point to once the run is recorded, by the target
// whose archive has them. records are that namespace's, as they stand before the Commit.
func (c *ChangeSet) Pinned(cluster *state.Cluster, namespace string, records state.Records, results Results) map[state.Ref][]state.Snapshot {
	pinned := map[state.Ref][]state.Snapshot{}
	for _, record := range records.All {
		versions := record.Versions
		if o := c.owners[ownerKey{home{cluster.Server, namespace}, record.ID}]; o != nil && c.goes(o, results) {
			continue
		} else if o != nil && o.Versioned {
			versions = c.settle(o, versions, results)
		}
		for _, version := range versions {
			if version.Snapshot != nil {
				pinned[version.Target] = append(pinned[version.Target], *version.Snapshot)
			}
		}
	}
	return pinned
}

// Bequests returns the owner's versions whose snapshots have outlived the target that wrote them.
// No run of that target is going to sweep those.
func (c *ChangeSet) Bequests(o *Owner) state.Versions {
	return where(o.Record.Versions, func(version state.Version) bool {
		if version.Snapshot == nil || version.Target.Server != "" || version.Target.Namespace != o.Namespace {
			return false
		}
		target, err := o.Records.Find(version.Target.ID)
		return err == nil && (target == nil || len(target.History) == 0)
	})
}

package decide

import (
	"cmp"
	"slices"

	"rules_k8s_stack/tools/internal/applier/state"
	"rules_k8s_stack/tools/internal/object/diff"
	"rules_k8s_stack/tools/internal/object/manifest"
	"rules_k8s_stack/tools/internal/spec/graph"
)

// Results are what came of a change set.
type Results struct {
	// Steps may lack those that the run never got to.
	Steps map[*Step]Result
	// Completed holds the owners whose stages succeeded.
	Completed map[*Owner]bool
	Succeeded bool
	// History, if the run is a revision, is the target's with it.
	History state.History
	// Saved holds the snapshot that has each owner's new version.
	Saved map[*Owner]state.Snapshot
}

// Result is what came of a step.
type Result struct {
	// Attempted is set from the first request on, whatever came of it.
	Attempted, Failed bool
	// Write is the server's answer, and Live the latest state known.
	Write diff.Outcome
	Live  *manifest.Object
	// Ready is set if Live was seen to be, and Broken if it has failed for good.
	Ready, Broken bool
	// Expired is set if the object had removed itself by the time of its write.
	Expired bool
	// Removed is set once a removal is carried out, and its entry can go.
	Removed bool
}

func (r Results) stays(s *Step) bool { return !r.Steps[s].Removed }

// Commit returns what is recorded at the end of a run, after a failure and an interrupt too.
// Each element is written before the next is: if a run dies in between, a link to no record
// is harmless, but a record with no link is lost.
func Commit(c *ChangeSet, results Results) []Edits {
	var dropped []Edits
	var rest Edits
	for _, o := range c.Locks() {
		if results.Succeeded && o.SetsHold {
			rest.Amend(o, func(r *state.Record) { r.Hold = c.Policy.Hold })
		}
		if c.Policy.Verb == Restart {
			rest.noteRolls(o, results)
		}
		if c.Policy.Verb == Hold || c.Policy.Verb == Test || c.Policy.Verb == Restart {
			continue
		}
		rest.noteObjects(o, results)
		if o.Versioned {
			rest.Amend(o, func(r *state.Record) { r.Versions = c.settle(o, r.Versions, results) })
		}
		if !results.Succeeded {
			continue // The links stay, so that a second try finds its way.
		}
		if o.Node == nil && !o.remains(results.stays) {
			dropped = erase(dropped, o)
		}
		rest.noteStrays(c, o, results)
		for _, child := range c.childrenLetGo(o, results) {
			rest.Amend(child, func(r *state.Record) { r.UsedBy = state.Unlink(r.UsedBy, child.refTo(o.key())) })
			rest.Amend(o, func(r *state.Record) {
				r.Members, r.Deps = state.Unlink(r.Members, o.refTo(child.key())), state.Unlink(r.Deps, o.refTo(child.key()))
			})
		}
	}
	for _, o := range c.Locks() {
		if c.Policy.Verb == Delete && results.Succeeded && o.whole {
			rest.edit(o, func(r *state.Record) bool {
				r.Completed, r.HooksOwed, r.Deps, r.History = "", "", nil, nil
				if len(r.Versions) > 0 && o.remains(results.stays) {
					r.Past = r.Versions.WithoutSnapshots()
				}
				r.Chart, r.Versions = state.Chart{}, nil
				r.Indirect = true // What is left is no longer wanted for its own sake.
				return r.Kind != "" && (o.remains(results.stays) || o.keepsGenerated)
			})
		}
	}
	if c.Revises {
		rest.Amend(c.byNode[c.Root], func(r *state.Record) { r.History = results.History })
	}
	return append(dropped, rest)
}

// erase removes an owner's record in a later round than all that only its links lead to.
func erase(rounds []Edits, o *Owner) []Edits {
	round := o.height()
	for len(rounds) <= round {
		rounds = append(rounds, nil)
	}
	for _, child := range o.unlinked {
		rounds[round-1].Amend(child, func(r *state.Record) { r.UsedBy = state.Unlink(r.UsedBy, child.refTo(o.key())) })
	}
	rounds[round].edit(o, func(*state.Record) bool { return false })
	return rounds
}

func (o *Owner) height() int {
	height := min(1, len(o.unlinked))
	for _, child := range o.dropped {
		height = max(height, child.height()+1)
	}
	return height
}

func (c *ChangeSet) childrenLetGo(o *Owner, results Results) []*Owner {
	children := slices.Concat(o.unlinked, where(o.dropped, func(child *Owner) bool { return !child.remains(results.stays) }))
	if o.Node != nil && o.IsGoing() {
		for _, node := range where(o.Node.Children(), func(node *graph.Node) bool { return c.byNode[node] != nil }) {
			children = append(children, c.byNode[node])
		}
	}
	return children
}

func (e *Edits) noteObjects(o *Owner, results Results) {
	forgotten := map[manifest.ID]bool{}
	for _, s := range o.Removals {
		forgotten[s.ID] = results.Steps[s].Removed
	}
	if o.leaving {
		e.Amend(o, func(r *state.Record) { r.Forget(forgotten) })
		return
	}
	var entries []state.Entry
	for _, s := range o.Steps {
		if entry, known := o.entryOf(s, results); known {
			if results.Succeeded {
				entry.Replaced = ""
			}
			entries = append(entries, entry)
		} else {
			forgotten[s.ID] = true
		}
	}
	e.Amend(o, func(r *state.Record) {
		r.Put(entries...)
		r.Forget(forgotten)
		if results.missed(o) {
			r.ChangedBy, r.HooksOwed, r.Chart = o.Record.ChangedBy, o.Record.HooksOwed, o.Record.Chart
			r.Versions = o.Record.Versions
		}
		if results.Completed[o] && o.whole {
			r.Completed, r.HooksOwed = o.digest, ""
		}
	})
}

// missed reports whether a failed run never got to an owner.
func (r Results) missed(o *Owner) bool {
	return len(o.Steps)+len(o.hooks) > 0 && !r.Completed[o] &&
		!slices.ContainsFunc(slices.Concat(o.Before, o.Steps, o.After), func(s *Step) bool { return r.Steps[s].Attempted })
}

// entryOf returns what the owner records of a step, or false for nothing.
func (o *Owner) entryOf(s *Step, results Results) (state.Entry, bool) {
	result, old := results.Steps[s], o.entries[s.ID]
	entry, verified := state.Entry{ID: s.ID, State: state.Pending, Hash: s.Hash}, result.Write.After
	if s.Action == Keep && s.Recorded != nil {
		entry = *s.Recorded
	}
	if s.Action == Keep && s.verified {
		verified = s.Live
	}
	entry.Replaced = o.replacedBy(s)
	entry.Adopted = (old == nil && result.Write.Adopts()) || (old != nil && old.Adopted)
	switch {
	case s.hasRun && s.Meta == nil:
		entry.State = state.Ready // To later runs, one that removes itself has done so.
		return entry, s.RemovesItself()
	case result.Expired:
		return *s.Recorded, true
	case s.Action != Keep && !result.Attempted:
		return *cmp.Or(old, &entry), old != nil
	case verified != nil:
		live := verified.Unstructured()
		entry.UID, entry.ResourceVersion, entry.Generation = live.GetUID(), live.GetResourceVersion(), live.GetGeneration()
		entry.Fingerprint = diff.Fingerprint(verified)
	case old != nil && entry.UID == "":
		entry.UID, entry.Carried = old.UID, s.toRecord()
	}
	s.noteSizes(&entry, old, s.Action == Keep || verified != nil)
	switch {
	case result.Ready && result.Live != nil && s.Waits:
		entry.State, entry.ReadyVersion = state.Ready, result.Live.Unstructured().GetResourceVersion()
		// A later version stands for the object only if nothing but its status moved.
		if diff.Fingerprint(result.Live) == entry.Fingerprint {
			entry.ResourceVersion = entry.ReadyVersion
		}
	case entry.State == state.Pending && entry.Fingerprint != "" && (results.Completed[o] || !s.Waits):
		entry.State = state.Applied
	}
	return entry, true
}

// SeenEnds notes how Jobs ended that an earlier run wrote without waiting: once they have
// removed themselves, nothing else tells. These edits need no lock, since each only touches
// an entry that is still as that run left it.
func SeenEnds(c *ChangeSet, results Results) (edits Edits) {
	for _, s := range where(c.Steps, func(s *Step) bool { return s.MayExpire && s.Unawaited() }) {
		result, end := results.Steps[s], state.Pending
		if result.Live == nil || (!result.Ready && !result.Broken) {
			continue
		} else if result.Ready {
			end = state.Ready
		}
		for _, o := range s.Owners {
			edits.Amend(o, func(r *state.Record) {
				for i, entry := range r.Objects {
					if entry.State == state.Applied && entry.Hash == s.Hash && entry.UID == result.Live.Unstructured().GetUID() {
						r.Objects[i].State = end
					}
				}
			})
		}
	}
	return edits
}

// Unawaited reports whether an earlier run wrote the object as it is, and did not wait for it.
func (s *Step) Unawaited() bool {
	return s.Action == Keep && s.Recorded != nil && s.Recorded.State == state.Applied
}

// Failure marks a revision as failed whose run could not go on after its last Commit.
func Failure(c *ChangeSet, number int) (edits Edits) {
	edits.Amend(c.byNode[c.Root], func(r *state.Record) {
		if revision := r.History.Find(number); revision != nil && revision.Outcome == state.Unfinished {
			revision.Outcome = state.Failed
		}
	})
	return edits
}

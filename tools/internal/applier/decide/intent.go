package decide

import (
	"cmp"
	"slices"

	"rules_k8s_stack/tools/internal/applier/state"
)

// Edit is a change of one owner's record.
type Edit struct {
	Owner *Owner
	Edit  state.Edit
}

// Edits are made together, in about one write for each namespace.
type Edits []Edit

func (e *Edits) edit(o *Owner, edit state.Edit) { *e = append(*e, Edit{o, edit}) }

// Amend edits a record only if there is one.
func (e *Edits) Amend(o *Owner, change func(*state.Record)) {
	e.edit(o, func(r *state.Record) bool {
		change(r)
		return r.Kind != ""
	})
}

// Intend returns what is recorded before the first write. It notes every object that may get
// written, so that whatever happens next, none exists without a record. revision is nil if the run is none.
func Intend(c *ChangeSet, revision *state.Revision) (edits Edits) {
	if c.Policy.Verb == Restart || c.Policy.Verb == Hold {
		return nil // They make no object, and are no revisions.
	}
	for _, o := range c.Touched(OnRecord) {
		switch hooks := slices.Concat(o.Before, o.After, o.jobs); {
		case o.Node != nil && !o.leaving && c.Policy.Verb != Test:
			edits.edit(o, c.beginning(o))
		case len(hooks) > 0:
			edits.Amend(o, func(r *state.Record) { r.Put(hookEntries(hooks)...) })
		}
		// Once a StatefulSet is deleted, nothing else says whose its claims were.
		if o.IsGoing() && !slices.Equal(o.claims, o.Record.Claims) {
			edits.Amend(o, func(r *state.Record) { r.Claims = o.claims })
		}
	}
	for _, group := range c.Owners {
		edits.linkInherited(group)
	}
	if revision == nil {
		return edits
	}

	root := c.byNode[c.Root]
	edits.Amend(root, func(r *state.Record) {
		if r.Revision = revision.Number; r.History.Find(revision.Number) == nil {
			r.History = append(r.History, *revision)
		}
	})
	for _, o := range where(c.Touched(OnRecord), func(o *Owner) bool { return o.diverges }) {
		edits.Amend(o, func(r *state.Record) { r.NoteRun(revision.RunOf(o.refTo(root.key()))) })
	}
	edits.noteVersions(c, *revision)
	return edits
}

// beginning is the edit with which an apply starts on an owner.
func (c *ChangeSet) beginning(o *Owner) state.Edit {
	var entries []state.Entry
	for _, s := range where(o.Steps, (*Step).Writes) {
		entry := state.Entry{ID: s.ID, State: state.Pending, Hash: s.Hash, Carried: s.toRecord(), Replaced: o.replacedBy(s)}
		if old := o.entries[s.ID]; old != nil {
			entry.UID, entry.Adopted = old.UID, old.Adopted
		}
		s.noteSizes(&entry, o.entries[s.ID], false)
		entries = append(entries, entry)
	}
	entries = slices.Concat(entries, o.fromHelm, hookEntries(slices.Concat(o.Before, o.After, o.jobs)))
	return func(r *state.Record) bool {
		r.Label, r.Kind, r.Indirect, r.Claims = o.Node.Declared.Label, o.Node.Declared.Kind, o.indirect, nil
		if r.Past = nil; o.renamed {
			r.Rename(o.Node.CurrentID())
		}
		if r.DroppedBy = state.Unlink(r.DroppedBy, o.usedBy...); o.standsAlone {
			r.DroppedBy = nil
		}
		r.Put(entries...)
		r.Members, r.Deps = state.Link(state.Unlink(r.Members, o.deps...), o.members...),
			state.Link(state.Unlink(r.Deps, o.members...), o.deps...)
		r.UsedBy, r.HooksOwed = state.Link(r.UsedBy, o.usedBy...), cmp.Or(o.operation, r.HooksOwed)
		if c.advancesSequence(o) {
			r.Sequence = c.Policy.Sequence
		}
		if uses, linked := c.ConfigUses[o.Node]; linked && o.Held == nil {
			r.Config = uses
		}
		if o.isChart() && o.Held == nil && !isUnrendered(o.Node) {
			r.Release, r.Chart = o.Node.Rendered.Release, c.chartAfter(o)
		}
		if o.Node.IsUnit() && len(o.Node.Rendered.Generated) > 0 {
			r.Release, r.Generated = o.Node.Rendered.Release, o.Node.Rendered.Generated
		}
		return true
	}
}

func hookEntries(hooks []*Step) (entries []state.Entry) {
	for _, s := range hooks {
		entries = append(entries, state.Entry{ID: s.ID, State: state.Hook})
	}
	return entries
}

// linkInherited links what a delete keeps to the group that it is kept for, which can then prune it.
func (e *Edits) linkInherited(group *Owner) {
	for _, member := range group.inherited {
		e.edit(group, func(r *state.Record) bool {
			r.Indirect = r.Indirect || r.Kind == ""
			r.Label, r.Kind = group.Node.Declared.Label, group.Node.Declared.Kind
			r.Members = state.Link(r.Members, group.refTo(member.key()))
			return true
		})
		e.Amend(member, func(r *state.Record) { r.UsedBy = state.Link(r.UsedBy, member.refTo(group.key())) })
	}
}

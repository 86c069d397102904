package decide

import (
	"slices"

	"rules_k8s_stack/tools/internal/applier/state"
)

// noteRenames tells of each rename, which shows in no object, and of the records that `moved_from` names in vain.
func (d *decision) noteRenames() {
	for _, o := range where(d.Owners, func(o *Owner) bool { return o.Node != nil && d.Restore == nil }) {
		if o.renamed = o.Exists() && !d.FromRecords && o.Record.CurrentID() != o.Node.CurrentID(); o.renamed {
			d.warn("%s takes over the record of %s, with its history and holds", o.Name(), o.Record.CurrentID())
		}
		for _, id := range o.Node.FormerIDs() {
			other := o.Records.Bearer(id)
			if other == nil || other.CurrentID() != id || d.owners[ownerKey{o.home(), other.ID}] != nil {
				continue
			}
			if twin, err := d.ownerAt(o.Cluster, o.Namespace, other.ID, o.Node); err == nil {
				d.warn("%s already has a record, so the record of %s is not carried over; to remove that and keep the objects "+
					"that both declare, run `%s`",
					o.Name(), id, d.deleteCommand(twin))
			}
		}
	}
}

// warnOfEarlierName points out a record that a new target seems to succeed. Nothing can
// tell a rename from a twin, so the record stays; but while it does, it keeps alive
// whatever the new target drops.
func (d *decision) warnOfEarlierName() {
	root := d.byNode[d.Root]
	if root == nil || root.Exists() || !root.whole {
		return
	}
	for _, other := range root.Records.All {
		if d.owners[ownerKey{root.home(), other.ID}] == nil && len(other.UsedBy) == 0 && root.hasTheSameAs(other) {
			d.warn("%s has the same contents as %s, and an object that both own is not pruned or deleted; if that is its old name, "+
				"add `moved_from = [%q]` before the first apply, which keeps the history, or run `%s` afterwards",
				root.Name(), other.CurrentID(), other.CurrentID(), d.Policy.Command.ForRecord(other.CurrentID(), "", "delete"))
		}
	}
}

func (o *Owner) hasTheSameAs(other *state.Record) bool {
	same := func(a, b []state.Ref) bool { return !lacks(a, b) && !lacks(b, a) }
	if len(o.members)+len(o.deps) > 0 {
		return same(o.members, other.Members) && (len(o.members) > 0 || same(o.deps, other.Deps))
	}
	recorded := where(other.Objects, func(entry state.Entry) bool { return entry.State != state.Hook })
	return len(recorded) > 0 && len(recorded) == len(o.Steps) &&
		!slices.ContainsFunc(o.Steps, func(s *Step) bool { return !other.Has(s.ID) })
}

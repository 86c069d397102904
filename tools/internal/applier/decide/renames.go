package decide

// isRenamed reports whether the run gives an owner's record the id that its sources now have.
func (c *ChangeSet) isRenamed(o *Owner) bool {
	return o.Node != nil && o.Exists() && c.Restore == nil && !c.FromRecords && o.Record.CurrentID() != o.Node.CurrentID()
}

// noteRenames tells of each rename, which shows in no object, and of the records that `moved_from` names in vain.
func (d *decision) noteRenames() {
	for _, o := range where(d.Owners, func(o *Owner) bool { return o.Node != nil && d.Restore == nil }) {
		if o.renamed = d.isRenamed(o); o.renamed {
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

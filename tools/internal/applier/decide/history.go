package decide

import (
	"slices"
	"strings"

	"rules_k8s_stack/tools/internal/applier/state"
)

// Revision returns the entry that a run adds to its target's history, or nil if it adds none.
// run says who makes it, when, and from which commit. begun is its entry from before it was decided again, if any.
func (c *ChangeSet) Revision(run state.Revision, begun *state.Revision) *state.Revision {
	if !c.Revises {
		return nil
	}
	var read []*state.Record
	for _, o := range c.Owners {
		read = append(read, o.Record)
	}
	root := c.byNode[c.Root].Record
	run.Number, run.Order, run.Outcome = root.Revision+1, state.NextOrder(run.At, read), state.Unfinished
	if c.Restore != nil {
		run.Restores, run.Commit, run.Dirty = c.Restore.To.Number, c.Restore.To.Commit, c.Restore.To.Dirty
		if run.Back = c.Restore.Back; run.Back != nil {
			run.Restores = 0
		}
	}
	describe(&run, c.Owners)
	run.Dropped, run.Retired = c.changedStrays()
	c.noteExceptions(&run)
	if begun != nil && begun.Number == root.Revision {
		continued := *begun
		continued.Units = slices.Concat(begun.Units, where(run.Units, func(name string) bool { return !slices.Contains(begun.Units, name) }))
		continued.Images = state.Union(begun.Images, run.Images)
		continued.Dropped, continued.Retired = run.Dropped, run.Retired
		return &continued
	}

	// The runs of one experiment must not push everything else out of the history.
	within := func(part, whole []string) bool {
		return !slices.ContainsFunc(part, func(name string) bool { return !slices.Contains(whole, name) })
	}
	if latest := root.History.Latest(); latest != nil && latest.Outcome == state.Paused && c.Restore == nil &&
		len(run.Units) > 0 && within(run.Units, latest.Units) && within(run.Images, latest.Images) {
		run = *latest
		run.Dropped, run.Retired = c.changedStrays()
		c.noteExceptions(&run)
	}
	return &run
}

// DropUnreached takes the units that a failed run skipped out of its revision.
func (c *ChangeSet) DropUnreached(revision *state.Revision, results Results) {
	describe(revision, where(c.Owners, func(o *Owner) bool {
		return !results.missed(o) || slices.ContainsFunc(o.Steps, func(s *Step) bool { return results.Steps[s].Failed })
	}))
}

// describe lists those of owners that the run changes, and their images.
func describe(revision *state.Revision, owners []*Owner) {
	revision.Units, revision.Images = nil, nil
	for _, o := range owners {
		if len(o.Steps)+len(o.Removals) > 0 && (o.Effect == OnObjects || o.diverges) {
			revision.Units, revision.Images = append(revision.Units, o.Name()), append(revision.Images, o.images()...)
		}
	}
	revision.Images = state.Union(revision.Images)
}

func (o *Owner) images() (images []string) {
	for _, s := range o.Steps {
		images = append(images, s.Manifest.ContainerImages()...)
	}
	if o.Node == nil || !o.Node.IsUnit() {
		return images
	}
	for _, image := range o.Node.Rendered.Images {
		// It may stand in a custom resource, or in a container's arguments.
		if !slices.ContainsFunc(images, func(found string) bool { return strings.HasSuffix(found, image.Digest) }) {
			images = append(images, image.Repository+"@"+image.Digest)
		}
	}
	return images
}

// EndedHistories returns the owners whose histories go with a run.
func (c *ChangeSet) EndedHistories(results Results) []*Owner {
	return where(c.Owners, func(o *Owner) bool { return c.goes(o, results) && len(o.Record.History) > 0 })
}

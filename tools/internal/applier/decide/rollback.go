package decide

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"rules_k8s_stack/tools/internal/applier/state"
	"rules_k8s_stack/tools/internal/object/hook"
	"rules_k8s_stack/tools/internal/object/manifest"
	"rules_k8s_stack/tools/internal/oci/pin"
)

// preventReruns keeps a rollback from running Jobs again, its own hooks aside: it restores
// a revision that succeeded, so that revision's Jobs have had their turn.
func (d *decision) preventReruns() {
	if d.Restore == nil || d.Policy.RerunJobs {
		return
	}
	for _, s := range d.Steps {
		if s.Writes() && s.runsOnce() {
			d.leave(s, "it has run before; --rerun-jobs runs it again")
			s.hasRun = true
		}
	}
	for _, o := range where(d.Owners, func(o *Owner) bool { return o.operation != hook.Rollback }) {
		for _, s := range where(slices.Concat(o.Before, o.After), (*Step).runsOnce) {
			d.warn("%s is restored without running its %s hook %s, which has run before", o.Name(), o.operation, s.ID)
		}
		o.Before, o.After = slices.DeleteFunc(o.Before, (*Step).runsOnce), slices.DeleteFunc(o.After, (*Step).runsOnce)
	}
}

// runsOnce reports whether creating the object starts work that comes to an end.
func (s *Step) runsOnce() bool {
	switch s.ID.GroupKind() {
	case manifest.Job:
		return manifest.Field(s.Manifest.Content, "spec", "suspend") != true
	case manifest.Pod:
		policy := manifest.String(s.Manifest.Content, "spec", "restartPolicy")
		return policy == "Never" || policy == "OnFailure"
	default:
		return false
	}
}

// Cures reports whether a rollback restores or prunes any of the objects that have some titles.
func (c *ChangeSet) Cures(titles []string) bool {
	return slices.ContainsFunc(slices.Concat(c.Steps, c.Removals), func(s *Step) bool {
		return (s.Changes() || s.hasRun) && slices.Contains(titles, s.Outcome("").Title())
	})
}

// guardRollback refuses one that is out of date, meets a hold, is not to be trusted, or cannot start its pods.
func guardRollback(d *decision) error {
	root := d.byNode[d.Root]
	if d.Restore == nil || root == nil {
		return nil
	}
	if root.Record.Revision != d.Restore.From {
		return d.Root.Errorf("another run has made revision %d meanwhile, so nothing was changed; check `history`, and try again",
			root.Record.Revision)
	}
	advice := pastHolds
	if d.Restore.Undoes { // Someone who repeats `rollback --hold` must not bring the bad release back.
		advice = fmt.Sprintf("it is rolled back already, and --ignore-holds would bring revision %d back; to change the hold, run `hold`",
			d.Restore.To.Number)
	} else if d.Restore.Repeats {
		advice = "to change the hold, run `hold`"
	}
	restored := where(d.Owners, func(o *Owner) bool { return d.Restore.Nodes[o.Node] })
	if err := errors.Join(refuseHeld(restored, advice), guardOvertaken(d), guardTrust(d)); err != nil {
		return err
	}
	return guardImages(d)
}

// guardOvertaken refuses a rollback whose versions were chosen before another run changed one of the units.
func guardOvertaken(d *decision) (err error) {
	self := d.byNode[d.Root].key()
	for _, o := range where(d.Owners, func(o *Owner) bool { return d.Restore.Nodes[o.Node] && len(o.Record.ChangedBy) > 0 }) {
		if last := o.Record.ChangedBy[len(o.Record.ChangedBy)-1]; !last.Is(d.Restore.Seen[o.Node]) && o.follow(last.Target) != self {
			err = errors.Join(err, fmt.Errorf("%s: %s has changed it meanwhile, so nothing was changed; check `history`, and try again",
				o.Name(), o.Records.NameOf(last, o.Namespace)))
		}
	}
	return err
}

// guardImages checks that the registries still have what a rollback would start.
func guardImages(d *decision) error {
	var references []string
	for _, s := range d.Changes() {
		references = append(references, pin.ByDigest(s.Manifest)...)
	}
	gone := where(state.Union(references), func(reference string) bool {
		gone, err := state.Ask(&d.Inquiry, state.ImageGone{Reference: reference})
		if err != nil {
			d.warn("could not check that %s is still there: %v", reference, err)
		}
		return gone
	})
	if len(gone) == 0 {
		return nil
	}
	return d.Root.Errorf("revision %d needs images that their registries no longer have, so nothing was changed:\n  %s\n"+
		"Push them again with `push-images` at that revision's commit, or name another revision; `history` lists them",
		d.Restore.To.Number, strings.Join(gone, "\n  "))
}

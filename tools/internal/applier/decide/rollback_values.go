package decide

import (
	"slices"

	"rules_k8s_stack/tools/internal/applier/state"
	"rules_k8s_stack/tools/internal/object/claim"
	"rules_k8s_stack/tools/internal/object/manifest"
)

const neverRolledBack = "it is annotated " + claim.RollbackAnnotation + `: "false"`

// leaveExempt keeps a rollback from writing the objects that are never rolled back, and
// the values of Secrets that were read at deploy time. It says of each such Secret which way it goes.
func (d *decision) leaveExempt() {
	if d.Restore == nil {
		return
	}
	for _, s := range where(d.Steps, func(s *Step) bool { return s.Writes() || s.Action == Keep }) {
		values, isRead := d.Restore.Values[s.Unit][s.ID]
		exempt := claim.IsNeverRolledBack(s.Manifest.Annotations()) || (s.Meta != nil && claim.IsNeverRolledBack(s.Meta.Annotations))
		if exempt && (s.Writes() || values.Newer) {
			d.leave(s, neverRolledBack)
		} else if isRead && !exempt {
			d.settleValues(s, values)
		}
	}
}

func (d *decision) settleValues(s *Step, values state.Values) {
	const stay = "its values were read at deploy time, so they are not rolled back; --restore-secrets restores the earlier ones"
	asRecorded := slices.ContainsFunc(s.Owners, func(o *Owner) bool { return o.hasWritten(s) })
	switch {
	case s.Action == Keep && !values.Newer:
	case s.Meta == nil:
		s.Reason = "it had been deleted, so it is created again with its latest values"
	case d.Policy.RestoreSecrets:
		s.Reason = "its earlier values are back, as --restore-secrets asks"
	case values.Undoes && s.Writes() && values.Seen == s.Meta.ResourceVersion:
		s.Reason = "the failed run had changed it, so its last good values are back"
	case asRecorded || values.Unknown || !s.Writes() || s.overwritesValues():
		d.leave(s, stay)
	default:
		s.Reason = stay
	}
}

// overwritesValues reports whether writing a Secret may change a value that it has.
func (s *Step) overwritesValues() bool {
	if s.Live == nil {
		return true
	}
	live := manifest.StringMap(s.Live.Content, "data")
	for key, value := range manifest.StringMap(s.Manifest.Content, "data") {
		if now, has := live[key]; has && now != value {
			return true
		}
	}
	return false
}

// replacedBy returns the Replaced of a step's entry. Once someone has set other values by hand, the
// last good ones may be those that leaked, so no failure leads back to them.
func (o *Owner) replacedBy(s *Step) string {
	old := o.entries[s.ID]
	switch {
	case old == nil || s.ID.GroupKind() != manifest.Secret:
		return ""
	case s.Action == Keep && o.lists(s):
		return old.Replaced
	case old.Replaced != "" && (&state.Entry{Hash: old.Replaced}).IsLive(s.Live, s.Manifest): // That write was never made.
		return old.Replaced
	case !old.IsLive(s.Live, s.Manifest):
		return ""
	case old.Replaced != "" || o.Record.Versions.EndsBadly():
		return old.Replaced
	default:
		return old.Hash
	}
}

// leave skips a step of a rollback. An object that exists stays a part of its unit's new version.
func (d *decision) leave(s *Step, reason string) {
	s.skip(reason)
	s.exempt, s.Drift, s.Refusal = s.Meta != nil, false, nil
	if old := d.removals[s.Key()]; old != nil { // It doesn't change hands after all.
		old.movedInRun = false
		d.settleFate(old)
	}
}

// spareExempt keeps a rollback from pruning what is never rolled back.
func (d *decision) spareExempt() {
	for _, s := range d.Deletions() {
		if d.Restore != nil && claim.IsNeverRolledBack(s.Meta.Annotations) {
			d.spare(s, neverRolledBack)
		}
	}
}

package decide

import (
	"maps"
	"slices"
	"strings"

	"rules_k8s_stack/tools/internal/object/claim"
	"rules_k8s_stack/tools/internal/object/manifest"
	"rules_k8s_stack/tools/internal/spec/plan"
)

// keepGenerated makes a delete keep generated passwords if data outlives them, since
// the next apply would otherwise lock itself out.
func (d *decision) keepGenerated() {
	for _, o := range where(d.Owners, func(o *Owner) bool { return o.IsGoing() && len(o.Record.Generated) > 0 }) {
		unlocked := []*Owner{o}
		if o.dropsSecretPassword() { // The data that a k8s_secret unlocks is another unit's.
			unlocked = d.Owners
		}
		const stay = "so its generated values stay in the record for the next apply; --prune=all deletes them"
		switch {
		case slices.ContainsFunc(unlocked, (*Owner).keepsVolumes):
			o.keepsGenerated = true
			d.warn("%s leaves data behind, %s once the data is gone", o.Name(), stay)
		// A second delete finds no objects, and must not forget what the first one kept.
		case !d.takesData(o) && (len(o.Record.Objects) == 0 || slices.ContainsFunc(unlocked, (*Owner).mayKeepData)):
			o.keepsGenerated = true
			d.warn("%s may leave data behind, %s", o.Name(), stay)
		}
	}
}

// dropsSecretPassword is true of a leaving k8s_secret that has generated a value.
func (o *Owner) dropsSecretPassword() bool {
	return o.leaving && len(o.Record.Generated) > 0 && strings.HasPrefix(o.Record.Release, plan.SecretRelease)
}

// sparePasswords keeps an apply from pruning a k8s_secret while it spares the data of a unit that was dropped with it.
func (d *decision) sparePasswords() {
	if !slices.ContainsFunc(d.Owners, func(o *Owner) bool { return o.leaving && o.keepsVolumes() }) {
		return
	}
	for _, s := range d.Deletions() {
		if slices.ContainsFunc(s.Owners, (*Owner).dropsSecretPassword) {
			d.spare(s, "it is no longer declared, but the data on a kept volume may need its password; --prune=all deletes both")
		}
	}
}

// keepsVolumes reports whether a volume of the owner's outlives the run.
func (o *Owner) keepsVolumes() bool {
	return o.leavesData ||
		slices.ContainsFunc(o.Removals, func(s *Step) bool {
			return (s.volume || isVolume(s.ID)) && s.Meta != nil && s.Action != Remove
		}) ||
		(!o.leaving && slices.ContainsFunc(o.Steps, func(s *Step) bool { return isVolume(s.ID) || makesClaims(s.Manifest) }))
}

// mayKeepData covers what may hold data where no volume is to be seen.
func (o *Owner) mayKeepData() bool {
	return slices.ContainsFunc(o.Steps, func(s *Step) bool { return makesClaims(s.Manifest) && !deletesClaims(s.Manifest) }) ||
		slices.ContainsFunc(o.Removals, func(s *Step) bool {
			return (s.Action == Release && claim.KeptBy(s.Meta.Annotations) != "") || (s.Action == Spare && holdsData(s.ID))
		})
}

// warnOfNewValues points out a live Secret that a chart's first generated values would change.
func (d *decision) warnOfNewValues() {
	for _, s := range d.Steps {
		first := len(s.Unit.Rendered.Generated) > 0 && len(s.Unit.Request.Generated) == 0
		if !first || s.ID.GroupKind() != manifest.Secret || s.Live == nil || s.Action == Wait {
			continue
		}
		values := manifest.StringMap(s.Manifest.Content, "data")
		for _, key := range slices.Sorted(maps.Keys(values)) {
			if live := manifest.String(s.Live.Content, "data", key); live != "" && live != values[key] {
				d.warn("%v", s.Errorf("its key %q changes, perhaps to a newly generated value; "+
					"to keep the current one, set it in the chart's values", key))
			}
		}
	}
}

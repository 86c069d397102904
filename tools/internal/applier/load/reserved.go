package load

import (
	"slices"

	"rules_k8s_stack/tools/internal/object/claim"
	"rules_k8s_stack/tools/internal/object/manifest"
)

// dropReserved leaves out the applier's own Secrets and Leases, which a dump of a namespace has.
func (t *Target) dropReserved() {
	reserved := func(object manifest.Object) bool { return claim.Reserved(object.ID()) }
	for _, unit := range t.Units() {
		first := slices.IndexFunc(unit.Rendered.Objects, reserved)
		if first < 0 {
			continue
		}
		t.options.Reporter.Warn("%s: %s is skipped, like any Secret or Lease in which the applier keeps its own state; "+
			"remove it from the manifests",
			unit.Name(), unit.Rendered.Objects[first].ID())
		rendered := *unit.Rendered // Other nodes may share it.
		rendered.Objects = slices.DeleteFunc(slices.Clone(rendered.Objects), reserved)
		unit.Rendered = &rendered
	}
}

package decide

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"rules_k8s_stack/tools/internal/applier/state"
	"rules_k8s_stack/tools/internal/spec/graph"
	"rules_k8s_stack/tools/internal/spec/plan"
)

// Honours reports whether a hold, which may be nil, keeps the run out.
func (p Policy) Honours(hold *state.Hold, now time.Time) bool {
	return !p.IgnoreHolds && p.Verb != Hold && hold.InForce(now)
}

// honourHolds takes held units out of an apply: they are not written, pruned or hooked.
func (d *decision) honourHolds() {
	d.withhold()
	for _, o := range where(d.Owners, func(o *Owner) bool { return o.Held != nil }) {
		if o.whole = false; o.waitsFor == nil || o.waitsFor == o {
			d.warn("%s is skipped: it is %s", o.Name(), o.Held)
		}
	}
}

// pastHolds is the usual advice to someone whom a hold stops.
const pastHolds = "to change it, run `unhold` first or pass --ignore-holds"

func guardHeld(d *decision) error { return refuseHeld(d.Touched(OnObjects), pastHolds) }

func refuseHeld(owners []*Owner, advice string) (err error) {
	for _, o := range owners {
		if o.Held != nil {
			err = errors.Join(err, fmt.Errorf("%s is %s; nothing was changed; %s", o.Name(), o.Held, advice))
		}
	}
	return err
}

// IsDeployedUnit reports whether the owner is one that can be held.
func (o *Owner) IsDeployedUnit() bool { return o.Record.Kind == plan.Unit }

// chooseHolds picks the units whose holds the verb Hold sets or lifts. That is the target's own,
// also those that have left its sources, and no dependency unless it is named: other teams may deploy it.
func (d *decision) chooseHolds() {
	own := d.ownUnits()
	for _, o := range where(d.Owners, (*Owner).IsDeployedUnit) {
		hold := o.Record.Hold
		anothers := hold.InForce(d.Now) && hold.Who != d.Policy.Author
		if (slices.Contains(own, o) || (d.Policy.WithDeps && !anothers)) && (d.Policy.Hold != nil || hold != nil) {
			o.Effect, o.SetsHold = OnObjects, true
		}
	}
}

func (d *decision) ownUnits() []*Owner {
	own := graph.Reach(graph.Own, where(d.Nodes, d.Asked)...)
	return where(d.Owners, func(o *Owner) bool { return o.IsDeployedUnit() && (own[o.Settings] || !o.whole) })
}

func guardDeployed(d *decision) error {
	if len(d.ownUnits()) > 0 || (d.Policy.WithDeps && slices.ContainsFunc(d.Owners, (*Owner).IsDeployedUnit)) {
		return nil
	}
	return d.Root.Errorf("it has nothing in namespace %q of %s", d.Root.Destination.Namespace, d.ClusterOf(d.Root))
}

// GapsInHold names the parts of the undone revisions that the next apply deploys, though a rollback holds its units.
func (c *ChangeSet) GapsInHold() (warnings []string) {
	for _, o := range c.Owners {
		if o.leaving && o.IsDeployedUnit() {
			warnings = append(warnings, o.Name()+" was pruned and cannot be held, so the next apply that declares it creates it again")
		}
	}
	root := c.byNode[c.Root]
	if root == nil || len(root.Record.Members)+len(root.Record.Deps) == 0 {
		return warnings
	}
	for _, undone := range root.Record.History {
		if undone.Number > c.Restore.To.Number && undone.Restores == 0 && undone.Outcome != state.Succeeded {
			warnings = append(warnings, fmt.Sprintf("revision %d did not finish, and the units that it never reached are not held; "+
				"to hold them too, run `hold` with --with-deps", undone.Number))
		}
	}
	return warnings
}

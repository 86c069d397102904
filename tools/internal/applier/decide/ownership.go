package decide

import (
	"slices"

	"rules_k8s_stack/tools/internal/applier/state"
	"rules_k8s_stack/tools/internal/object/claim"
	"rules_k8s_stack/tools/internal/object/diff"
	"rules_k8s_stack/tools/internal/object/manifest"
	"rules_k8s_stack/tools/internal/spec/graph"
)

// settleOwnership tells each step which of the claims on its object this run can answer for.
func (d *decision) settleOwnership() {
	// Only an owner whose whole declaration is at hand is known to have let go.
	known := map[string]claim.Set{}
	for _, unit := range d.Units() {
		held := d.byNode[unit] != nil && d.byNode[unit].Held != nil
		if key, ok := d.keyOf(unit); ok && d.Mode(unit) != graph.Observe && unit.Rendered.Incomplete == "" && !isUnrendered(unit) && !held {
			known[key.server] = append(known[key.server], claimOfNode(unit))
		}
	}
	for _, o := range firstOfEachHome(d.Owners) { // An alias gives way to any target.
		known[o.Cluster.Server] = append(known[o.Cluster.Server], claim.Owner{ID: graph.AliasesID, Namespace: o.Namespace})
	}
	for _, o := range d.Owners {
		if o.leaving {
			known[o.Cluster.Server] = append(known[o.Cluster.Server], o.Claim())
		}
	}
	groupsOf := d.groupMarks()
	for object, s := range d.byObject {
		if object != s.Object {
			continue // Another unit's copy.
		}
		s.Ownership = diff.Ownership{
			Hash: s.Hash, Mark: s.Mark, Applied: s.deployed(), Known: known[s.Cluster.Server], Groups: groupsOf(s),
			// Like kubectl, a bare k8s_object takes what it declares.
			Adopt: d.Policy.Adopt ||
				(!s.Unit.IsPersonal() && !slices.ContainsFunc(s.Owners, func(o *Owner) bool { return !o.Node.IsBare() })),
		}
		for _, o := range s.Owners {
			s.Ownership.Mine = s.Ownership.Mine.With(o.Claim())
			d.findListings(s, o)
		}
		s.Ownership.Concurring = s.listings.owners(func(entry state.Entry) bool {
			return entry.Hash == s.Hash && entry.State != state.Pending
		})
		for _, unit := range d.Declarers[s.Key()] {
			s.Ownership.Agreeing = s.Ownership.Agreeing.With(claimOfNode(unit))
		}
		// The flag covers many objects at once, so it doesn't cover those that hold data.
		s.MayRecreate = s.Manifest.Annotation(claim.ReplaceAnnotation) == "true" || ((d.Policy.Recreate || s.IsHook) && !holdsData(s.ID))
		s.MayExpire = s.ID.GroupKind() == manifest.Job && s.RemovesItself() && s.deployed() && !d.Policy.RerunJobs
	}
}

func claimOfNode(node *graph.Node) claim.Owner {
	return claim.Owner{ID: node.ID, Namespace: node.Destination.Namespace}
}

// listings are the records' entries of one object. They say what its own marks cannot: whose
// it is once `kubectl replace` has wiped them, and which manifest each owner applied.
type listings []listing

type listing struct {
	owner claim.Owner
	entry *state.Entry
}

// findListings looks beside an owner's record. A record is believed only about its own
// namespace, since whoever can write it may have no rights elsewhere.
func (d *decision) findListings(s *Step, o *Owner) {
	if s.listings != nil || s.ID.Namespace != o.Namespace {
		return
	}
	byID := d.listings[o.home()]
	if byID == nil {
		count := 0
		for _, record := range o.Records.All {
			count += len(record.Objects)
		}
		byID = make(map[manifest.ID]listings, count)
		for _, record := range o.Records.All {
			for i, entry := range record.Objects {
				byID[entry.ID] = append(byID[entry.ID], listing{claim.Owner{ID: record.ID, Namespace: o.Namespace}, &record.Objects[i]})
			}
		}
		d.listings[o.home()] = byID
	}
	s.listings = byID[s.ID]
}

func (l listings) owners(matches func(state.Entry) bool) (owners claim.Set) {
	for _, each := range l {
		if matches(*each.entry) {
			owners = owners.With(each.owner)
		}
	}
	return owners
}

// recordedOwners returns those that applied the live object, and not an earlier one of its name.
func (s *Step) recordedOwners() claim.Set {
	return s.listings.owners(func(entry state.Entry) bool { return entry.UID == s.Meta.UID })
}

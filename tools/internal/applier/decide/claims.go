package decide

import (
	"cmp"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"rules_k8s_stack/tools/internal/applier/state"
	"rules_k8s_stack/tools/internal/object/manifest"
)

// findClaims lets go of the claims that the StatefulSets of leaving owners have made. They
// outlive their set, and go or stay together with the password that was generated for them.
func (d *decision) findClaims() {
	dropsSecret := slices.ContainsFunc(d.Owners, (*Owner).dropsSecretPassword)
	for _, o := range d.Owners {
		// An apply forgets a unit that it prunes, and so must follow the claims only where a password is at stake.
		if !o.leaving || (d.Policy.Verb != Delete && !dropsSecret && len(o.Record.Generated) == 0) {
			continue
		}
		if err := cmp.Or(d.findMadeClaims(o), d.findRecordedClaims(o)); apierrors.IsForbidden(err) {
			o.leavesData, o.claims = true, o.Record.Claims
		} else if err != nil {
			d.Fail(o.Settings.Errorf("looking for the PVCs of %s: %w", o.Name(), err))
		}
	}
}

func (d *decision) findMadeClaims(o *Owner) error {
	for _, s := range where(o.Removals, func(s *Step) bool { return s.ID.GroupKind() == manifest.StatefulSet && !s.moved }) {
		set, err := d.statefulSetOf(o, s)
		if err != nil {
			return err
		}
		if set == nil || !makesClaims(*set) {
			continue
		}
		claims, err := d.List(o.Cluster, manifest.PVC, s.ID.Namespace)
		if err != nil {
			return err
		}
		for _, found := range claims {
			used, made := claimOf(*set, found)
			// Like kubectl, a bare k8s_object leaves them without a word.
			if made && (s.Action == Remove || s.Meta == nil) && (d.takesData(o) || !deletesWhatItDeclares(o.Node)) {
				d.letGoOfClaim(o, found, s.ID.Name)
			} else if used {
				o.leavesData = true
			}
		}
	}
	return nil
}

// statefulSetOf returns the live StatefulSet of a removal or, if the owner's is gone, the declared one.
func (d *decision) statefulSetOf(o *Owner, s *Step) (*manifest.Object, error) {
	if declared := d.declared[s.Key()]; s.Meta == nil && declared != nil && o.Exists() {
		return &declared.Manifest, nil
	} else if s.Meta == nil {
		return nil, nil
	}
	return d.Object(s.Cluster, s.Ref)
}

// findRecordedClaims finds those that an earlier delete left.
func (d *decision) findRecordedClaims(o *Owner) error {
	if !o.whole || len(o.Record.Claims) == 0 {
		return nil
	}
	claims, err := d.List(o.Cluster, manifest.PVC, o.Namespace)
	for _, left := range o.Record.Claims {
		i := slices.IndexFunc(claims, func(found manifest.Object) bool { return found.Unstructured().GetUID() == left.UID })
		if i < 0 || d.removals[o.Cluster.Key(claims[i].ID())] != nil {
			continue
		}
		// A later StatefulSet of that name, another target's perhaps, has taken the claim over.
		id := idOf(manifest.StatefulSet, o.Namespace, left.StatefulSet)
		switch successor, err := d.Metadata(o.Cluster, o.Cluster.Ref(id)); {
		case err != nil:
			return err
		case successor == nil:
			d.letGoOfClaim(o, claims[i], left.StatefulSet)
		default:
			o.leavesData = true
		}
	}
	return err
}

func (d *decision) letGoOfClaim(o *Owner, live manifest.Object, statefulSet string) {
	key := o.Cluster.Key(live.ID())
	if known := d.removals[key]; known != nil || len(d.Declarers[key]) > 0 {
		o.leavesData = o.leavesData || known == nil || known.Action != Remove
		return
	}
	s, found := d.letGo(o, live.ID()), live.Unstructured()
	s.madeByStatefulSet, s.unclaimedIsOurs, s.Meta = true, true, &metav1.ObjectMeta{
		UID: found.GetUID(), ResourceVersion: found.GetResourceVersion(), Annotations: found.GetAnnotations(),
		DeletionTimestamp: found.GetDeletionTimestamp(),
	}
	if d.settleFate(s); s.Action == Remove && !d.takesData(o) {
		d.spareVolume(s, mayHoldData)
	}
	if s.Action != Forget && s.ID.Namespace == o.Namespace {
		o.claims = append(o.claims, state.Claim{Name: live.Name(), UID: s.Meta.UID, StatefulSet: statefulSet})
	}
}

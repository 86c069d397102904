package decide

import (
	"cmp"
	"fmt"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"rules_k8s_stack/tools/internal/applier/state"
	"rules_k8s_stack/tools/internal/object/claim"
	"rules_k8s_stack/tools/internal/object/hook"
	"rules_k8s_stack/tools/internal/object/manifest"
	"rules_k8s_stack/tools/internal/spec/graph"
)

// removal is what, besides the live metadata, decides the fate of an object that owners let go of.
type removal struct {
	// pruned is set if an apply lets go of it, and not a delete.
	pruned bool
	// moved is set if another unit of the graph declares the object, and movedInRun if the run writes that one.
	moved, movedInRun bool
	// unreachable is why the object may exist, though its kind is not served.
	unreachable string
	// spare is why it must not be deleted, even if it is ours alone.
	spare string
	// remembered is set if the entry must outlast the object, so that a Job that has run doesn't run again.
	remembered bool
	// guarded is set if the object is to be spared should it take a volume with it, and volume once it has been.
	guarded, volume bool
	// madeByStatefulSet is set on a claim that nothing declares.
	madeByStatefulSet bool
	// retires is set on a Secret of Helm's record, which is hidden and not deleted.
	retires bool
	// overrules disregards the claims of others, and unclaimedIsOurs allows deleting an object that bears none.
	overrules, unclaimedIsOurs bool
}

// letGo adds an owner to the removal of an object.
func (d *decision) letGo(o *Owner, id manifest.ID) *Step {
	key := o.Cluster.Key(id)
	s := d.removals[key]
	if s == nil {
		s = &Step{Object: &state.Object{ID: id, Unit: o.Settings, Cluster: o.Cluster, Ref: o.Cluster.Ref(id)}, Action: Forget}
		s.pruned, d.removals[key], d.Removals = d.Policy.Verb != Delete, s, append(d.Removals, s)
	}
	if d.findListings(s, o); !slices.Contains(s.Owners, o) {
		s.Owners, o.Removals = append(s.Owners, o), append(o.Removals, s)
	}
	return s
}

// findLeftovers finds what is recorded, and no longer declared by its owner.
func (d *decision) findLeftovers() {
	d.markIndirect()
	for _, o := range where(d.Owners, func(o *Owner) bool { return o.whole }) {
		policy := d.Policy.pruningOf(o)
		for _, entry := range slices.Concat(o.Record.Objects, o.fromHelm) {
			declared := d.find(o.Cluster, entry.ID)
			if declared != nil && slices.Contains(declared.Owners, o) {
				continue
			}
			s := d.letGo(o, entry.ID)
			s.moved = len(d.Declarers[s.Key()]) > 0
			s.movedInRun = declared != nil && declared.Action != Wait && !declared.IsHook && declared.Held() == nil
			s.moved = s.moved && (s.movedInRun || !o.isAliases()) // No borrowed dependency is going to claim it.
			s.guarded = d.Policy.Prune != PruneAll
			s.remembered = entry.GroupKind() == manifest.Job && entry.State != state.Hook && d.Restore == nil &&
				policy.doubtsEmptiness(o.Settings)
			s.spare = cmp.Or(policy.reasonToSpare(o.Settings, entry, d.Restore), s.spare, d.whyPruningWaits(o))
		}
	}
}

// ReasonToKeep says why an apply would not prune an object that a node has let go of,
// as far as that shows without a cluster. It returns "" if it would.
func (p Policy) ReasonToKeep(node *graph.Node, object manifest.Object) string {
	if annotation := claim.KeptBy(manifest.StringMap(object.Content, "metadata", "annotations")); annotation != "" {
		return "it is annotated " + annotation
	}
	entry := state.Entry{ID: object.ID()}
	if hook.Is(object) {
		entry.State = state.Hook
	}
	return p.reasonToSpare(node, entry, nil)
}

func (p Policy) reasonToSpare(node *graph.Node, entry state.Entry, restore *state.Restore) string {
	switch {
	case entry.State == state.Hook && !holdsData(entry.ID) && p.Prune != PruneNothing:
		return ""
	case !p.prunes(node):
		return "it is no longer declared; --prune deletes it"
	case restore == nil && p.doubtsEmptiness(node):
		return node.Name() + " has become empty, which may be a mistake; --allow-empty prunes it"
	case restore != nil && restore.Spared[entry.ID]:
		return fmt.Sprintf("revision %d had not pruned it either", restore.To.Number)
	case restore != nil && restore.Blank[node] && !p.AllowEmpty:
		return fmt.Sprintf("revision %d has no objects of %s, which may be a mistake; --allow-empty prunes it", restore.To.Number, node.Name())
	case restore != nil && entry.Adopted && p.Prune != PruneAll:
		return "a later revision adopted it, and the history has no earlier version to restore; --prune=all deletes it"
	case holdsData(entry.ID) && p.Prune != PruneAll:
		return "it is no longer declared, but it may hold data; --prune=all deletes it"
	default:
		return ""
	}
}

func (p Policy) doubtsEmptiness(node *graph.Node) bool { return !p.AllowEmpty && declaresNothing(node) }

func declaresNothing(node *graph.Node) bool {
	return len(node.Objects) == 0 && !slices.ContainsFunc(node.Members, func(member *graph.Node) bool { return !declaresNothing(member) })
}

// whyUnreachable returns "" if an object of a kind that the cluster doesn't serve is known to be gone.
// A CRD may serve no version for a while, and a server that has just started lists none.
func (d *decision) whyUnreachable(s *Step) string {
	kinds := s.Cluster.Kinds
	if kinds.Down[s.ID.Group] {
		return "the server of its API is down"
	} else if manifest.IsBuiltin(s.ID.GroupKind()) ||
		!slices.ContainsFunc(s.Owners, func(o *Owner) bool { return o.entries[s.ID] != nil }) {
		return ""
	}
	definitions, _ := kinds.AnyResource(manifest.CRD)
	all, err := state.Ask(&d.Inquiry, state.MetadataIn{Collection: state.Collection{Cluster: s.Cluster, Resource: definitions}})
	if apierrors.IsForbidden(err) && d.Policy.Prune != PruneAll {
		return "the cluster doesn't serve its kind, and you may not list CRDs to see why; --prune=all drops it from the record"
	}
	d.Fail(s.Explain(unlessForbidden(err)))
	for _, meta := range all {
		name := schema.ParseGroupResource(meta.Name)
		if _, served := kinds.ServedAs(name); served || name.Group != s.ID.Group {
			continue
		}
		crd, err := d.Object(s.Cluster, definitions.At(manifest.ID{Name: meta.Name}))
		if err != nil || (crd != nil && manifest.String(crd.Content, "spec", "names", "kind") == s.ID.Kind) {
			return "its CustomResourceDefinition is there, but serves no version at the moment"
		}
	}
	return ""
}

// Reconsider returns a removal as it would have been decided from other metadata, which is nil if the object is gone.
func (c *ChangeSet) Reconsider(s Step, meta *metav1.ObjectMeta) Step {
	s.Meta = meta
	c.settleFate(&s)
	return s
}

func (c *ChangeSet) spare(s *Step, reason string) {
	s.spare = reason
	c.settleFate(s)
}

func (c *ChangeSet) settleFate(s *Step) { s.Action, s.Reason = c.fateOf(s) }

func (c *ChangeSet) fateOf(s *Step) (Action, string) {
	switch {
	case s.unreachable != "":
		return Spare, s.unreachable
	case s.Meta == nil && s.remembered && !s.moved:
		return Spare, ""
	case s.Meta == nil || s.movedInRun || claim.Reserved(s.ID):
		return Forget, ""
	case s.moved:
		return Spare, ""
	case s.retires:
		return Retire, "to hide it from Helm"
	}

	claims := claim.Read(s.Meta.Annotations)
	if s.Remaining = claims; len(claims) == 0 {
		s.Remaining = s.recordedOwners()
	}
	for _, o := range s.Owners {
		s.Remaining = s.Remaining.Without(o.Claim())
	}
	if s.overrules {
		claims, s.Remaining = nil, nil
	}
	pastClaims := "; --adopt deletes it anyway"
	if s.pruned {
		pastClaims = "" // The flag makes an apply take objects, not prune those of others.
	}
	switch distrust := c.distrust(s); {
	case len(claims) == 0 && !s.unclaimedIsOurs && !s.isRecordedAtHome() && !s.wasHelms():
		return Forget, "it was not applied by this target"
	case len(claims) > 0 && len(s.Remaining) == len(claims):
		return Forget, "it belongs to " + claims.String() + pastClaims
	case distrust != "":
		return Spare, distrust
	case len(claims) == 0 && len(s.Remaining) > 0:
		return Forget, "it is also declared by " + s.Remaining.String() + pastClaims
	case len(s.Remaining) > 0:
		return Release, "it is also declared by " + s.Remaining.String() + pastClaims
	case claim.KeptBy(s.Meta.Annotations) != "":
		return Release, "it is annotated " + claim.KeptBy(s.Meta.Annotations)
	case s.spare != "":
		return Spare, s.spare
	default:
		return Remove, ""
	}
}

// isRecordedAtHome stands in for a claim that was wiped, by `kubectl replace` for one.
func (s *Step) isRecordedAtHome() bool {
	return slices.ContainsFunc(s.Owners, func(o *Owner) bool {
		entry := o.entries[s.ID]
		return entry != nil && entry.UID == s.Meta.UID && s.Ref.Namespace == o.Namespace
	})
}

// VanishesAtOnce reports whether the object is gone as soon as its deletion is accepted.
func (s *Step) VanishesAtOnce() bool {
	return len(s.Meta.Finalizers) == 0 && s.ID.GroupKind() != manifest.Pod && !holdsData(s.ID)
}

const mayHoldData = "it may hold data"

// holdsData reports whether deleting an object destroys more than the object.
func holdsData(id manifest.ID) bool { return hasContents(id) || isVolume(id) }

func isVolume(id manifest.ID) bool {
	return id.GroupKind() == manifest.PVC || id.GroupKind() == manifest.PV
}

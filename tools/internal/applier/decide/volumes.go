package decide

import (
	"cmp"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"

	"rules_k8s_stack/tools/internal/applier/state"
	"rules_k8s_stack/tools/internal/object/manifest"
	"rules_k8s_stack/tools/internal/spec/graph"
)

// isDisposable reports whether a delete takes all of an owner: its volumes, and the owner
// itself even where it is a dependency that was applied by itself.
func (c *ChangeSet) isDisposable(o *Owner) bool {
	return c.Policy.Fixture != "" || (o.Settings.IsPersonal() && !isProtected(o.Settings) && !o.Settings.IsFixedApart())
}

// takesData reports whether the run was asked to delete an owner's volumes.
func (c *ChangeSet) takesData(o *Owner) bool {
	return c.Policy.Prune == PruneAll || (c.Policy.Verb == Delete && c.isDisposable(o) && len(o.missedBy) == 0)
}

// deletesWhatItDeclares reports whether a node deletes its own volumes unasked, as kubectl would.
func deletesWhatItDeclares(node *graph.Node) bool {
	return node != nil && node.IsBare() && ProtectedID(node) == ""
}

// spareVolumes keeps the volumes that the run was not asked to delete, and what would take one with it.
func (d *decision) spareVolumes() {
	finder := newVolumeFinder(&d.Inquiry)
	for _, s := range d.Deletions() {
		if s.guarded {
			if why := finder.why(s, s.Meta.UID); why != "" {
				d.spareVolume(s, why)
			}
		}
	}
}

func (d *decision) spareVolume(s *Step, why string) {
	if s.volume = true; s.pruned {
		why = "it is no longer declared, but " + why
	}
	if d.Policy.Prune != PruneAll {
		why += "; " + d.cleanUpAdvice(s)
	}
	d.spare(s, why)
}

// spareAlongWithVolumes keeps the Namespaces and CRDs without which something that is spared cannot exist.
func (d *decision) spareAlongWithVolumes() {
	for _, s := range d.Deletions() {
		if hasContents(s.ID) {
			if i := slices.IndexFunc(d.Removals, s.takesAlong); i >= 0 {
				d.spareVolume(s, d.Removals[i].ID.String()+" is kept, and needs it")
			}
		}
	}
}

// takesAlong reports whether deleting a Namespace or a CRD would destroy something that is
// spared, or the record by which a spared volume is found again.
func (s *Step) takesAlong(other *Step) bool {
	switch {
	case other.Action != Spare || other.Meta == nil || other.Cluster.Server != s.Cluster.Server:
		return false
	case s.ID.GroupKind() == manifest.CRD:
		return s.ID.Name == other.Ref.GroupResource().String()
	default:
		return s.ID.Name == other.Ref.Namespace ||
			((other.volume || isVolume(other.ID)) && slices.ContainsFunc(other.Owners, func(o *Owner) bool {
				return o.Namespace == s.ID.Name
			}))
	}
}

// WhyVolume returns how deleting the object of a step would destroy a volume, or "".
func WhyVolume(in *state.Inquiry, s *Step, uid types.UID) string {
	return newVolumeFinder(in).why(s, uid)
}

// volumeFinder works out who owns the volumes, once for each namespace.
type volumeFinder struct {
	*state.Inquiry
	scopes map[home]*volumeOwners
}

// volumeOwners is what is known of the volumes in a namespace or, with none, in a whole cluster.
type volumeOwners struct {
	volumes []manifest.ID
	// volumeOf holds a volume for each object that owns one, directly or through others.
	volumeOf map[types.UID]manifest.ID
	// forbidden is a request that was refused, so that volumeOf may lack some.
	forbidden string
	unlisted  bool
	err       error
}

func newVolumeFinder(in *state.Inquiry) volumeFinder {
	return volumeFinder{in, map[home]*volumeOwners{}}
}

func (f volumeFinder) why(s *Step, uid types.UID) string {
	kind, namespace := s.ID.GroupKind(), s.Ref.Namespace
	switch {
	case isVolume(s.ID):
		return mayHoldData
	case kind == manifest.StatefulSet:
		live, err := f.Object(s.Cluster, s.Ref)
		if f.Fail(s.Explain(err)); live != nil && deletesClaims(*live) {
			return "its PVCs would be deleted with it, since it has whenDeleted: Delete"
		}
	case kind == manifest.Namespace:
		namespace = s.ID.Name
	case namespace == "" && manifest.IsBuiltin(kind):
		return "" // Not worth a list of the whole cluster's claims.
	}
	found := f.in(s.Cluster, namespace)
	switch f.Fail(s.Explain(found.err)); {
	case kind == manifest.Namespace && len(found.volumes) > 0:
		return found.volumes[0].String() + " would be deleted with it"
	case found.volumeOf[uid] != manifest.ID{}:
		return found.volumeOf[uid].String() + " would be deleted with it"
	case found.forbidden != "" && !manifest.IsBuiltin(kind), kind == manifest.Namespace && found.unlisted:
		return "a volume may be deleted with it, and you may not " + found.forbidden
	default:
		return ""
	}
}

func (f volumeFinder) in(cluster *state.Cluster, namespace string) *volumeOwners {
	if known := f.scopes[home{cluster.Server, namespace}]; known != nil {
		return known
	}
	found := &volumeOwners{volumeOf: map[types.UID]manifest.ID{}}
	f.scopes[home{cluster.Server, namespace}] = found
	for _, kind := range []schema.GroupKind{manifest.PVC, manifest.PV} {
		if namespace != "" && kind == manifest.PV {
			break
		}
		volumes, err := f.List(cluster, kind, namespace)
		found.note(err, "list "+strings.ToLower(kind.Kind)+"s")
		found.unlisted = found.unlisted || err != nil
		for _, volume := range volumes {
			f.addOwners(found, cluster, volume, namespace == "")
		}
	}
	return found
}

func (v *volumeOwners) note(err error, request string) {
	if apierrors.IsForbidden(err) {
		v.forbidden = request
	} else {
		v.err = cmp.Or(v.err, err)
	}
}

func (f volumeFinder) addOwners(found *volumeOwners, cluster *state.Cluster, volume manifest.Object, clusterWide bool) {
	id, refs := volume.ID(), volume.Unstructured().GetOwnerReferences()
	// A pod's ephemeral volume is scratch space, which every rollout discards.
	if slices.ContainsFunc(refs, func(ref metav1.OwnerReference) bool { return ownerID(ref, "").GroupKind() == manifest.Pod }) {
		return
	}
	if found.volumes = append(found.volumes, id); clusterWide && id.Namespace != "" {
		// Whatever owns the Namespace owns all that is in it.
		refs = append(refs, metav1.OwnerReference{
			APIVersion: "v1", Kind: "Namespace", Name: id.Namespace, UID: types.UID("namespace/" + id.Namespace),
		})
	}
	for ; len(refs) > 0; refs = refs[1:] {
		if _, seen := found.volumeOf[refs[0].UID]; seen {
			continue
		}
		found.volumeOf[refs[0].UID] = id
		ref := cluster.Ref(ownerID(refs[0], id.Namespace))
		owner, err := f.Metadata(cluster, ref)
		if found.note(err, "get "+ref.GroupResource().String()); owner != nil {
			refs = append(refs, owner.OwnerReferences...)
		}
	}
}

func ownerID(ref metav1.OwnerReference, namespace string) manifest.ID {
	return idOf(schema.FromAPIVersionAndKind(ref.APIVersion, ref.Kind).GroupKind(), namespace, ref.Name)
}

package decide

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"

	"rules_k8s_stack/tools/internal/applier/state"
	"rules_k8s_stack/tools/internal/object/api"
	"rules_k8s_stack/tools/internal/object/claim"
	"rules_k8s_stack/tools/internal/object/manifest"
)

// occupant is an object in a Namespace, or of a CRD's kind.
type occupant struct {
	id   manifest.ID
	meta *metav1.ObjectMeta
}

// transientKinds tell only of what runs, and outlast it.
var transientKinds = []schema.GroupKind{{Kind: "Event"}, {Group: "events.k8s.io", Kind: "Event"}, manifest.Lease}

func listOccupants(in *state.Inquiry, kind schema.GroupKind, collection state.Collection) (found []occupant, err error) {
	all, err := state.Ask(in, state.MetadataIn{Collection: collection})
	for _, meta := range all {
		found = append(found, occupant{idOf(kind, meta.Namespace, meta.Name), meta})
	}
	return found, err
}

// goingFrom returns what the run deletes in a cluster, or would if it were there. That leaves
// out Namespaces and CRDs, which may yet stay.
func (c *ChangeSet) goingFrom(cluster *state.Cluster) []*Step {
	return where(c.Removals, func(s *Step) bool {
		return s.Cluster.Server == cluster.Server && !hasContents(s.ID) && (s.Action == Remove || (s.Meta == nil && !s.moved))
	})
}

// objectsIn returns what can be seen in a Namespace, and an error if that may not be all.
func (c *ChangeSet) objectsIn(in *state.Inquiry, namespace *Step) (all []occupant, unseen error) {
	// A group need not answer if its APIService, named VERSION.GROUP, goes: nothing deletes its objects then.
	withdrawn := map[string]bool{}
	for _, s := range c.goingFrom(namespace.Cluster) {
		if _, group, _ := strings.Cut(s.ID.Name, "."); s.ID.GroupKind() == manifest.APIService {
			withdrawn[group] = true
		}
	}
	kinds, down := namespace.Cluster.Kinds.NamespacedKinds()
	if down = where(down, func(group string) bool { return !withdrawn[group] }); len(down) > 0 {
		unseen = errDown(down...)
	}
	for _, kind := range slices.SortedFunc(maps.Keys(kinds), func(a, b schema.GroupKind) int {
		return cmp.Compare(a.String(), b.String())
	}) {
		if !slices.Contains(transientKinds, kind) {
			found, err := listOccupants(in, kind, state.Collection{
				Cluster: namespace.Cluster, Resource: kinds[kind], Namespace: namespace.ID.Name,
			})
			if all = append(all, found...); !withdrawn[kind.Group] {
				unseen = cmp.Or(unseen, err)
			}
		}
	}
	return all, unseen
}

func errDown(groups ...string) error {
	return fmt.Errorf("the server of the API %s is down", strings.Join(groups, ", "))
}

// resourcesOf goes by the live CRD, since discovery lacks a kind that is not served.
func resourcesOf(in *state.Inquiry, crd *Step) ([]occupant, error) {
	live, err := in.Object(crd.Cluster, crd.Cluster.Ref(crd.ID))
	if live == nil {
		return nil, err
	}
	definition, _ := live.Definition()
	if len(definition.Versions) == 0 {
		return nil, errors.New("it serves no version")
	}
	// The stored version needs no conversion webhook, which the run may have deleted.
	version := storageVersion(*live)
	if _, served := definition.Versions[version]; !served {
		version = slices.Min(slices.Collect(maps.Keys(definition.Versions)))
	}
	return listOccupants(in, definition.Kind, collectionOf(crd.Cluster, definition, version))
}

func collectionOf(cluster *state.Cluster, definition manifest.Definition, version string) state.Collection {
	resource := definition.Kind.WithVersion(version).GroupVersion().WithResource(definition.Plural)
	return state.Collection{Cluster: cluster, Resource: api.Resource{GroupVersionResource: resource, Namespaced: definition.Namespaced}}
}

// collector foresees the garbage collector, to tell which occupants would outlive the run.
type collector struct {
	// going holds what the run deletes, and the verdicts so far.
	going map[types.UID]bool
	// statefulSets are those whose claims the run was asked to delete too.
	statefulSets []manifest.ID
	// hooks go with a Namespace that is a hook itself, and are made anew along with it.
	hooks []manifest.ID
	// disposable are the namespaces in which all is this user's. "" stands for none.
	disposable []string
	// find returns an object's owner, or nil if that is gone.
	find func(ref metav1.OwnerReference, namespace string) (*occupant, error)
}

func (c *ChangeSet) newCollector(in *state.Inquiry, container *Step, uid types.UID, inside []occupant) *collector {
	gc := &collector{going: map[types.UID]bool{uid: true}, find: ownerFinder(in, container.Cluster, inside)}
	owner := container.Owners[0]
	for _, s := range owner.hooks {
		if container.IsHook && !holdsData(s.ID) {
			gc.hooks = append(gc.hooks, s.ID)
		}
	}
	if destination := owner.Settings.Destination; c.Policy.Fixture != "" {
		gc.disposable = []string{c.Policy.Fixture, ""}
	} else if destination.Personal {
		gc.disposable = []string{destination.Namespace}
	}
	for _, s := range c.goingFrom(container.Cluster) {
		if s.Meta != nil {
			gc.going[s.Meta.UID] = true
		}
		if s.ID.GroupKind() == manifest.StatefulSet && c.Policy.Prune == PruneAll {
			gc.statefulSets = append(gc.statefulSets, s.ID)
		}
	}
	return gc
}

func ownerFinder(in *state.Inquiry, cluster *state.Cluster, known []occupant) func(metav1.OwnerReference, string) (*occupant, error) {
	byUID := map[types.UID]*occupant{}
	for i, object := range known {
		byUID[object.meta.UID] = &known[i]
	}
	return func(ref metav1.OwnerReference, namespace string) (*occupant, error) {
		id := ownerID(ref, namespace)
		if owner := byUID[ref.UID]; owner != nil {
			return owner, nil
		} else if cluster.Kinds.Down[id.Group] {
			return nil, errDown(id.Group)
		}
		meta, err := in.Metadata(cluster, cluster.Ref(id))
		if meta == nil || meta.UID != ref.UID {
			return nil, err
		}
		id.Namespace = meta.Namespace
		return &occupant{id, meta}, nil
	}
}

// keeps reports whether an occupant is a reason to keep what contains it.
func (gc *collector) keeps(object occupant) bool {
	return !slices.Contains(gc.disposable, object.id.Namespace) && !claim.Reserved(object.id) && !gc.isClaimOfOurs(object) &&
		!gc.goes(object)
}

// goes is true of an object once it is true of all its owners.
func (gc *collector) goes(object occupant) bool {
	if verdict, judged := gc.going[object.meta.UID]; judged {
		return verdict
	}
	if object.meta.DeletionTimestamp != nil || isControlPlanes(object) || slices.Contains(gc.hooks, object.id) {
		return true
	}
	gc.going[object.meta.UID] = false // Owners can form a cycle.
	owners := ownersOf(object)
	gc.going[object.meta.UID] = len(owners) > 0 && !slices.ContainsFunc(owners, func(ref metav1.OwnerReference) bool {
		if gc.going[ref.UID] {
			return false
		}
		owner, err := gc.find(ref, object.id.Namespace)
		return err != nil || (owner != nil && !gc.goes(*owner))
	})
	return gc.going[object.meta.UID]
}

// ownersOf adds a token's ServiceAccount, with which it goes too.
func ownersOf(object occupant) []metav1.OwnerReference {
	name, uid := object.meta.Annotations[corev1.ServiceAccountNameKey], object.meta.Annotations[corev1.ServiceAccountUIDKey]
	if object.id.GroupKind() == manifest.Secret && uid != "" {
		return []metav1.OwnerReference{{APIVersion: "v1", Kind: manifest.ServiceAccount.Kind, Name: name, UID: types.UID(uid)}}
	}
	return object.meta.OwnerReferences
}

// isControlPlanes reports whether Kubernetes made an object, and would make it again.
func isControlPlanes(object occupant) bool {
	switch object.id.GroupKind() {
	case manifest.ServiceAccount:
		return object.id.Name == "default"
	case manifest.ConfigMap:
		return object.id.Name == "kube-root-ca.crt"
	case schema.GroupKind{Kind: "Endpoints"}:
		// The label is there from Kubernetes 1.33.
		return object.meta.Labels["endpoints.kubernetes.io/managed-by"] == "endpoint-controller" ||
			slices.ContainsFunc(object.meta.ManagedFields, func(entry metav1.ManagedFieldsEntry) bool {
				return entry.Manager == "kube-controller-manager"
			})
	default:
		return false
	}
}

// isClaimOfOurs goes by the name, which is all that ties a claim to a StatefulSet that may be gone.
func (gc *collector) isClaimOfOurs(object occupant) bool {
	annotations := object.meta.Annotations
	return object.id.GroupKind() == manifest.PVC && len(claim.Read(annotations)) == 0 && claim.KeptBy(annotations) == "" &&
		slices.ContainsFunc(gc.statefulSets, func(set manifest.ID) bool {
			return set.Namespace == object.id.Namespace &&
				regexp.MustCompile("-"+regexp.QuoteMeta(set.Name)+`-\d+$`).MatchString(object.id.Name)
		})
}

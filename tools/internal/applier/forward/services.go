package forward

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"rules_k8s_stack/tools/internal/applier/load"
	"rules_k8s_stack/tools/internal/applier/state"
	"rules_k8s_stack/tools/internal/cluster/kube"
	"rules_k8s_stack/tools/internal/object/claim"
	"rules_k8s_stack/tools/internal/object/hook"
	"rules_k8s_stack/tools/internal/object/manifest"
	"rules_k8s_stack/tools/internal/spec/graph"
)

// maxOwners bounds a chain of owners, which may be a cycle.
const maxOwners = 6

// survey is what a target has, and where to look for its Services.
type survey struct {
	clients map[place]*kube.Client
	objects map[state.ObjectKey]bool
	// operated holds the servers on which it has custom resources, and declared the Services of its sources.
	operated map[string]bool
	declared map[serviceKey]*service
}

func newSurvey(ctx context.Context, t *load.Target, wishes []Wish) (*survey, error) {
	deployed, err := t.Deployed(ctx)
	if err != nil {
		return nil, err
	}
	s := &survey{
		clients: map[place]*kube.Client{}, objects: map[state.ObjectKey]bool{}, operated: map[string]bool{},
		declared: map[serviceKey]*service{},
	}
	for _, object := range deployed {
		server, kind := object.Client.Server, object.ID.GroupKind()
		s.objects[state.ObjectKey{Server: server, ID: object.ID}] = true
		s.operated[server] = s.operated[server] || !manifest.IsBuiltin(kind)
		if kind == manifest.Service || !manifest.IsBuiltin(kind) {
			s.clients[place{server, cmp.Or(object.ID.Namespace, object.Unit.Destination.Namespace)}] = object.Client
		}
	}
	if home := t.Client(t.Root); len(wishes) > 0 { // That is where the aliases are.
		s.clients[place{home.Server, t.Root.Destination.Namespace}] = home
	}
	for _, unit := range t.Units() {
		if t.Mode(unit) != graph.Ignore && !t.IsLent(unit) && !unit.IsAliases() {
			s.declare(t, unit, wishes)
		}
	}
	return s, nil
}

// declare takes the ports from the sources, which a watch follows only a moment after the apply.
func (s *survey) declare(t *load.Target, unit *graph.Node, wishes []Wish) {
	client := t.Client(unit)
	for _, object := range unit.Objects {
		if object.GroupKind() != manifest.Service || hook.Is(object) {
			continue
		}
		found := &service{server: client.Server, standing: borrowed}
		if runtime.DefaultUnstructuredConverter.FromUnstructured(object.Content, &found.Service) != nil {
			continue // The apply says what is wrong with it.
		}
		found.CreationTimestamp = metav1.Time{}
		if s.objects[state.ObjectKey{Server: client.Server, ID: object.ID()}] && found.Spec.Type != corev1.ServiceTypeExternalName {
			found.standing = own
		}
		named := slices.ContainsFunc(wishes, func(wish Wish) bool { return wish.names(found) })
		if found.standing == own || named {
			s.declared[found.key()], s.clients[found.key().place] = found, client
		}
	}
}

// services returns all in the survey's namespaces, as far as they can be read.
func (f *Forwarder) services(ctx context.Context, s *survey) (_ []*service, err error) {
	for at, client := range s.clients {
		f.watches.mirror(client, manifest.Service, at.namespace) // The first lists run side by side.
	}
	all := map[serviceKey]*service{}
	for key, declared := range s.declared {
		all[key] = new(*declared)
	}
	for at, client := range s.clients {
		live, problem := read[corev1.Service](ctx, &look{watches: &f.watches, client: client}, manifest.Service, at.namespace,
			func(*manifest.Object) bool { return true })
		err = errors.Join(err, problem)
		for _, one := range live {
			found := &service{Service: one, server: at.server}
			if declared := all[found.key()]; declared != nil {
				declared.CreationTimestamp = one.CreationTimestamp
				continue
			}
			found.standing, problem = f.standingOf(ctx, s, client, &one)
			all[found.key()], err = found, errors.Join(err, problem)
		}
	}
	return slices.Collect(maps.Values(all)), err
}

func (f *Forwarder) standingOf(ctx context.Context, s *survey, client *kube.Client, live *corev1.Service) (_ standing, err error) {
	ours := s.objects[state.ObjectKey{Server: client.Server, ID: manifest.ID{Kind: "Service", Namespace: live.Namespace, Name: live.Name}}]
	depth := 0 // Only operators make chains that are worth a request.
	if s.operated[client.Server] {
		depth = maxOwners
	}
	if !ours {
		ours, err = f.leadsTo(ctx, s, client, &live.ObjectMeta, depth)
	}
	isAlias := slices.ContainsFunc(claim.Read(live.Annotations), func(owner claim.Owner) bool { return owner.ID == graph.AliasesID })
	switch {
	case ours && live.Spec.Type != corev1.ServiceTypeExternalName:
		return own, nil
	case ours || isAlias:
		return borrowed, nil
	default:
		return foreign, err
	}
}

// leadsTo reports whether one of the target's objects is among an object's owners, or theirs.
func (f *Forwarder) leadsTo(ctx context.Context, s *survey, client *kube.Client, object *metav1.ObjectMeta, depth int) (bool, error) {
	for _, owner := range object.OwnerReferences {
		kind := schema.FromAPIVersionAndKind(owner.APIVersion, owner.Kind).GroupKind()
		resource, served := client.Kinds().AnyResource(kind)
		id := manifest.ID{Group: kind.Group, Kind: kind.Kind, Name: owner.Name}
		if resource.Namespaced {
			id.Namespace = object.Namespace
		}
		if s.objects[state.ObjectKey{Server: client.Server, ID: id}] {
			return true, nil
		}
		above, known := f.owners[owner.UID]
		if !known && served && depth > 0 {
			var err error
			if above, err = client.Metadata(ctx, resource.At(id)); err != nil && !apierrors.IsForbidden(err) {
				return false, client.Explain(err)
			}
			f.owners[owner.UID] = above
		}
		if above != nil && depth > 0 {
			if found, err := f.leadsTo(ctx, s, client, above, depth-1); found || err != nil {
				return found, err
			}
		}
	}
	return false, nil
}

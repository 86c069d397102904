package load

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"golang.org/x/sync/errgroup"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"rules_k8s_stack/tools/internal/cluster/kube"
	"rules_k8s_stack/tools/internal/cluster/pods"
	"rules_k8s_stack/tools/internal/object/claim"
	"rules_k8s_stack/tools/internal/object/manifest"
	"rules_k8s_stack/tools/internal/object/order"
	"rules_k8s_stack/tools/internal/spec/graph"
)

// Deployed is an object that a target puts in a cluster. It may not exist at the moment.
type Deployed struct {
	Unit   *graph.Node
	Client *kube.Client
	ID     manifest.ID
}

// Deployed returns the objects that an apply with the same selection would write, dependencies first, so none that
// are borrowed or external. It makes no request, unless the target is Recorded. Of what that has outside
// its namespace, it returns only what may have pods and Services, and only if they bear its claim.
func (t *Target) Deployed(ctx context.Context) ([]Deployed, error) {
	all, err := t.inStages(func(stage *graph.Stage) ([]Deployed, error) {
		if t.IsRecorded() {
			return t.recordedIn(ctx, stage)
		}
		return t.declaredIn(stage), nil
	})
	if err != nil || !t.IsRecorded() {
		return all, err
	}
	if t.options.Selection.Selector != "" {
		return nil, errors.New("--selector needs the manifests, since records have no labels; with --id, select with --only")
	}
	if all, err = t.trusted(ctx, all); err != nil {
		return nil, err
	}
	ids := make([]manifest.ID, len(all))
	for i, object := range all {
		ids[i] = object.ID
	}
	return all, t.CheckRecorded(t.Graph, ids)
}

// IsNamed reports whether a NAME or a KIND/NAME stands for the object.
func (d Deployed) IsNamed(name string) bool {
	return name == d.ID.Name || graph.MatchesObject(name, d.ID)
}

// inStages keeps the first mention of an object that several units have.
func (t *Target) inStages(objectsOf func(*graph.Stage) ([]Deployed, error)) (all []Deployed, err error) {
	type key struct {
		server string
		id     manifest.ID
	}
	seen := map[key]bool{}
	for _, stage := range t.Stages {
		objects, err := objectsOf(stage)
		if err != nil {
			return nil, err
		}
		for _, object := range objects {
			if k := (key{object.Client.Server, object.ID}); !seen[k] {
				seen[k], all = true, append(all, object)
			}
		}
	}
	return all, nil
}

func (t *Target) declaredIn(stage *graph.Stage) (ordered []Deployed) {
	var objects []manifest.Object
	var units []*graph.Node
	for _, unit := range stage.Units {
		for i := range unit.Objects {
			if object := t.named(unit, i, false); t.Writes(unit, object) && object.Name() != "" {
				objects, units = append(objects, object), append(units, unit)
			}
		}
	}
	for _, i := range slices.Concat(order.Sort(objects, t.Kinds(stage.Node)).Tiers...) {
		ordered = append(ordered, Deployed{Unit: units[i], Client: t.Client(units[i]), ID: objects[i].ID()})
	}
	return ordered
}

func (t *Target) recordedIn(ctx context.Context, stage *graph.Stage) (objects []Deployed, err error) {
	for _, unit := range stage.Units {
		if t.Mode(unit) != graph.Write {
			continue
		}
		records, err := t.Store(ctx, t.Client(unit), unit.Destination.Namespace)
		if err != nil {
			return nil, err
		}
		if record := records.Get(unit.ID); record != nil {
			for _, entry := range record.Objects {
				if t.SelectsID(unit, entry.ID) {
					objects = append(objects, Deployed{Unit: unit, Client: t.Client(unit), ID: entry.ID})
				}
			}
		}
	}
	return objects, nil
}

// trusted checks what records say of other namespaces, since whoever can edit them may have no rights there.
func (t *Target) trusted(ctx context.Context, objects []Deployed) (kept []Deployed, _ error) {
	keeps := make([]bool, len(objects))
	var group errgroup.Group
	for i, o := range objects {
		owner, kind := claim.Owner{ID: o.Unit.ID, Namespace: o.Unit.Destination.Namespace}, o.ID.GroupKind()
		resource, served := o.Client.Kinds().AnyResource(kind)
		if keeps[i] = o.ID.Namespace == owner.Namespace; keeps[i] || !served || (!pods.MayHave(kind) && kind != manifest.Service) {
			continue
		}
		group.Go(func() error {
			live, err := o.Client.Metadata(ctx, resource.At(o.ID))
			keeps[i] = live != nil && slices.Contains(claim.Read(live.Annotations), owner)
			switch {
			case apierrors.IsForbidden(err):
				t.options.Reporter.Warn("%s is left out, since you may not read it", o.ID)
			case err != nil && !apierrors.IsNotFound(err):
				return o.Unit.Errorf("reading %s: %w", o.ID, o.Client.Explain(err))
			case live != nil && !keeps[i]:
				t.options.Reporter.Warn("%s is left out: the record of %s lists it, but the live object doesn't name that unit as an owner",
					o.ID, o.Unit.Name())
			}
			return nil
		})
	}
	err := group.Wait()
	for i, o := range objects {
		if keeps[i] {
			kept = append(kept, o)
		}
	}
	return kept, err
}

// PodScopes returns where to look for the pods of some objects. Those of a cluster-scoped resource are
// looked for in its unit's namespace and in those of the other workloads, since the user may have no rights beyond.
func PodScopes(objects []Deployed) (scopes []pods.Scope) {
	inCluster, seen := map[string]map[manifest.ID]bool{}, map[storeKey]bool{}
	for _, object := range objects {
		server := object.Client.Server
		if inCluster[server] == nil {
			inCluster[server] = map[manifest.ID]bool{}
		}
		inCluster[server][object.ID] = true
		key := storeKey{server, cmp.Or(object.ID.Namespace, object.Unit.Destination.Namespace)}
		if pods.MayHave(object.ID.GroupKind()) && !seen[key] {
			seen[key], scopes = true, append(scopes, pods.Scope{Client: object.Client, Namespace: key.namespace, Objects: inCluster[server]})
		}
	}
	return scopes
}

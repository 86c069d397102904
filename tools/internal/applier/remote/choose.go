// Package remote runs a command in a pod of one of a target's workloads.
package remote

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"rules_k8s_stack/tools/internal/applier/decide"
	"rules_k8s_stack/tools/internal/applier/load"
	"rules_k8s_stack/tools/internal/cluster/pods"
	"rules_k8s_stack/tools/internal/object/manifest"
	"rules_k8s_stack/tools/internal/spec/graph"
)

const defaultContainerAnnotation = "kubectl.kubernetes.io/default-container"

// Place is a running container.
type Place struct {
	pods.Pod
	Container string
	// Unit has the pod's workload.
	Unit *graph.Node
}

// Choose returns a container of the workload with a name or a KIND/NAME, or of such a pod of any workload.
func Choose(ctx context.Context, t *load.Target, name, container string) (Place, error) {
	all, err := t.Deployed(ctx)
	if err != nil {
		return Place{}, err
	}
	all = slices.DeleteFunc(all, func(object load.Deployed) bool { return !pods.MayHave(object.ID.GroupKind()) })
	named := slices.DeleteFunc(slices.Clone(all), func(object load.Deployed) bool { return !object.IsNamed(name) })
	searched := named
	if len(named) == 0 {
		searched = all
	}
	found, err := placesOf(ctx, searched)
	if err != nil {
		return Place{}, t.Root.Errorf("%w", err)
	}
	if len(named) == 0 {
		found = slices.DeleteFunc(found, func(p Place) bool {
			return !load.Deployed{ID: manifest.ID{Kind: "Pod", Name: p.Name}}.IsNamed(name)
		})
	}
	switch {
	case len(found) == 0 && len(named) == 0:
		return Place{}, t.Root.Errorf("it has no workload or pod %q; its workloads are: %s", name, cmp.Or(listOf(all), "none"))
	case len(found) == 0:
		return Place{}, t.Root.Errorf("%s has no pods; `apply` deploys it, and `describe` shows why it has none", named[0].ID)
	}
	chosen, err := pick(found, container)
	if err != nil {
		return Place{}, t.Root.Errorf("%w", err)
	}
	return chosen, nil
}

func placesOf(ctx context.Context, objects []load.Deployed) (places []Place, _ error) {
	for _, scope := range load.PodScopes(objects) {
		found, err := pods.Find(ctx, scope)
		if err != nil {
			return nil, err
		}
		for _, pod := range found {
			owner := slices.IndexFunc(objects, func(o load.Deployed) bool { return o.ID == pod.Workload && o.Client.Server == pod.Client.Server })
			places = append(places, Place{Pod: pod, Unit: objects[owner].Unit})
		}
	}
	return places, nil
}

func listOf(objects []load.Deployed) string {
	var names []string
	for _, object := range objects {
		names = append(names, kindAndName(object.ID))
	}
	return decide.ListSome(names, 20)
}

func kindAndName(id manifest.ID) string { return strings.ToLower(id.Kind) + "/" + id.Name }

// pick prefers a ready pod, and then the newest, which a rollout will leave. One that is not ready is worth a look too.
func pick(candidates []Place, container string) (Place, error) {
	first := candidates[0]
	for _, other := range candidates {
		if other.Workload != first.Workload || other.Unit != first.Unit {
			return Place{}, fmt.Errorf("both %s and %s have that name; write it as KIND/NAME, such as %s, or name its target with --only",
				first.Workload, other.Workload, kindAndName(first.Workload))
		}
	}
	var running []Place
	var names []string
	for _, p := range candidates {
		p.Container = cmp.Or(container, p.Annotations[defaultContainerAnnotation], p.Spec.Containers[0].Name)
		if p.Pod.Container(p.Container).State.Running != nil && p.DeletionTimestamp == nil {
			running = append(running, p)
		}
		for _, status := range p.Containers() {
			names = append(names, status.Name)
		}
	}
	switch slices.Sort(names); {
	case len(running) > 0:
		return slices.MaxFunc(running, func(a, b Place) int {
			return cmp.Or(rank(a)-rank(b), a.CreationTimestamp.Compare(b.CreationTimestamp.Time), cmp.Compare(b.Name, a.Name))
		}), nil
	case container != "" && len(names) > 0 && !slices.Contains(names, container):
		return Place{}, fmt.Errorf("the pods of %s have no container %q; they have: %s",
			first.Workload, container, strings.Join(slices.Compact(names), ", "))
	default:
		return Place{}, fmt.Errorf("no pod of %s is running that container; `logs` and `describe` show why", first.Workload)
	}
}

func rank(p Place) int {
	if p.IsReady() {
		return 1
	}
	return 0
}

// IsReady reports whether the pod is.
func (p Place) IsReady() bool {
	return slices.ContainsFunc(p.Status.Conditions, func(c corev1.PodCondition) bool {
		return c.Type == corev1.PodReady && c.Status == corev1.ConditionTrue
	})
}

package experiment

import (
	"context"
	"fmt"
	"reflect"
	"slices"
	"time"

	"rules_k8s_stack/tools/internal/applier/event"
	"rules_k8s_stack/tools/internal/applier/gitops"
	"rules_k8s_stack/tools/internal/applier/state"
	"rules_k8s_stack/tools/internal/base/backoff"
	"rules_k8s_stack/tools/internal/object/manifest"
	"rules_k8s_stack/tools/internal/spec/canary"
)

// exported is the stage that writes files, has an action publish them, and waits for a
// reconciler to apply them.
type exported struct {
	*experiment
	// hurried is set after an interrupt, when nobody wants to wait for the reconciler.
	hurried bool
}

// scene is one state of the directory.
type scene struct {
	// promoted is set once the baseline is the new version.
	promoted bool
	// replicas is 0 for no candidate.
	replicas, weight int
}

// arrival is what the cluster shows once the reconciler has applied an export.
type arrival struct {
	objects []manifest.Object
	weight  int
	gone    []manifest.ID
}

func (x *exported) prepare(context.Context) (fields []canary.Field, err error) {
	for _, route := range x.Routes {
		own, err := x.Fields(route, *x.Export.New(route.ID))
		if err != nil {
			return nil, err
		}
		fields = append(fields, own...)
	}
	return fields, nil
}

func (x *exported) show(ctx context.Context, replicas, weight int) (moved bool, err error) {
	// The candidate grows before its traffic does, in a commit of its own.
	before := min(weight, x.state.Weight)
	for _, next := range slices.Compact([]scene{{replicas: replicas, weight: before}, {replicas: replicas, weight: weight}}) {
		published, err := x.play(ctx, next)
		if err == nil {
			err = x.host.Await(ctx, x.Candidate.Workload(replicas))
		}
		if err != nil {
			return false, err
		}
		moved = moved || published
	}
	return moved, nil
}

func (x *exported) promote(ctx context.Context) error {
	next := scene{promoted: true}
	if x.state.InPlace() {
		var err error
		if next.replicas, _, err = x.size(ctx); err != nil {
			return err
		}
		next.weight = x.Weight(x.state.Passed)
	}
	if _, err := x.play(ctx, next); err != nil {
		return err
	}
	return x.host.Await(ctx, x.Workload)
}

// withdraw changes nothing but the weights, since the directory may contain another checkout's candidate.
func (x *exported) withdraw(ctx context.Context) (moved bool, err error) {
	objects, err := x.Export.Read()
	if err != nil {
		return false, err
	}
	var routes []manifest.Object
	for i, object := range objects {
		if slices.Contains(routesOf(x.state.Fields), object.ID()) {
			objects[i], _ = canary.AtRest(object, x.state.Fields) // A field that is gone sends no traffic.
			routes = append(routes, objects[i])
		}
	}
	if len(routes) == 0 {
		return false, nil
	}
	return x.publish(ctx, objects, arrival{objects: routes})
}

func (x *exported) clear(ctx context.Context) error {
	if !x.hurried {
		if err := x.drain(ctx); err != nil {
			return err
		}
	}
	_, err := x.play(ctx, scene{promoted: x.state.Phase == state.Promoting})
	return err
}

// objects returns what the directory contains in a scene. Before the promotion that is the
// old objects, with the new ones that the candidate may need.
func (x *exported) objects(s scene) (objects []manifest.Object, err error) {
	for _, object := range x.Export.Declared {
		old := x.Export.Old(object.ID())
		switch {
		case x.IsRoute(object.ID()) && s.weight > 0:
			if object, err = canary.WithWeight(object, x.state.Fields, s.weight); err != nil {
				return nil, err
			}
		case s.promoted || x.IsRoute(object.ID()):
		case old != nil:
			object = *old
		case object.HoldsPodSpec():
			continue
		}
		objects = append(objects, object)
	}
	for _, old := range x.Export.Found {
		if !s.promoted && x.Export.New(old.ID()) == nil {
			objects = append(objects, old)
		}
	}
	for _, object := range x.Candidate.Objects(s.replicas) {
		if s.replicas > 0 {
			objects = append(objects, gitops.Stamp(object))
		}
	}
	return objects, nil
}

// play publishes a scene.
func (x *exported) play(ctx context.Context, s scene) (published bool, err error) {
	objects, err := x.objects(s)
	if err != nil {
		return false, err
	}
	awaited := arrival{objects: objects, weight: s.weight}
	if s.replicas == 0 {
		awaited.gone = x.state.Objects
	}
	return x.publish(ctx, objects, awaited)
}

// publish runs the actions if a file changes, or if the cluster is behind: an earlier run
// may have died between the two.
func (x *exported) publish(ctx context.Context, objects []manifest.Object, awaited arrival) (published bool, err error) {
	files, err := x.Export.Write(objects)
	if err != nil {
		return false, err
	}
	if !slices.ContainsFunc(files, func(file event.File) bool { return file.Action.Changes() }) {
		if lagging, err := x.lagging(ctx, awaited); err != nil || lagging == "" {
			return false, err
		}
	}
	message := x.message(eventExport, event.Running)
	message.Weight, message.Directory = awaited.weight, x.Export.Path
	if err := x.act(ctx, message); err != nil || x.hurried {
		return true, err
	}
	waiting, cancel := x.host.Bounded(ctx)
	defer cancel()
	for pause := 200 * time.Millisecond; ; pause = min(2*pause, 5*time.Second) {
		lagging, err := x.lagging(ctx, awaited)
		if err != nil || lagging == "" {
			return true, err
		}
		if x.host.Tell("waiting for the GitOps controller to " + lagging); backoff.Sleep(waiting, pause) != nil {
			return true, fmt.Errorf("%w, waiting for the GitOps controller to %s; check that it reads %s, and prunes",
				context.Cause(waiting), lagging, x.Export.Path)
		}
	}
}

// lagging returns what the reconciler has yet to do, or "".
func (x *exported) lagging(ctx context.Context, awaited arrival) (string, error) {
	for _, object := range awaited.objects {
		if gitops.IsArgoHook(object) {
			continue
		}
		live, err := get(ctx, x.Client, object.ID())
		if err != nil {
			return "", err
		}
		if live == nil || !gitops.Arrived(object, live.Annotations()) || !x.hasWeights(*live, awaited.weight) {
			return "apply " + object.ID().String(), nil
		}
	}
	for _, id := range awaited.gone {
		if live, err := get(ctx, x.Client, id); err != nil || live != nil {
			return "remove " + id.String(), err
		}
	}
	return "", nil
}

func (x *exported) hasWeights(live manifest.Object, weight int) bool {
	if weight == 0 {
		// The server may have filled in a baseline's weight that the manifest lacks.
		fields := slices.DeleteFunc(slices.Clone(x.state.Fields), func(field canary.Field) bool { return !field.Candidate })
		wanted, _ := canary.AtRest(live, fields) // A field that is gone sends no traffic.
		return reflect.DeepEqual(wanted.Content, live.Content)
	}
	wanted, err := canary.WithWeight(live, x.state.Fields, weight)
	return err == nil && reflect.DeepEqual(wanted.Content, live.Content)
}

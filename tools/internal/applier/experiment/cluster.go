package experiment

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/util/retry"

	"rules_k8s_stack/tools/internal/applier/decide"
	"rules_k8s_stack/tools/internal/base/backoff"
	"rules_k8s_stack/tools/internal/cluster/apply"
	"rules_k8s_stack/tools/internal/cluster/kube"
	"rules_k8s_stack/tools/internal/object/claim"
	"rules_k8s_stack/tools/internal/object/manifest"
	"rules_k8s_stack/tools/internal/spec/canary"
)

// inCluster is the stage that writes to the API server.
type inCluster struct{ *experiment }

func (c inCluster) prepare(ctx context.Context) (fields []canary.Field, err error) {
	client := c.Client
	for _, object := range c.Candidate.Objects(0) {
		live, err := get(ctx, client, object.ID())
		if err != nil {
			return nil, err
		}
		if live != nil && !slices.Contains(claim.Read(live.Annotations()), c.Owner.Claim()) {
			return nil, fmt.Errorf("the candidate needs the name of %s, which exists and is not this canary's; "+
				"delete or rename that object", object.ID())
		}
	}
	if err := c.host.Prepare(ctx); err != nil {
		return nil, err
	}
	for _, route := range c.Routes {
		live, err := get(ctx, client, route.ID)
		if live == nil {
			return nil, errors.Join(err, fmt.Errorf("cannot find the route %s; put it in %s, or in what this depends on",
				route.ID, c.Unit.Name()))
		}
		own, err := c.Fields(route, *live)
		if err != nil {
			return nil, err
		}
		fields = append(fields, own...)
	}
	return fields, nil
}

func (c inCluster) show(ctx context.Context, replicas, weight int) (moved bool, err error) {
	for _, object := range c.Candidate.Objects(replicas) {
		if err := c.host.Write(ctx, asCandidate(object, c.state.Fields)); err != nil {
			return false, err
		}
	}
	if err := c.host.Await(ctx, c.Candidate.Workload(replicas)); err != nil || weight == 0 {
		return false, err
	}
	for _, id := range routesOf(c.state.Fields) {
		changed, err := rewrite(ctx, c.Client, id, func(route manifest.Object) (manifest.Object, error) {
			return canary.WithWeight(route, c.state.Fields, weight)
		})
		if err != nil {
			return false, err
		}
		moved = moved || changed
	}
	return moved, nil
}

func (c inCluster) promote(ctx context.Context) error { return c.host.Promote(ctx) }

func (c inCluster) withdraw(ctx context.Context) (moved bool, err error) {
	return restore(ctx, c.Client, c.state.Fields)
}

func (c inCluster) clear(ctx context.Context) error {
	if err := c.drain(ctx); err != nil {
		return err
	}
	return remove(ctx, c.Client, c.Owner, c.state.Objects)
}

// Abandon removes what a stored experiment has put into the cluster, knowing nothing but
// its record, as far as that is believed.
func Abandon(ctx context.Context, owner *decide.Owner, client *kube.Client) (err error) {
	state := *owner.Record.Experiment
	if state.Fields, err = trustedFields(ctx, client, owner, &state); err != nil {
		return err
	}
	if state.Weight > 0 && len(state.Fields) < len(owner.Record.Experiment.Fields) {
		return errors.New("a route in another namespace may still send traffic to the candidate; " +
			"check out the sources that started the canary, and run `apply` with --abort-canary")
	}
	moved, err := restore(ctx, client, state.Fields)
	if err == nil && moved {
		err = backoff.Sleep(ctx, gatewayLag)
	}
	if err != nil {
		return err
	}
	return remove(ctx, client, owner, state.Objects)
}

// restore puts back what the fields were before the experiment.
func restore(ctx context.Context, client *kube.Client, fields []canary.Field) (moved bool, err error) {
	for _, id := range routesOf(fields) {
		changed, err := rewrite(ctx, client, id, func(route manifest.Object) (manifest.Object, error) {
			route, _ = canary.AtRest(route, fields) // A field that is gone sends no traffic.
			return route, nil
		})
		if err == nil {
			_, err = rewrite(ctx, client, id, disowned)
		}
		if err != nil && !errors.Is(err, errGone) {
			return false, err
		}
		moved = moved || changed
	}
	return moved, nil
}

func remove(ctx context.Context, client *kube.Client, owner *decide.Owner, objects []manifest.ID) error {
	for _, id := range slices.Backward(objects) {
		if err := deleteOwn(ctx, client, id, owner); err != nil {
			return fmt.Errorf("removing %s: %w", id, client.Explain(err))
		}
	}
	return nil
}

func deleteOwn(ctx context.Context, client *kube.Client, id manifest.ID, owner *decide.Owner) error {
	return retry.RetryOnConflict(conflicts, func() error {
		live, err := get(ctx, client, id)
		if !isCandidate(live, owner) {
			return err
		}
		resource, _ := client.Kinds().AnyResource(id.GroupKind())
		if err := client.Delete(ctx, resource.At(id), live.Unstructured()); err != nil || len(live.Unstructured().GetFinalizers()) == 0 {
			return err
		}
		return apply.AwaitGone(ctx, client, resource.At(id), live.Unstructured().GetUID())
	})
}

var (
	errGone = errors.New("it is gone")
	// conflicts is generous, since each status update by a controller is one.
	conflicts = wait.Backoff{Steps: 25, Duration: 10 * time.Millisecond, Jitter: 1}
)

// rewrite updates a live object as plain data, so that fields which we don't know survive.
func rewrite(
	ctx context.Context, client *kube.Client, id manifest.ID, edit func(manifest.Object) (manifest.Object, error),
) (changed bool, err error) {
	err = retry.RetryOnConflict(conflicts, func() error {
		live, err := get(ctx, client, id)
		if live == nil {
			return cmp.Or(err, errGone)
		}
		edited, err := edit(*live)
		if err != nil || reflect.DeepEqual(edited.Content, live.Content) {
			return err
		}
		resource, _ := client.Kinds().AnyResource(id.GroupKind())
		changed = true
		if _, err = client.Update(ctx, resource.At(id), edited.Content, false); apierrors.IsNotFound(err) {
			return errGone
		}
		return err
	})
	if err != nil {
		return false, fmt.Errorf("setting the weights of %s: %w", id, client.Explain(err))
	}
	return changed, nil
}

// get returns nil if there is no such object, or no such kind.
func get(ctx context.Context, client *kube.Client, id manifest.ID) (*manifest.Object, error) {
	resource, served := client.Kinds().AnyResource(id.GroupKind())
	if !served {
		// An earlier stage of this run may have brought it.
		if err := client.Discover(ctx); err != nil {
			return nil, err
		}
		if resource, served = client.Kinds().AnyResource(id.GroupKind()); !served {
			return nil, nil
		}
	}
	live, err := client.Get(ctx, resource.At(id))
	if err != nil {
		return nil, fmt.Errorf("reading %s: %w", id, client.Explain(err))
	}
	return live, nil
}

func routesOf(fields []canary.Field) (ids []manifest.ID) {
	for _, field := range fields {
		if !slices.Contains(ids, field.Object) {
			ids = append(ids, field.Object)
		}
	}
	return ids
}

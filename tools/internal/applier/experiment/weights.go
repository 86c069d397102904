package experiment

import (
	"cmp"
	"context"
	"fmt"
	"reflect"
	"slices"
	"time"

	"rules_k8s_stack/tools/internal/base/backoff"
	"rules_k8s_stack/tools/internal/object/api"
	"rules_k8s_stack/tools/internal/object/claim"
	"rules_k8s_stack/tools/internal/object/manifest"
	"rules_k8s_stack/tools/internal/spec/canary"
)

const weightsAdvice = "make the tool that deploys the route ignore its weights"

// gatewayLag is how long a gateway may go on using the weights that a route no longer has.
// Traefik, for one, loads its configuration every two seconds at most.
const gatewayLag = 10 * time.Second

// drain returns all traffic to the baseline, and waits until the candidate's pods can stop.
func (e *experiment) drain(ctx context.Context) error {
	moved, err := e.stage.withdraw(ctx)
	if err != nil || !moved {
		return err
	}
	// A gateway that lags by more than the interval could not have run the experiment.
	return backoff.Sleep(ctx, min(gatewayLag, e.Interval))
}

// bypassIfDown takes the traffic from a candidate that has no ready pod. A gateway fails that
// share of the requests, and the wait for the candidate may last minutes.
func (e *experiment) bypassIfDown(ctx context.Context) error {
	if e.state.Weight == 0 || len(e.state.Fields) == 0 {
		return nil
	}
	live, err := get(ctx, e.Client, e.Candidate.Workload(0).ID())
	if err != nil || (live != nil && manifest.Field(live.Content, "status", "readyReplicas") != nil) {
		return err
	}
	e.Reporter.Warn("%s: the candidate has no ready pod, so the baseline takes all the traffic meanwhile", e.Node.Name())
	if _, err := e.stage.withdraw(ctx); err != nil {
		return err
	}
	e.state.Weight = 0
	return e.host.Save(ctx, e.state)
}

// checkWeights returns an error unless each route still splits the traffic as the state says.
func (e *experiment) checkWeights(ctx context.Context) error {
	for _, id := range routesOf(e.state.Fields) {
		live, err := get(ctx, e.Client, id)
		if live == nil {
			return cmp.Or(err, fmt.Errorf("%s is gone", id))
		}
		wanted, err := canary.WithWeight(*live, e.state.Fields, e.state.Weight)
		if err != nil {
			return err
		}
		if !reflect.DeepEqual(wanted.Content, live.Content) {
			return fmt.Errorf("the weights of %s were overwritten; %s", id, weightsAdvice)
		}
	}
	return nil
}

// disowned returns somebody else's route without our entry among its field managers. Whoever
// writes a weight owns the whole list around it, so their next server-side apply would conflict.
func disowned(route manifest.Object) (manifest.Object, error) {
	entries, _ := manifest.Field(route.Content, "metadata", "managedFields").([]any)
	theirs := slices.DeleteFunc(slices.Clone(entries), func(entry any) bool {
		fields, _ := entry.(map[string]any)
		return fields["manager"] == api.FieldManager
	})
	// The server takes an empty list for no change.
	if len(theirs) > 0 && len(claim.Read(route.Annotations())) == 0 {
		route.Content = manifest.With(route.Content, theirs, "metadata", "managedFields")
	}
	return route, nil
}

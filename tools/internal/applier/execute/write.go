package execute

import (
	"context"
	"errors"
	"fmt"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"rules_k8s_stack/tools/internal/applier/decide"
	"rules_k8s_stack/tools/internal/applier/event"
	"rules_k8s_stack/tools/internal/base/backoff"
	"rules_k8s_stack/tools/internal/cluster/kube"
	"rules_k8s_stack/tools/internal/cluster/ready"
	"rules_k8s_stack/tools/internal/object/api"
	"rules_k8s_stack/tools/internal/object/diff"
)

const (
	// webhookPatience covers a new webhook's endpoints and certificate.
	webhookPatience = time.Minute
	// lagPatience covers a server that has not caught up with an earlier write.
	lagPatience = 10 * time.Second
)

var (
	quickly     = backoff.Policy{Pause: 100 * time.Millisecond, Factor: 2, Max: 2 * time.Second}
	everySecond = backoff.Policy{Pause: time.Second, Attempts: 1 + int(lagPatience/time.Second)}
)

// server is an object that must be ready before another can be written.
type server struct {
	*task
	serves string
}

// write carries out the step of a declared object, short of waiting, and reports success.
func (r *run) write(ctx context.Context, stage *decide.Stage, t *task, servers []server) (succeeded bool) {
	t.writing.Do(func() {
		var done diff.Outcome
		var err error
		if t.Writes() {
			done, err = r.send(ctx, stage, t, servers)
		} else if t.outcome.Action != "" {
			return // The run has told of it before it was decided again.
		}
		expired := errors.Is(err, diff.ErrGone)
		switch {
		case expired:
			done.Action = diff.Unchanged
		case err != nil && ctx.Err() != nil:
			return // After an interrupt or another's failure, the cause lies elsewhere.
		case err != nil:
			r.fail(t, r.WithRivals(&t.Step, err), "")
			return
		case len(done.Displaced) > 0:
			r.Warn("%s: took %s over from %s", t.Unit.Name(), t.ID, done.Displaced)
		}
		outcome := t.Report(done, r.Target.Secrets)
		t.with(func() { t.outcome, t.result.Expired = outcome, expired })
		r.Object(outcome)
	})
	t.with(func() { succeeded = t.outcome.Action != "" && !t.result.Failed })
	return succeeded
}

func (r *run) send(ctx context.Context, stage *decide.Stage, t *task, servers []server) (done diff.Outcome, _ error) {
	ctx, cancel := r.bounded(ctx, stage)
	defer cancel()
	if err := r.awaitServers(ctx, stage, t, servers); err != nil {
		return done, err
	}
	if t.Waits && (stage.Awaits || t.IsHook) {
		r.waiters[t.Cluster].Expect(ctx, t.Ref)
	}
	t.with(func() { t.result.Attempted = true })

	var previous error
	started := time.Now()
	err := quickly.Do(ctx, func(attempt int) (again bool, err error) {
		switch done, err = r.Send(ctx, &t.Step); {
		case err != nil && ctx.Err() != nil && previous != nil:
			return true, previous // That says more than the end of the context does.
		case api.IsWebhookDown(err):
			down, _ := r.outages.LoadOrStore(api.DownWebhook(err), time.Now())
			if again = time.Since(down.(time.Time)) < min(webhookPatience, r.timeout(stage)); again && attempt == 1 {
				r.setState(stage, event.Applying, "waiting for a webhook to answer for "+t.ID.String())
			}
		case api.IsLag(err, t.ID.GroupKind()) || (err != nil && t.Retries):
			again = time.Since(started) < lagPatience
		case err == nil && api.IsWebhookDown(previous):
			r.outages.Delete(api.DownWebhook(previous))
		}
		previous = err
		return again, err
	})
	if err == nil {
		t.with(func() { t.result.Write, t.result.Live = done, done.After })
	}
	return done, err
}

// isGeneral reports whether an error would be the same for the objects that follow.
func isGeneral(err error) bool {
	return apierrors.IsForbidden(err) || apierrors.IsUnauthorized(err) || kube.IsUnreachable(err) || api.IsWebhookDown(err)
}

// awaitServers waits for the CRD, webhooks and API through which an object passes.
func (r *run) awaitServers(ctx context.Context, stage *decide.Stage, t *task, servers []server) error {
	if !r.Policy.Waits(true) {
		servers = nil
	}
	crd, step, declared := r.Definer(&t.Step)
	if definer := r.tasks[step]; definer != nil && definer.live() != nil {
		servers = append(servers, server{definer, "the kind " + t.ID.Kind})
	} else if declared && !t.Served {
		return fmt.Errorf("its CustomResourceDefinition (%s) has not been applied yet; list that first, or put it in `deps`", crd.Source)
	}
	for _, s := range servers {
		if _, err := r.await(ctx, stage, s.task, ready.Serving, func(reason string) {
			r.setState(stage, event.Applying, fmt.Sprintf("waiting for %s: %s", s.ID, reason))
		}); err != nil {
			return fmt.Errorf("it needs %s, but %s is not ready: %w", s.serves, s.ID, err)
		}
	}
	if t.HasEndpoint() {
		return nil
	}
	// An operator may have installed the kind during this run.
	return everySecond.Do(ctx, func(int) (again bool, _ error) {
		if err := t.client.Discover(ctx); err != nil {
			return false, err
		}
		resource, served := t.client.Kinds().Resource(t.Manifest.GVK())
		if !served {
			return true, t.NotServed()
		}
		t.Object = new(*t.Object) // The change set stays as it is.
		t.Ref = resource.At(t.ID)
		return false, nil
	})
}

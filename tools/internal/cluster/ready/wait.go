package ready

import (
	"context"
	"errors"
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"rules_k8s_stack/tools/internal/object/api"
	"rules_k8s_stack/tools/internal/object/claim"
	"rules_k8s_stack/tools/internal/object/manifest"
)

const (
	// lookCloserAfter spares what is ready at once the watches of pods and events.
	lookCloserAfter = time.Second
	// More objects also take longer, so all waits share a number of ticks, within these bounds for each.
	ticksPerSecond    = 200
	tick, longestTick = 250 * time.Millisecond, 2 * time.Second
)

// ErrDeleted ends the wait for an object that went without being seen ready.
var ErrDeleted = errors.New("it was deleted before it was ready")

// Subject is an object to wait for.
type Subject struct {
	Ref  api.Ref
	Rule Rule
	// Live is the object as just written or read. Before, if set, is what that write changed.
	Live, Before *manifest.Object
	// Vouched is set for an object that others deploy, or that a run has seen ready. Its pods
	// need not settle, and its log is not shown.
	Vouched bool

	// The rest is for Await.

	// Timeout bounds the wait, apart from settling during which nothing goes wrong.
	Timeout time.Duration
	// Progress is told what the wait is for, whenever that changes.
	Progress func(reason string)
	// Notice is told each warning, once.
	Notice func(text string)
	// Log gets the output of a Job or a hook, from any goroutine.
	Log func(source, line string)
}

func (s Subject) showsLogs() bool {
	return !s.Vouched && (s.Live.GroupKind() == manifest.Job || s.Rule.toCompletion)
}

// mustSettle is false for an object with a test of its own, which replaces ours.
func (w *Waiter) mustSettle(subject Subject, live *manifest.Object) bool {
	return w.Settle > 0 && !subject.Vouched && subject.Rule.waits &&
		subject.Rule.ready == nil && !subject.Rule.toCompletion && settles(live)
}

// Check judges an object as it stands.
func (w *Waiter) Check(ctx context.Context, subject Subject) Verdict {
	verdict := w.judgeNow(ctx, subject, subject.Live)
	if verdict.State == Waiting && subject.Live.GroupKind() == manifest.PVC && w.waitsForConsumer(ctx, subject.Live) {
		return isReady
	}
	return verdict
}

// Assess is Check for a verdict that is shown. It adds what blocks the pods, since a
// workload's own status has only counts. With a time to settle, it asks that of the pods too.
func (w *Waiter) Assess(ctx context.Context, subject Subject) Verdict {
	verdict := w.Check(ctx, subject)
	if verdict.State == Ready && !w.mustSettle(subject, subject.Live) {
		return verdict
	}
	pods, replicaSets := relatives(ctx, w.client, subject.Live)
	s := newWorkloadState(subject.Live, typed[corev1.Pod](pods), replicaSets)
	s.cluster = w.client.Flags
	if len(pods) > 0 {
		s = s.withEvents(typed[corev1.Event](listEvents(ctx, w.client, subject.Live.Namespace(), s.involved())))
	}
	if verdict.State == Ready {
		found := s.settle(w.client.Now(), nil, w.Settle)
		if found.reached == Settled || len(pods) == 0 {
			return verdict
		}
		verdict = waiting("%s", found.reason)
	}
	if notices := s.notices(s.obstacles()); len(notices) > 0 {
		verdict.Reason += "; " + notices[len(notices)-1].text
	}
	return verdict
}

// waitsForConsumer spares someone who may not read the class the wait: the pod that
// needs the volume is waited for in any case.
func (w *Waiter) waitsForConsumer(ctx context.Context, volumeClaim *manifest.Object) bool {
	name := manifest.String(volumeClaim.Content, "spec", "storageClassName")
	if name == "" {
		return false
	}
	class, err := w.client.Get(ctx, api.Ref{Resource: api.StorageClasses, Name: name})
	return apierrors.IsForbidden(err) || (class != nil && class.Content["volumeBindingMode"] == "WaitForFirstConsumer")
}

// Await returns the object's last state and the goal that it has reached, which is the
// one asked for or a later one, or else an error.
func (w *Waiter) Await(ctx context.Context, subject Subject, goal Goal) (live *manifest.Object, reached Goal, err error) {
	if verdict := w.Check(ctx, subject); verdict.State == Ready && !w.mustSettle(subject, subject.Live) &&
		outdatedContainer(subject.Before, subject.Live, subject.Live) == "" {
		w.Guesses.Add(subject.Live.ID(), verdict.Guess)
		return subject.Live, Settled, nil
	}
	r, leave := w.join(subject)
	defer func() { leave(reached == Serving) }()
	objects := w.streamOf(ctx, subject.Ref, subject.Live.Labels()[claim.ManagedLabel] == "true")

	for started, reported, caughtUp := time.Now(), "", false; ; {
		found, changed, err := objects.latest(subject.Live)
		if live = found.object; apierrors.IsForbidden(err) || apierrors.IsUnauthorized(err) {
			return live, notUp, fmt.Errorf("watching it: %w", w.client.Explain(err))
		}
		o := w.look(ctx, subject, r, live, time.Since(started))
		if o.State != Waiting && subject.showsLogs() {
			r.drainLogs(ctx, subject, live)
		}
		switch {
		case o.State == Ready:
			w.Guesses.Add(live.ID(), o.Guess)
			return live, Settled, nil
		case o.State == Failed:
			return live, notUp, errors.New(o.Reason)
		case found.deleted:
			return live, notUp, ErrDeleted
		case err != nil:
			o = outlook{Verdict: waiting("it cannot be read: %v", w.client.Explain(err))}
		case o.serving && goal == Serving:
			return live, Serving, nil
		}
		if o.Reason != reported {
			reported = o.Reason
			subject.Progress(reported)
		}
		if time.Since(started) >= subject.Timeout && !o.onlyTime {
			if caughtUp {
				return live, notUp, fmt.Errorf("timed out after %s: %s; if it needs longer, raise --timeout", subject.Timeout, o.explain())
			}
			for _, s := range append(r.streams(), objects) {
				s.catchUp(ctx)
			}
			caughtUp = true
			continue
		}
		if time.Since(started) >= lookCloserAfter {
			w.checkWatches(objects, r, o)
		}
		select {
		case <-changed:
		case <-o.changed:
		case <-time.After(w.pause()):
		case <-ctx.Done():
			return live, notUp, fmt.Errorf("%w: %s", context.Cause(ctx), o.explain())
		}
	}
}

// checkWatches doubts those of a rollout only with a reason, since each workload has its own.
func (w *Waiter) checkWatches(objects *stream, r *rollout, o outlook) {
	if lags := objects.poll(w.lifetime, false); lags || o.disputed {
		for _, s := range r.streams() {
			s.poll(r.lifetime, lags)
		}
	}
}

// look judges an object's latest state, with its pods if they matter by now.
func (w *Waiter) look(ctx context.Context, subject Subject, r *rollout, live *manifest.Object, waited time.Duration) outlook {
	verdict := w.judgeNow(ctx, subject, live)
	if name := outdatedContainer(subject.Before, subject.Live, live); name != "" && verdict.State == Ready {
		verdict = waiting("container %s still runs the old image", name)
	}
	if (verdict.State == Ready && w.mustSettle(subject, live)) ||
		(verdict.State == Waiting && (waited >= lookCloserAfter || subject.showsLogs())) {
		return r.refine(ctx, subject, live, verdict)
	}
	return outlook{Verdict: verdict}
}

func (o outlook) explain() string {
	if o.cause == "" || o.cause == o.Reason {
		return o.Reason
	}
	return o.Reason + "; " + o.cause
}

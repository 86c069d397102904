package ready

import (
	"cmp"
	"context"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"rules_k8s_stack/tools/internal/base/backoff"
	"rules_k8s_stack/tools/internal/object/api"
	"rules_k8s_stack/tools/internal/object/manifest"
)

// volumeCheckPause spaces out the questions about a volume that fails to mount for some other reason.
const volumeCheckPause = 10 * time.Second

// rollout follows the pods and events of one object. All waits for the object share it, so that
// one may go on where another stopped, and nothing is told twice.
type rollout struct {
	waiter *Waiter
	// lifetime ends the watches and the logs.
	lifetime context.Context
	// waits counts those in progress, under the waiter's mutex.
	waits int
	end   context.CancelFunc
	// atWork is set while the object may be making configuration for others.
	atWork atomic.Bool

	mutex             sync.Mutex
	pods, replicaSets *stream
	typedPods         conversions[corev1.Pod]
	typedEvents       conversions[corev1.Event]
	graceTimer        graceTimer
	arrivals          arrivals
	// settling is set if the pods were short of settled at the last look.
	settling       bool
	unreported     *unreportedRestart
	volumesChecked time.Time
	told           map[string]bool
	logs           logs
}

// outlook is a verdict, refined by what the object's pods have to say.
type outlook struct {
	Verdict
	// serving and onlyTime are set while pods settle: if dependants may start, and if nothing is amiss.
	serving, onlyTime bool
	// disputed is set if the object's own status is ready, and its pods are in trouble.
	disputed bool
	// cause is for an error, and has been told as a notice.
	cause string
	// changed closes when a pod changes.
	changed <-chan struct{}
}

// mayMakeConfig is true of what commonly creates a Secret for others to mount.
func mayMakeConfig(subject Subject) bool {
	kind := subject.Live.GroupKind()
	return kind == manifest.Job || subject.Rule.toCompletion || !manifest.IsBuiltin(kind)
}

func (r *rollout) setAtWork(atWork bool) {
	switch was := r.atWork.Swap(atWork); {
	case atWork && !was:
		r.waiter.atWork.Add(1)
	case was && !atWork:
		r.waiter.atWork.Add(-1)
	}
}

func (r *rollout) othersAtWork() bool {
	all := r.waiter.atWork.Load()
	return all > 1 || (all == 1 && !r.atWork.Load())
}

// refine is given a Ready verdict only for an object that must settle.
func (r *rollout) refine(ctx context.Context, subject Subject, live *manifest.Object, verdict Verdict) outlook {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	s, changed, err := r.observe(ctx, live)
	o := outlook{Verdict: verdict, changed: changed}
	if err == nil {
		r.arrivals = r.arrivals.update(s.candidates, r.waiter.client.Now())
	}
	if subject.showsLogs() {
		r.logs.follow(r.lifetime, r.waiter.client, s.pods, subject.Log)
	}
	if verdict.State == Ready {
		if o = r.settle(ctx, s, o, err); o.State == Ready {
			return o
		}
	}
	obstacles := s.obstacles()
	for _, n := range s.notices(obstacles) {
		if o.cause = n.text; !r.told[n.key] {
			r.told[n.key] = true
			subject.Notice(n.text)
		}
	}
	r.setAtWork(mayMakeConfig(subject) && !slices.ContainsFunc(obstacles, obstacle.awaitsConfig))
	if len(obstacles) > 0 {
		o.serving, o.onlyTime = false, false
	}
	for _, over := range r.graceTimer.exhausted(obstacles, time.Now(), r.othersAtWork()) {
		if over.kind != unmounted || r.lacksVolumeSource(ctx, over) {
			return outlook{Verdict: Verdict{State: Failed, Reason: over.reason + over.advice}}
		}
	}
	return o
}

// settle refines a verdict that is Ready. unseen is why the pods cannot be listed, or nil.
func (r *rollout) settle(ctx context.Context, s workloadState, o outlook, unseen error) outlook {
	switch {
	case apierrors.IsForbidden(unseen):
		o.Guess = "you may not list its pods, so nothing shows that they stay up"
	case unseen != nil:
		o.Verdict = waiting("its pods cannot be read: %v", r.waiter.client.Explain(unseen))
	default:
		found := s.settle(r.waiter.client.Now(), r.arrivals, r.waiter.Settle)
		if found.reached == Settled && r.settling {
			r.unreported = findUnreportedRestart(ctx, r.waiter.client, s)
		}
		if r.settling = found.reached != Settled; !r.settling && r.unreported.stands(s, time.Now()) {
			found = settling{
				reason:   "container " + r.unreported.container + " has restarted, which its node has yet to report",
				troubled: true,
			}
		}
		if found.reached != Settled {
			o.Verdict, o.serving, o.onlyTime = waiting("%s", found.reason), found.reached == Serving, !found.troubled
			o.disputed = found.troubled
		}
	}
	return o
}

func (r *rollout) lacksVolumeSource(ctx context.Context, o obstacle) bool {
	if time.Since(r.volumesChecked) < volumeCheckPause {
		return false
	}
	r.volumesChecked = time.Now()
	return lacksVolumeSource(ctx, r.waiter.client, o.pod)
}

// observe starts the watches on first use. Its error says why the pods cannot be listed.
func (r *rollout) observe(ctx context.Context, live *manifest.Object) (_ workloadState, changed <-chan struct{}, err error) {
	if r.pods == nil {
		r.watchPods(live)
	}
	eventStreams := r.waiter.events(ctx, live.Namespace())
	var pods, replicaSets []*manifest.Object
	if r.replicaSets != nil {
		r.replicaSets.awaitList(ctx)
		_, err = r.replicaSets.state()
		replicaSets = r.replicaSets.present()
	}
	if r.pods != nil {
		r.pods.awaitList(ctx)
		var unlisted error
		changed, unlisted = r.pods.state()
		pods, err = r.pods.present(), cmp.Or(unlisted, err)
	} else if live.GroupKind() == manifest.Pod {
		pods = []*manifest.Object{live}
	}
	s := newWorkloadState(live, r.typedPods.typed(pods), replicaSets)
	s.cluster = r.waiter.client.Flags
	var events []*manifest.Object
	for _, stream := range eventStreams {
		events = append(events, stream.about(s.involved())...)
	}
	return s.withEvents(r.typedEvents.typed(events)), changed, cmp.Or(err, ctx.Err())
}

// watchPods does nothing for an object that has none.
func (r *rollout) watchPods(live *manifest.Object) {
	options := metav1.ListOptions{LabelSelector: podSelector(live)}
	if options.LabelSelector == "" {
		return
	}
	r.pods = startStream(r.lifetime, r.waiter.client.Collection(api.Pods, live.Namespace()), options)
	if live.GroupKind() == manifest.Deployment {
		r.replicaSets = startStream(r.lifetime, r.waiter.client.Collection(api.ReplicaSets, live.Namespace()), options)
	}
}

// streams returns those that the rollout has started for itself.
func (r *rollout) streams() []*stream {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	return slices.DeleteFunc([]*stream{r.pods, r.replicaSets}, func(s *stream) bool { return s == nil })
}

// drainLogs waits for the last lines of an object that has come to its end.
func (r *rollout) drainLogs(ctx context.Context, subject Subject, live *manifest.Object) {
	ctx, cancel := context.WithTimeout(ctx, drainTimeout)
	defer cancel()
	// Lines that come too late are left out.
	_ = backoff.Policy{Pause: 20 * time.Millisecond}.Do(ctx, func(int) (again bool, _ error) {
		r.mutex.Lock()
		defer r.mutex.Unlock()
		s, _, _ := r.observe(ctx, live)
		return !r.logs.follow(r.lifetime, r.waiter.client, s.pods, subject.Log), nil
	})
}

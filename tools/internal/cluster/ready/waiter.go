package ready

import (
	"context"
	"sync"
	"sync/atomic"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/types"

	"rules_k8s_stack/tools/internal/cluster/kube"
	"rules_k8s_stack/tools/internal/object/api"
	"rules_k8s_stack/tools/internal/object/claim"
)

// Options say how long pods are given.
type Options struct {
	// Grace is how long a pod may crash, or lack its image or configuration, before that is a failure.
	Grace time.Duration
	// Settle is how long a new pod must stay up.
	Settle time.Duration
}

// Waiter waits for objects of one cluster, with one watch for each kind and namespace.
type Waiter struct {
	Options
	// Guesses contains the objects whose wait ended in a guess.
	Guesses Guesses

	client *kube.Client
	// lifetime ends the watches, which outlive any one wait.
	lifetime context.Context
	mutex    sync.Mutex
	streams  map[streamKey]*stream
	rollouts map[types.UID]*rollout
	// atWork counts the rollouts that are.
	atWork atomic.Int64
}

type streamKey struct {
	resource                  api.Resource
	namespace, labels, fields string
}

// NewWaiter returns a Waiter whose watches end with ctx.
func NewWaiter(ctx context.Context, client *kube.Client, options Options) *Waiter {
	return &Waiter{
		Options: options, client: client, lifetime: ctx, streams: map[streamKey]*stream{}, rollouts: map[types.UID]*rollout{},
	}
}

// Expect starts the watch for an object that is about to be written, so that
// nothing that happens to it is missed.
func (w *Waiter) Expect(ctx context.Context, ref api.Ref) { w.streamOf(ctx, ref, true) }

func (w *Waiter) streamOf(ctx context.Context, ref api.Ref, labelled bool) *stream {
	key := streamKey{resource: ref.Resource, namespace: ref.Namespace, labels: claim.Selector}
	if !labelled {
		key.labels, key.fields = "", fields.OneTermEqualSelector("metadata.name", ref.Name).String()
	}
	s := w.stream(key)
	s.awaitList(ctx)
	return s
}

func (w *Waiter) stream(key streamKey) *stream {
	w.mutex.Lock()
	defer w.mutex.Unlock()
	if w.streams[key] == nil {
		w.streams[key] = startStream(w.lifetime, w.client.Collection(key.resource, key.namespace),
			metav1.ListOptions{LabelSelector: key.labels, FieldSelector: key.fields})
	}
	return w.streams[key]
}

// events returns the streams of those about a namespace's objects.
func (w *Waiter) events(ctx context.Context, namespace string) (streams []*stream) {
	for _, selector := range eventSelectors {
		streams = append(streams,
			w.stream(streamKey{resource: api.Events, namespace: eventsNamespace(namespace), fields: selector}))
	}
	for _, s := range streams {
		s.awaitList(ctx)
	}
	return streams
}

// join returns an object's rollout, and the function that ends this wait's part in it. With
// resumable set, the rollout is kept for a later wait.
func (w *Waiter) join(subject Subject) (r *rollout, leave func(resumable bool)) {
	w.mutex.Lock()
	defer w.mutex.Unlock()
	uid := subject.Live.Unstructured().GetUID()
	if r = w.rollouts[uid]; r == nil {
		r = &rollout{waiter: w, graceTimer: graceTimer{grace: w.Grace}, told: map[string]bool{}}
		r.lifetime, r.end = context.WithCancel(w.lifetime)
		r.setAtWork(mayMakeConfig(subject))
		w.rollouts[uid] = r
	}
	r.waits++
	return r, func(resumable bool) {
		w.mutex.Lock()
		defer w.mutex.Unlock()
		if r.waits--; r.waits == 0 && !resumable {
			r.end()
			r.setAtWork(false)
			delete(w.rollouts, uid)
		}
	}
}

// pause returns the time after which a wait looks again, though nothing has changed.
func (w *Waiter) pause() time.Duration {
	w.mutex.Lock()
	defer w.mutex.Unlock()
	return min(max(time.Duration(len(w.rollouts))*time.Second/ticksPerSecond, tick), longestTick)
}

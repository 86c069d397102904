package ready

import (
	"context"
	"sync"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/resourceversion"
	"k8s.io/client-go/dynamic"

	"rules_k8s_stack/tools/internal/cluster/kube"
	"rules_k8s_stack/tools/internal/object/manifest"
)

// observation is the last state in which an object was seen.
type observation struct {
	object  *manifest.Object
	deleted bool
	// assumed is set while only a caller has seen the object, and the stream has not.
	assumed bool
}

func (o observation) version() string { return o.object.Unstructured().GetResourceVersion() }

// stream follows a collection. Unlike an informer it remembers deleted objects: a
// Job may finish and be collected between two looks.
type stream struct {
	collection dynamic.ResourceInterface
	options    metav1.ListOptions
	// listed is closed once the first LIST has ended, well or not.
	listed chan struct{}

	mutex sync.Mutex
	seen  map[types.UID]observation
	// changed closes with any change, and each of awaited with one to its object.
	changed chan struct{}
	awaited map[types.UID]chan struct{}
	// involving lists, in a stream of events, those about each object.
	involving map[types.UID][]types.UID
	err       error
	// listedAt is the version of the latest LIST that succeeded.
	listedAt string
	silence  silence
}

func startStream(ctx context.Context, collection dynamic.ResourceInterface, options metav1.ListOptions) *stream {
	s := &stream{
		collection: collection,
		options:    options,
		listed:     make(chan struct{}),
		seen:       map[types.UID]observation{},
		changed:    make(chan struct{}),
		awaited:    map[types.UID]chan struct{}{},
		involving:  map[types.UID][]types.UID{},
	}
	endFirstList := sync.OnceFunc(func() { close(s.listed) })
	list := func() string {
		defer endFirstList()
		return s.list(ctx)
	}
	go kube.ListAndWatch(ctx, list, collection.Watch, options, s.hear)
	return s
}

// list returns the version to watch from, or "" after a failure.
func (s *stream) list(ctx context.Context) string {
	version, _, err := s.read(ctx)
	s.update(func() {
		s.err = err
		s.silence.end()
	})
	return version
}

// read merges a LIST into what has been seen, and reports whether that told anything new.
// A watch may be running meanwhile, and be ahead of it or behind.
func (s *stream) read(ctx context.Context) (version string, news bool, _ error) {
	known := s.present()
	pages, err := kube.Pages(ctx, s.options, s.collection.List)
	if err != nil {
		return "", false, err
	}
	version = pages[0].GetResourceVersion()
	s.update(func() {
		if isBefore(version, s.listedAt) {
			return
		}
		s.listedAt, s.err = version, nil
		listed := map[types.UID]bool{}
		for _, page := range pages {
			for _, item := range page.Items {
				listed[item.GetUID()] = true
				news = s.note(observation{object: &manifest.Object{Content: item.Object}}) || news
			}
		}
		for _, object := range known {
			uid := object.Unstructured().GetUID()
			if last := s.seen[uid]; !listed[uid] && !last.deleted && !isBefore(version, last.version()) {
				s.keep(uid, observation{object: last.object, deleted: true})
				news = true
			}
		}
	})
	return version, news, nil
}

// note keeps an observation, and reports it, unless it is known or outdated. The caller holds the mutex.
func (s *stream) note(found observation) bool {
	uid := found.object.Unstructured().GetUID()
	if last, seen := s.seen[uid]; seen && !last.assumed {
		if isBefore(found.version(), last.version()) {
			return false
		}
		// An event that comes after the LIST that lacked its object still tells how that ended.
		found.deleted = found.deleted || (last.deleted && isBefore(found.version(), s.listedAt))
		if found.version() != "" && found.version() == last.version() && found.deleted == last.deleted {
			return false
		}
	}
	s.keep(uid, found)
	return true
}

// keep wakes only the waits for this object. Waking all would cost the square of their number.
func (s *stream) keep(uid types.UID, found observation) {
	if _, seen := s.seen[uid]; !seen {
		if involved := types.UID(manifest.String(found.object.Content, "involvedObject", "uid")); involved != "" {
			s.involving[involved] = append(s.involving[involved], uid)
		}
	}
	s.seen[uid] = found
	if changed := s.awaited[uid]; changed != nil {
		close(changed)
		delete(s.awaited, uid)
	}
}

// isBefore is false of versions that have no order, as an extension server's may not.
func isBefore(version, other string) bool {
	order, err := resourceversion.CompareResourceVersion(version, other)
	return err == nil && order < 0
}

// hear takes an event of the watch.
func (s *stream) hear(item *unstructured.Unstructured, deleted bool) {
	s.update(func() {
		if s.note(observation{object: &manifest.Object{Content: item.Object}, deleted: deleted}) {
			s.silence.end()
			s.silence.lags = false
		}
	})
}

func (s *stream) update(change func()) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	change()
	close(s.changed)
	s.changed = make(chan struct{})
}

// latest returns the newest state of an object that the caller has just written or
// read, and a channel that closes when there may be a newer one. The error is that of the
// latest LIST, which has had its retries.
func (s *stream) latest(known *manifest.Object) (observation, <-chan struct{}, error) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	uid := known.Unstructured().GetUID()
	if _, seen := s.seen[uid]; !seen {
		s.seen[uid] = observation{object: known, assumed: true}
	}
	found := s.seen[uid]
	// No event will come for an object that is older than a LIST that lacks it.
	order, err := resourceversion.CompareResourceVersion(known.Unstructured().GetResourceVersion(), s.listedAt)
	if found.assumed && err == nil && order <= 0 {
		found.deleted = true
	}
	// The watch may lag behind the write.
	if !found.deleted && found.object.Unstructured().GetGeneration() < known.Unstructured().GetGeneration() {
		found.object = known
	}
	if s.awaited[uid] == nil {
		s.awaited[uid] = make(chan struct{})
	}
	return found, s.awaited[uid], s.err
}

// state returns a channel that closes with the next change, and the error of the latest LIST.
func (s *stream) state() (<-chan struct{}, error) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	return s.changed, s.err
}

// awaitList returns once the first LIST, or ctx, has ended.
func (s *stream) awaitList(ctx context.Context) {
	select {
	case <-s.listed:
	case <-ctx.Done():
	}
}

func (s *stream) present() []*manifest.Object {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	var objects []*manifest.Object
	for _, found := range s.seen {
		if !found.deleted {
			objects = append(objects, found.object)
		}
	}
	return objects
}

// about returns, of a stream of events, those that involve some objects.
func (s *stream) about(involved []types.UID) (events []*manifest.Object) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	for _, object := range involved {
		for _, uid := range s.involving[object] {
			if found := s.seen[uid]; !found.deleted {
				events = append(events, found.object)
			}
		}
	}
	return events
}

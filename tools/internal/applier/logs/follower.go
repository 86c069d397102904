package logs

import (
	"context"
	"errors"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/types"

	"rules_k8s_stack/tools/internal/applier/load"
	"rules_k8s_stack/tools/internal/cluster/pods"
	"rules_k8s_stack/tools/internal/object/manifest"
)

// patience is how long a fault lasts before it is told. A new namespace may have no rights yet, and a container may be restarting.
const patience = 5 * time.Second

// Follower emits the lines of a changing set of objects, as they are written.
type Follower struct {
	options  Options
	lifetime context.Context
	stop     context.CancelFunc
	secrets  secrets

	emitting sync.Mutex
	emit     func(Line)

	mutex    sync.Mutex
	watchers map[place]*pods.Watcher
}

type place struct{ server, namespace string }

// NewFollower returns one that follows nothing yet. It calls emit from other goroutines, one call at a time.
func NewFollower(options Options, emit func(Line)) *Follower {
	f := &Follower{options: options, emit: emit, watchers: map[place]*pods.Watcher{}}
	f.lifetime, f.stop = context.WithCancel(context.Background())
	return f
}

// Use makes a target's objects the ones to follow, and masks its Secret values too from now on. Neither they nor their
// namespaces need exist. It waits for no request and keeps no hold on the target. Following goes on after ctx has ended.
func (f *Follower) Use(ctx context.Context, t *load.Target) error {
	objects, err := f.options.objects(ctx, t)
	if err == nil {
		err = f.secrets.addTarget(ctx, t)
	}
	if err != nil {
		return err
	}
	f.mutex.Lock()
	defer f.mutex.Unlock()
	wanted := map[place]map[manifest.ID]bool{}
	for _, scope := range load.PodScopes(objects) {
		at := place{scope.Client.Server, scope.Namespace}
		if wanted[at] = scope.Objects; f.watchers[at] == nil {
			f.watchers[at] = f.watch(scope)
		}
	}
	for at, watcher := range f.watchers {
		watcher.SetObjects(wanted[at])
	}
	return nil
}

// Close ends all requests, and waits for none. A call of emit that has begun may outlast it.
func (f *Follower) Close() { f.stop() }

// Follow emits a target's lines until ctx ends, which is no error, or until emit fails.
func Follow(ctx context.Context, t *load.Target, options Options, emit func(Line) error) error {
	failed := make(chan error, 1)
	var f *Follower
	f = NewFollower(options, func(line Line) {
		if err := emit(line); err != nil {
			f.Close()
			failed <- err
		}
	})
	defer f.Close()
	// A mistake ends the run here. Later faults are waited out.
	if _, err := find(ctx, t, options, &f.secrets); errors.Is(err, errNoPods) {
		options.warn("%v yet; waiting for some", err)
	} else if err != nil {
		return err
	}
	if err := f.Use(ctx, t); err != nil {
		return err
	}
	select {
	case err := <-failed:
		return err
	case <-ctx.Done():
		return nil
	}
}

func (f *Follower) watch(scope pods.Scope) *pods.Watcher {
	live := &liveSecrets{secrets: &f.secrets, scope: scope}
	tails := map[types.UID]map[string]*tail{}
	return pods.Watch(f.lifetime, scope, func(pod pods.Sighting) {
		for _, t := range tails[pod.UID] {
			t.see(pod)
		}
		if pod.Deleted {
			delete(tails, pod.UID)
			return
		}
		for _, status := range pod.Containers() {
			if pod.Workload == (manifest.ID{}) || tails[pod.UID][status.Name] != nil {
				continue
			}
			if tails[pod.UID] == nil {
				tails[pod.UID] = map[string]*tail{}
			}
			t := newTail(f, live, pod, status)
			tails[pod.UID][status.Name] = t
			go t.run(f.lifetime)
		}
	}, f.newComplainer())
}

func (f *Follower) show(line Line) {
	line = clean(line, f.secrets.current())
	f.emitting.Lock()
	defer f.emitting.Unlock()
	if f.lifetime.Err() == nil {
		f.emit(line)
	}
}

// newComplainer returns a function that takes the outcomes of attempts, and warns once of a fault that lasts.
func (f *Follower) newComplainer() func(error) {
	var mutex sync.Mutex
	var since time.Time
	var told bool
	return func(err error) {
		mutex.Lock()
		defer mutex.Unlock()
		switch {
		case err == nil:
			since, told = time.Time{}, false
		case since.IsZero():
			since = time.Now()
		case !told && time.Since(since) >= patience && f.lifetime.Err() == nil:
			told = true
			f.options.warn("%v; still trying", f.secrets.current().Error(err))
		}
	}
}

package kube

import (
	"context"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/watch"

	"rules_k8s_stack/tools/internal/base/backoff"
)

// Lister is the part of a typed client that lists and watches.
type Lister[L metav1.ListInterface] interface {
	List(context.Context, metav1.ListOptions) (L, error)
	Watch(context.Context, metav1.ListOptions) (watch.Interface, error)
}

// Mirror receives what happens to a collection, one call at a time.
type Mirror[T metav1.Object] struct {
	// Listed gets all objects: at the start, and whenever a watch cannot go on.
	Listed  func([]T)
	Changed func(object T, deleted bool)
	// Failed gets the error of a list, which is then tried again.
	Failed func(error)
}

// Keep keeps a mirror up to date until the context ends.
func Keep[T metav1.Object, L metav1.ListInterface](ctx context.Context, from Lister[L], options metav1.ListOptions, m Mirror[T]) {
	list := func() string {
		items, version, err := Items[T](ctx, from, options)
		if err == nil {
			m.Listed(items)
		} else if ctx.Err() == nil {
			m.Failed(err)
		}
		return version
	}
	ListAndWatch(ctx, list, from.Watch, options, m.Changed)
}

// WatchFunc is the Watch method of a client.
type WatchFunc = func(context.Context, metav1.ListOptions) (watch.Interface, error)

// relist spaces out watches that get nowhere. For someone who may list but not watch, it makes them a poll.
var relist = backoff.Policy{Pause: 250 * time.Millisecond, Factor: 2, Max: 2 * time.Second}

// ListAndWatch follows a collection until the context ends. list is called first, and whenever a watch cannot go on. It returns
// the version to watch from, or "" after a failure. A reflector would pause for up to a minute, and only log its errors.
func ListAndWatch[T metav1.Object](
	ctx context.Context, list func() string, open WatchFunc, options metav1.ListOptions, changed func(object T, deleted bool),
) {
	version := ""
	for pause := relist.Pauses(); ; {
		if version == "" {
			version = list()
		}
		if asked := version; asked != "" {
			options.ResourceVersion, options.AllowWatchBookmarks = asked, true
			if version = watchOnce(ctx, open, options, changed); version != "" && version != asked {
				pause = relist.Pauses()
			}
		}
		if backoff.Sleep(ctx, pause()) != nil {
			return
		}
	}
}

// Items returns the objects of all pages of a list, and its resourceVersion.
func Items[T metav1.Object, L metav1.ListInterface](
	ctx context.Context, from Lister[L], options metav1.ListOptions,
) (items []T, version string, _ error) {
	pages, err := Pages(ctx, options, from.List)
	if err != nil {
		return nil, "", err
	}
	for _, page := range pages {
		if err := meta.EachListItem(any(page).(runtime.Object), func(item runtime.Object) error {
			items = append(items, item.(T))
			return nil
		}); err != nil {
			return nil, "", err
		}
	}
	return items, pages[0].GetResourceVersion(), nil
}

// watchOnce returns the version to go on from, or "" if only a new list will do.
func watchOnce[T metav1.Object](ctx context.Context, open WatchFunc, options metav1.ListOptions, changed func(T, bool)) (version string) {
	var watcher watch.Interface
	if Retry(ctx, func(ctx context.Context) (err error) {
		watcher, err = open(ctx, options)
		return err
	}) != nil {
		return ""
	}
	defer watcher.Stop()
	version = options.ResourceVersion
	for event := range watcher.ResultChan() {
		object, ok := event.Object.(T)
		if !ok || event.Type == watch.Error {
			return ""
		}
		if version = object.GetResourceVersion(); event.Type != watch.Bookmark {
			changed(object, event.Type == watch.Deleted)
		}
	}
	return version
}

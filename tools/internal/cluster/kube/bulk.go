package kube

import (
	"context"
	"maps"
	"math"
	"net/http"
	"slices"
	"strconv"
	"sync"

	"golang.org/x/sync/errgroup"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"rules_k8s_stack/tools/internal/object/api"
	"rules_k8s_stack/tools/internal/object/manifest"
)

const (
	pageSize = 2500
	// From how many objects of one kind and namespace a LIST beats single GETs.
	// Whole objects cost more to list than their metadata does.
	listMetadataFrom = 2
	listObjectsFrom  = 8
	// A LIST gives up, for GETs, after listSlack objects and listRatio for each that is wanted.
	listSlack, listRatio = 200, 10
)

// Metadata returns an object's metadata, or nil if there is no such object.
func (c *Client) Metadata(ctx context.Context, ref api.Ref) (found *metav1.ObjectMeta, err error) {
	err = c.inServedVersion(ctx, ref, func(ref api.Ref) error {
		return c.do(ctx, func(ctx context.Context) error {
			object, err := c.metadata.Resource(ref.GroupVersionResource).Namespace(ref.Namespace).Get(ctx,
				ref.Name, metav1.GetOptions{})
			if err == nil {
				found = &object.ObjectMeta
			}
			return err
		})
	})
	return found, err
}

// Query asks for many objects in few requests.
type Query struct {
	Refs []api.Ref
	// Selector is a label that the objects are expected to have. It keeps a LIST
	// from returning the whole of a shared namespace.
	Selector string
	// Confirm reports whether an object that a LIST lacks is worth a GET, since it
	// may exist without the label.
	Confirm func(api.Ref) bool
}

// FindMetadata returns the metadata of the objects that exist. It may lack managedFields.
func (c *Client) FindMetadata(ctx context.Context, query Query) (map[api.Ref]*metav1.ObjectMeta, error) {
	return c.metadataFinder(query.Selector).find(ctx, query)
}

// Survey is FindMetadata for some names of one collection. The result has nil for those that don't exist, and may have
// other objects too. It is whole if it has all that match the selector. Along with an error, it has what could be read.
func (c *Client) Survey(
	ctx context.Context, collection api.Ref, names []string, selector string,
) (byName map[string]*metav1.ObjectMeta, whole bool, err error) {
	ctx = context.WithValue(ctx, quietKey{}, true) // The objects may no longer be declared.
	return c.metadataFinder(selector).findIn(ctx, collection, slices.Compact(slices.Sorted(slices.Values(names))), nil)
}

// metadataFinder drops managedFields from lists, since they are most of an object's metadata.
func (c *Client) metadataFinder(selector string) finder[metav1.ObjectMeta] {
	list := func(ctx context.Context, in api.Ref, limit int, page string, add func(string, *metav1.ObjectMeta)) (string, error) {
		return c.metadataLister(selector)(ctx, in, limit, page, func(name string, meta *metav1.ObjectMeta) {
			meta.ManagedFields = nil
			add(name, meta)
		})
	}
	return finder[metav1.ObjectMeta]{listFrom: listMetadataFrom, get: c.Metadata, list: list}
}

// ListMetadata returns, by name, the metadata of the objects that match a label selector.
func (c *Client) ListMetadata(
	ctx context.Context, resource api.Resource, namespace, selector string,
) (map[string]*metav1.ObjectMeta, error) {
	listed, _, err := listUpTo(ctx, api.Ref{Resource: resource, Namespace: namespace}, math.MaxInt, c.metadataLister(selector))
	return listed, err
}

// AllMetadata returns that of all objects of a resource, in one namespace or, with "", in all.
func (c *Client) AllMetadata(ctx context.Context, resource api.Resource, namespace string) (all []*metav1.ObjectMeta, err error) {
	ctx = context.WithValue(ctx, quietKey{}, true) // Some of the kinds are deprecated.
	list := c.metadataLister("")
	err = c.inServedVersion(ctx, api.Ref{Resource: resource, Namespace: namespace}, func(in api.Ref) error {
		pages, err := allPages(func(token string) (page []*metav1.ObjectMeta, next string, err error) {
			next, err = list(ctx, in, pageSize, token, func(_ string, meta *metav1.ObjectMeta) { page = append(page, meta) })
			return page, next, err
		})
		all = slices.Concat(pages...)
		return err
	})
	return all, err
}

func (c *Client) metadataLister(selector string) lister[metav1.ObjectMeta] {
	return func(ctx context.Context, in api.Ref, limit int, page string, add func(string, *metav1.ObjectMeta)) (next string, err error) {
		err = c.do(ctx, func(ctx context.Context) error {
			list, err := c.metadata.Resource(in.GroupVersionResource).Namespace(in.Namespace).
				List(ctx, metav1.ListOptions{LabelSelector: selector, Limit: int64(limit), Continue: page})
			if err != nil {
				return err
			}
			for i := range list.Items {
				add(list.Items[i].Name, &list.Items[i].ObjectMeta)
			}
			next = list.Continue
			return nil
		})
		return next, err
	}
}

// FindObjects returns the objects that exist.
func (c *Client) FindObjects(ctx context.Context, query Query) (map[api.Ref]*manifest.Object, error) {
	list := func(ctx context.Context, in api.Ref, limit int, page string, add func(string, *manifest.Object)) (string, error) {
		objects, next, err := c.listPage(ctx, in.Resource, in.Namespace, query.Selector, limit, page)
		for i := range objects {
			add(objects[i].Name(), &objects[i])
		}
		return next, err
	}
	return finder[manifest.Object]{listFrom: listObjectsFrom, get: c.Get, list: list}.find(ctx, query)
}

// List returns all objects of a resource that match a label selector.
func (c *Client) List(ctx context.Context, resource api.Resource, namespace, selector string) ([]manifest.Object, error) {
	pages, err := allPages(func(token string) ([]manifest.Object, string, error) {
		return c.listPage(ctx, resource, namespace, selector, pageSize, token)
	})
	return slices.Concat(pages...), err
}

func (c *Client) listPage(
	ctx context.Context, resource api.Resource, namespace, selector string, limit int, page string,
) ([]manifest.Object, string, error) {
	list, err := c.send(ctx, c.request(http.MethodGet, resource, namespace).
		Param("labelSelector", selector).Param("limit", strconv.Itoa(limit)).Param("continue", page))
	if err != nil {
		return nil, "", err
	}
	manifest.ListItems(list.Content) // Gives the items their type.
	var objects []manifest.Object
	for _, item := range manifest.Maps(list.Content, "items") {
		objects = append(objects, manifest.Object{Content: item})
	}
	return objects, manifest.String(list.Content, "metadata", "continue"), nil
}

// RefError is a failure to read one object.
type RefError struct {
	Ref api.Ref
	Err error
}

func (e *RefError) Error() string { return e.Err.Error() }
func (e *RefError) Unwrap() error { return e.Err }

type lister[T any] func(ctx context.Context, in api.Ref, limit int, page string, add func(name string, found *T)) (next string, err error)

// finder reads objects by name: with a LIST if there are listFrom of them in one collection, and otherwise one by one.
type finder[T any] struct {
	listFrom int
	get      func(context.Context, api.Ref) (*T, error)
	list     lister[T]
}

func (f finder[T]) find(ctx context.Context, query Query) (map[api.Ref]*T, error) {
	collections := map[api.Ref][]string{}
	for _, ref := range query.Refs {
		collection := api.Ref{Resource: ref.Resource, Namespace: ref.Namespace}
		collections[collection] = append(collections[collection], ref.Name)
	}
	var mutex sync.Mutex
	found := make(map[api.Ref]*T, len(query.Refs))
	group, ctx := errgroup.WithContext(ctx)
	for collection, names := range collections {
		group.Go(func() error {
			byName, _, err := f.findIn(ctx, collection, names, query.Confirm)
			mutex.Lock()
			defer mutex.Unlock()
			for _, name := range names {
				if object, known := byName[name]; known {
					found[named(collection, name)] = object
				}
			}
			return err
		})
	}
	return found, group.Wait()
}

func (f finder[T]) findIn(
	ctx context.Context, collection api.Ref, names []string, confirm func(api.Ref) bool,
) (byName map[string]*T, whole bool, err error) {
	if len(names) >= f.listFrom {
		// Someone who may not list may still get.
		byName, whole, err = listUpTo(ctx, collection, listSlack+listRatio*len(names), f.list)
		if err != nil && !apierrors.IsForbidden(err) {
			return nil, false, &RefError{named(collection, names[0]), err}
		}
	}
	if byName == nil {
		byName = map[string]*T{}
	}
	missing := slices.DeleteFunc(slices.Clone(names), func(name string) bool {
		return byName[name] != nil || (whole && confirm != nil && !confirm(named(collection, name)))
	})
	var mutex sync.Mutex
	group, ctx := errgroup.WithContext(ctx)
	for _, name := range missing {
		group.Go(func() error {
			object, err := f.get(ctx, named(collection, name))
			if err != nil {
				return &RefError{named(collection, name), err}
			}
			mutex.Lock()
			defer mutex.Unlock()
			byName[name] = object
			return nil
		})
	}
	return byName, whole, group.Wait()
}

func named(collection api.Ref, name string) api.Ref {
	collection.Name = name
	return collection
}

// listUpTo also reports whether it got to the end.
func listUpTo[T any](
	ctx context.Context, collection api.Ref, most int, list lister[T],
) (listed map[string]*T, whole bool, err error) {
	seen := 0
	pages, err := allPages(func(token string) (map[string]*T, string, error) {
		page := map[string]*T{}
		next, err := list(ctx, collection, min(most, pageSize), token, func(name string, object *T) { page[name] = object })
		if seen, whole = seen+len(page), next == ""; seen >= most {
			next = ""
		}
		return page, next, err
	})
	// The CRD may have gone since discovery.
	if err != nil && !apierrors.IsNotFound(err) {
		return nil, false, err
	}
	listed = make(map[string]*T, seen)
	for _, page := range pages {
		maps.Copy(listed, page)
	}
	return listed, whole, nil
}

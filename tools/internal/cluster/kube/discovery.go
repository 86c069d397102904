package kube

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"maps"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"
	apidiscoveryv2 "k8s.io/api/apidiscovery/v2"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/discovery"

	"rules_k8s_stack/tools/internal/object/api"
)

// Discover learns which kinds the cluster serves. An aggregated API that is down
// is no error: it matters only to those who need it.
func (c *Client) Discover(ctx context.Context) error {
	served, err := c.discoverAggregated(ctx)
	if errors.Is(err, errNotAggregated) {
		served, err = c.discoverByGroup(ctx)
	}
	if err != nil {
		return c.Explain(err)
	}
	c.kinds.Store(served.index())
	return nil
}

// catalog is the server's answer to discovery.
type catalog struct {
	groups []*metav1.APIGroup
	lists  []*metav1.APIResourceList
	failed []schema.GroupVersion
}

var errNotAggregated = errors.New("the server has no aggregated discovery")

// discoverAggregated takes one round trip. client-go takes two, and two more whenever an aggregated API is down.
func (c *Client) discoverAggregated(ctx context.Context) (served catalog, _ error) {
	var core, others apidiscoveryv2.APIGroupDiscoveryList
	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() error { return c.getAggregated(ctx, "/api", &core) })
	group.Go(func() error { return c.getAggregated(ctx, "/apis", &others) })
	if err := group.Wait(); err != nil {
		return served, err
	}
	core.Items = append(core.Items, others.Items...)
	groups, lists, failed := discovery.SplitGroupsAndResources(core)
	for i := range groups.Groups {
		served.groups = append(served.groups, &groups.Groups[i])
	}
	served.lists, served.failed = slices.Collect(maps.Values(lists)), slices.Collect(maps.Keys(failed))
	return served, nil
}

func (c *Client) getAggregated(ctx context.Context, path string, into *apidiscoveryv2.APIGroupDiscoveryList) error {
	var body []byte
	var contentType string
	err := c.do(ctx, func(ctx context.Context) (err error) {
		request := c.discovery.RESTClient().Get().AbsPath(path).SetHeader("Accept", discovery.AcceptV2+","+discovery.AcceptV1)
		body, err = request.Do(ctx).ContentType(&contentType).Raw()
		return err
	})
	if err != nil && !apierrors.IsNotFound(err) {
		return err
	}
	// A content type that cannot be parsed is not the one that we want.
	aggregated, _ := discovery.ContentTypeIsGVK(contentType, apidiscoveryv2.SchemeGroupVersion.WithKind("APIGroupDiscoveryList"))
	if err != nil || !aggregated {
		return errNotAggregated
	}
	return json.Unmarshal(body, into)
}

// discoverByGroup is for Kubernetes before 1.30, and takes a request for each version of each group.
func (c *Client) discoverByGroup(ctx context.Context) (served catalog, _ error) {
	err := c.do(ctx, func(ctx context.Context) (err error) {
		served.groups, served.lists, err = c.discovery.ServerGroupsAndResourcesWithContext(ctx)
		if partial, ok := errors.AsType[*discovery.ErrGroupDiscoveryFailed](err); ok && len(served.lists) > 0 {
			served.failed = slices.Collect(maps.Keys(partial.Groups))
			return nil
		}
		return err
	})
	return served, err
}

func (c catalog) index() *api.Discovery {
	d := &api.Discovery{
		Versions: map[schema.GroupVersionKind]api.Resource{}, Preferred: map[schema.GroupKind]api.Resource{},
		Versioned: map[schema.GroupKind]bool{}, Down: map[string]bool{},
	}
	for _, version := range c.failed {
		d.Down[version.Group] = true
	}
	preferredVersion := map[string]string{}
	for _, group := range c.groups {
		preferredVersion[group.Name] = group.PreferredVersion.Version
	}
	deletable := discovery.FilteredBy(discovery.SupportsAllVerbs{Verbs: []string{"list", "delete"}}, c.lists)
	d.Stored, _ = discovery.GroupVersionResources(deletable) // The versions have been parsed before.
	for _, list := range c.lists {
		for gvk, resource := range resourcesOf(list) {
			_, known := d.Preferred[gvk.GroupKind()]
			d.Versions[gvk], d.Versioned[gvk.GroupKind()] = resource, known
			if !known || gvk.Version == preferredVersion[gvk.Group] {
				d.Preferred[gvk.GroupKind()] = resource
			}
		}
	}
	return d
}

func resourcesOf(list *metav1.APIResourceList) map[schema.GroupVersionKind]api.Resource {
	version, _ := schema.ParseGroupVersion(list.GroupVersion)
	names := map[string]bool{}
	for _, resource := range list.APIResources {
		names[resource.Name] = true
	}
	resources := map[schema.GroupVersionKind]api.Resource{}
	for _, resource := range list.APIResources {
		if !strings.Contains(resource.Name, "/") {
			resources[version.WithKind(resource.Kind)] = api.Resource{
				GroupVersionResource: version.WithResource(resource.Name),
				Namespaced:           resource.Namespaced,
				HasStatus:            names[resource.Name+"/status"],
			}
		}
	}
	return resources
}

// Version returns the server's, such as v1.34.1-gke.1.
func (c *Client) Version(ctx context.Context) (text string, _ error) {
	err := c.do(ctx, func(ctx context.Context) error {
		info, err := c.discovery.ServerVersionWithContext(ctx)
		if err == nil {
			text = info.GitVersion
		}
		return err
	})
	return text, c.Explain(err)
}

// Kinds returns what the last discovery found.
func (c *Client) Kinds() *api.Discovery { return cmp.Or(c.kinds.Load(), &api.Discovery{}) }

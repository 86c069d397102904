package api

import (
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/runtime/schema"
)

// Discovery is what a cluster served at one moment.
type Discovery struct {
	Versions map[schema.GroupVersionKind]Resource
	// Preferred contains each kind in the version that the server prefers.
	Preferred map[schema.GroupKind]Resource
	// Versioned contains the kinds that are served in more than one version.
	Versioned map[schema.GroupKind]bool
	// Stored contains the resources that can be listed and deleted, unlike reviews and metrics.
	Stored map[schema.GroupVersionResource]struct{}
	// Down contains the groups that are registered, but whose server did not answer.
	Down map[string]bool
}

// Resource returns the endpoint of exactly this version of a kind.
func (d *Discovery) Resource(gvk schema.GroupVersionKind) (Resource, bool) {
	resource, found := d.Versions[gvk]
	return resource, found
}

// AnyResource returns an endpoint of a kind, in the version that the server prefers.
func (d *Discovery) AnyResource(kind schema.GroupKind) (Resource, bool) {
	resource, found := d.Preferred[kind]
	return resource, found
}

// ServedAs returns a resource in the version that the server prefers.
func (d *Discovery) ServedAs(wanted schema.GroupResource) (Resource, bool) {
	for _, resource := range d.Preferred {
		if resource.GroupResource() == wanted {
			return resource, true
		}
	}
	return Resource{}, false
}

// NamespacedKinds returns the kinds whose objects go with their namespace. It knows
// none of the groups that are down.
func (d *Discovery) NamespacedKinds() (kinds map[schema.GroupKind]Resource, down []string) {
	kinds = maps.Clone(d.Preferred)
	maps.DeleteFunc(kinds, func(_ schema.GroupKind, resource Resource) bool {
		_, stored := d.Stored[resource.GroupVersionResource]
		return !resource.Namespaced || !stored
	})
	return kinds, slices.Sorted(maps.Keys(d.Down))
}

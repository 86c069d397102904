// Package api describes an API server without calling one: the kinds that it serves, the
// addresses of objects, and what its refusals mean.
package api

import (
	"k8s.io/apimachinery/pkg/runtime/schema"

	"rules_k8s_stack/tools/internal/object/manifest"
)

// FieldManager is the name under which fields are applied.
const FieldManager = "k8s-stack"

// RestartManager is that of a restart's mark on a pod template. Were it FieldManager's, an apply would remove it.
const RestartManager = "k8s-stack-restart"

// Resource is the endpoint of one version of a kind.
type Resource struct {
	schema.GroupVersionResource
	Namespaced bool
	// HasStatus is set if a controller is expected to report on such objects.
	HasStatus bool
}

// The built-in resources that are read with no need of discovery.
var (
	ConfigMaps      = builtin("", "configmaps", true)
	Events          = builtin("", "events", true)
	Namespaces      = builtin("", "namespaces", false)
	Pods            = builtin("", "pods", true)
	ReplicaSets     = builtin("apps", "replicasets", true)
	Secrets         = builtin("", "secrets", true)
	ServiceAccounts = builtin("", "serviceaccounts", true)
	StorageClasses  = builtin("storage.k8s.io", "storageclasses", false)
)

func builtin(group, resource string, namespaced bool) Resource {
	version := schema.GroupVersion{Group: group, Version: "v1"}
	return Resource{GroupVersionResource: version.WithResource(resource), Namespaced: namespaced}
}

// Ref addresses one object.
type Ref struct {
	Resource
	Namespace, Name string
}

// At returns the address of an object of this resource.
func (r Resource) At(id manifest.ID) Ref {
	if !r.Namespaced {
		id.Namespace = ""
	}
	return Ref{Resource: r, Namespace: id.Namespace, Name: id.Name}
}

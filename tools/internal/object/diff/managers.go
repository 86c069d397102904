package diff

import (
	"k8s.io/apimachinery/pkg/util/sets"

	"rules_k8s_stack/tools/internal/object/api"
	"rules_k8s_stack/tools/internal/object/manifest"
)

// deployTools are the managers whose place we take. Their fields must become ours,
// or one that is dropped from the manifest would stay for ever.
var deployTools = sets.New("helm", "kapp", "kubectl", "kubectl-client-side-apply", "kubectl-last-applied", "tanka")

// notEditors write fields that are no part of a declaration, and removing which
// would restart or unbind something.
var notEditors = sets.New("kube-apiserver", "kube-controller-manager",
	"kube-scheduler", "kubectl-rollout", "kubelet", api.FieldManager, api.RestartManager)

// Predecessors returns the deploy tools of an object that we have not applied yet.
func Predecessors(live *manifest.Object) sets.Set[string] {
	if managers := managersOf(live); !managers.Has(api.FieldManager) {
		return managers.Intersection(deployTools)
	}
	return nil
}

// Editors returns the managers that are neither ours nor a part of Kubernetes.
func Editors(live *manifest.Object) sets.Set[string] { return managersOf(live).Difference(notEditors) }

// managersOf returns all that have written to the object itself, as opposed to a subresource.
func managersOf(live *manifest.Object) sets.Set[string] {
	managers := sets.New[string]()
	for _, entry := range live.Unstructured().GetManagedFields() {
		if entry.Subresource == "" {
			managers.Insert(entry.Manager)
		}
	}
	return managers
}

// isNoEditor picks the managers whose values a new manifest may replace as a matter of
// course: controllers, and whoever made the object before we took it over.
func isNoEditor(manager string) bool {
	return notEditors.Has(manager) || manager == "before-first-apply" || manager == "kubectl-create"
}

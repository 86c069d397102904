package apply

import (
	"context"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"rules_k8s_stack/tools/internal/object/api"
	"rules_k8s_stack/tools/internal/object/manifest"
)

// isStuckInOldVersion recognises the server's failure to read a live object in the version that
// one of its managers wrote: the CRD no longer has that, or it lacks a field that the object has gained since.
func (w Write) isStuckInOldVersion(err error) bool {
	lacksField := api.Says(err, "field not declared in schema") && !api.Says(err, "typed patch object")
	return (lacksField || api.IsUnknownVersion(err)) && !api.IsInvalid(err) &&
		slices.ContainsFunc(w.Live.Unstructured().GetManagedFields(), func(entry metav1.ManagedFieldsEntry) bool {
			return entry.APIVersion != w.Object.APIVersion()
		})
}

// applyInNewVersion first moves the managers' entries to the manifest's version.
func (w Write) applyInNewVersion(ctx context.Context, body map[string]any) (*manifest.Object, error) {
	moved := w.Live.Clone()
	for _, entry := range manifest.Maps(moved.Content, "metadata", "managedFields") {
		entry["apiVersion"] = w.Object.APIVersion()
	}
	return w.applyOver(ctx, body, &moved)
}

// changesVersion reports whether we last applied an object in another version than the one in which it was read.
func changesVersion(live *manifest.Object) bool {
	return slices.ContainsFunc(live.Unstructured().GetManagedFields(), func(entry metav1.ManagedFieldsEntry) bool {
		return isOurApply(entry) && entry.APIVersion != live.APIVersion()
	})
}

package apply

import (
	"context"
	"maps"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/client-go/util/csaupgrade"

	"rules_k8s_stack/tools/internal/object/api"
	"rules_k8s_stack/tools/internal/object/diff"
	"rules_k8s_stack/tools/internal/object/manifest"
)

// applyAbsorbing applies body as if we had written all that some managers did.
func (w Write) applyAbsorbing(ctx context.Context, body map[string]any, managers sets.Set[string]) (*manifest.Object, error) {
	version := w.Live.Unstructured().GetResourceVersion()
	if len(managers) > 0 && w.DryRun {
		return w.previewAbsorbing(ctx, withVersion(body, version), managers)
	}
	if len(managers) > 0 {
		absorbed, err := w.absorb(ctx, managers)
		if err != nil {
			return nil, err
		}
		version = absorbed.Unstructured().GetResourceVersion()
	}
	return w.Client.Apply(ctx, w.Ref, withVersion(body, version), w.DryRun)
}

func (w Write) absorb(ctx context.Context, managers sets.Set[string]) (*manifest.Object, error) {
	scratch := &metav1.PartialObjectMetadata{}
	scratch.ManagedFields = withStringDataAsData(w.Live).Unstructured().GetManagedFields()
	// csaupgrade moves only updates, but Helm 4 and `kubectl --server-side` apply.
	for i, entry := range scratch.ManagedFields {
		if managers.Has(entry.Manager) && entry.Subresource == "" {
			scratch.ManagedFields[i].Operation = metav1.ManagedFieldsOperationUpdate
		}
	}
	if err := csaupgrade.UpgradeManagedFields(scratch, managers, api.FieldManager); err != nil {
		return nil, err
	}
	return w.setManagedFields(ctx, w.Live, scratch.ManagedFields)
}

// setManagedFields fails with a conflict unless the object is still as it was seen.
func (w Write) setManagedFields(ctx context.Context, seen *manifest.Object, entries any) (*manifest.Object, error) {
	return w.Client.PatchMetadata(ctx, w.Ref, seen.Unstructured().GetResourceVersion(), map[string]any{"managedFields": entries})
}

// previewAbsorbing stands in for two writes, which no one dry run can show. It
// removes by hand what only the absorbed managers own, and has the server fill the
// defaults back in.
func (w Write) previewAbsorbing(ctx context.Context, body map[string]any, managers sets.Set[string]) (*manifest.Object, error) {
	merged, err := w.Client.Apply(ctx, w.Ref, body, true)
	if apierrors.IsInvalid(err) && !api.NamesImmutableField(err) {
		// The merge is what is invalid, so lay the manifest over the live object instead.
		return w.Client.Update(ctx, w.Ref, diff.Merge(w.Live.Content, body), true)
	}
	if err != nil {
		return nil, err
	}
	merged = withStringDataAsData(merged)
	var theirs, others []map[string]any
	for _, entry := range manifest.Maps(merged.Content, "metadata", "managedFields") {
		if fields := manifest.Map(entry, "fieldsV1"); managers.Has(manifest.String(entry, "manager")) {
			theirs = append(theirs, fields)
		} else {
			others = append(others, fields)
		}
	}
	for _, fields := range theirs {
		diff.RemoveFields(merged.Content, fields, others)
	}
	return w.Client.Update(ctx, w.Ref, manifest.With(merged.Content, nil, "metadata", "managedFields"), true)
}

// withStringDataAsData has a Secret's managers own the keys that they applied as stringData.
// The server stores those in data, where it notes no owner for them.
func withStringDataAsData(live *manifest.Object) *manifest.Object {
	if live.GroupKind() != manifest.Secret {
		return live
	}
	secret := live.Clone()
	for _, entry := range manifest.Maps(secret.Content, "metadata", "managedFields") {
		fields := manifest.Map(entry, "fieldsV1")
		if keys := manifest.Map(fields, "f:stringData"); keys != nil {
			maps.Copy(keys, manifest.Map(fields, "f:data"))
			fields["f:data"] = keys
			delete(fields, "f:stringData")
		}
	}
	return &secret
}

// applyOver applies body as if the live object had the managers' entries of an edited copy.
// That takes two writes, which no one dry run can show, so a preview merges by itself.
func (w Write) applyOver(ctx context.Context, body map[string]any, edited *manifest.Object) (*manifest.Object, error) {
	if w.DryRun {
		return w.Client.Update(ctx, w.Ref, diff.Applied(body, edited), true)
	}
	patched, err := w.setManagedFields(ctx, w.Live, manifest.Field(edited.Content, "metadata", "managedFields"))
	if err != nil {
		return nil, err
	}
	return w.Client.Apply(ctx, w.Ref, withVersion(body, patched.Unstructured().GetResourceVersion()), false)
}

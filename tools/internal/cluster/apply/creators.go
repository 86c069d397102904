package apply

import (
	"bytes"
	"context"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/structured-merge-diff/v6/fieldpath"

	"rules_k8s_stack/tools/internal/object/manifest"
)

// creators own all that an object was made with, which may be more than any manifest
// has: a password given to `kubectl create secret`, say. So they cannot be absorbed whole.
var creators = []string{"before-first-apply", "kubectl-create", "kubectl-replace"}

// takeDeclaredFields ends the creators' share in the fields that were just applied,
// so that one goes when it is dropped from the manifest.
func (w Write) takeDeclaredFields(ctx context.Context, applied *manifest.Object) (*manifest.Object, error) {
	err := conflicts.Do(ctx, func(attempt int) (again bool, err error) {
		live := applied
		if attempt > 1 {
			live, err = w.Client.Get(ctx, w.Ref)
		}
		if err != nil || live == nil {
			return false, err
		}
		entries, changed, err := withoutSharedFields(live.Unstructured().GetManagedFields())
		if err != nil || !changed {
			return false, err
		}
		patched, err := w.setManagedFields(ctx, live, entries)
		if err == nil && attempt == 1 {
			applied = patched
		}
		return apierrors.IsConflict(err), err
	})
	return applied, err
}

func withoutSharedFields(entries []metav1.ManagedFieldsEntry) (_ []metav1.ManagedFieldsEntry, changed bool, err error) {
	own := slices.IndexFunc(entries, isOurApply)
	for i, entry := range entries {
		if own < 0 || !slices.Contains(creators, entry.Manager) || entry.Subresource != "" {
			continue
		}
		ours, err := fieldsOf(entries[own])
		if err != nil {
			return nil, false, err
		}
		theirs, err := fieldsOf(entry)
		if err != nil {
			return nil, false, err
		}
		if rest := theirs.Difference(ours); !rest.Equals(theirs) {
			raw, err := rest.ToJSON()
			if err != nil {
				return nil, false, err
			}
			entries[i].FieldsV1, changed = metav1.NewFieldsV1(string(raw)), true
		}
	}
	return entries, changed, nil
}

func fieldsOf(entry metav1.ManagedFieldsEntry) (*fieldpath.Set, error) {
	fields := &fieldpath.Set{}
	if entry.FieldsV1 == nil {
		return fields, nil
	}
	return fields, fields.FromJSON(bytes.NewReader(entry.FieldsV1.GetRawBytes()))
}

package diff

import (
	"slices"

	"rules_k8s_stack/tools/internal/base/fieldpath"
	"rules_k8s_stack/tools/internal/object/claim"
	"rules_k8s_stack/tools/internal/object/manifest"
)

// KeepIgnored returns the manifest with each ignored field as the live object has
// it. Leaving such a field out would not do: the server removes what we stop applying.
func KeepIgnored(declared manifest.Object, current *manifest.Object, overwrite bool) (manifest.Object, error) {
	paths, err := claim.IgnoredPaths(declared)
	if len(paths) == 0 || current == nil {
		return declared, err
	}
	object, live := declared, Essence(manifest.With(current.Content, nil, "metadata", "annotations", LastApplied))
	apart := withoutAtomicParts(live, current)
	for _, path := range paths {
		for _, field := range slices.Backward(path.Get(object.Content)) {
			// An element that is new starts as the manifest has it, as a new object does.
			if !field.Path.In(live) && field.Path.Holder().In(live) {
				object.Content = field.Path.Remove(object.Content)
			}
		}
		for _, found := range path.Get(live) {
			// The server leaves an undeclared field alone if it can tell it apart. Repeating
			// that one would only keep its manager from ever removing it.
			if overwrite || found.Path.In(declared.Content) || !found.Path.In(apart) {
				object.Content = found.Path.Put(object.Content, found.Value)
			}
		}
	}
	object.Content = manifest.With(object.Content, declared.Annotation(claim.IgnoreAnnotation), "metadata", "annotations",
		claim.IgnoreAnnotation)
	return object, nil
}

// withoutAtomicParts blanks the lists and maps that the server replaces whole.
func withoutAtomicParts(content map[string]any, live *manifest.Object) map[string]any {
	for _, entry := range manifest.Maps(live.Content, "metadata", "managedFields") {
		visitOwned(manifest.Map(entry, "fieldsV1"), live.Content, func(leaf fieldpath.Path, value any) {
			switch value.(type) {
			case []any, map[string]any:
				content, _ = leaf.Set(content, nil)
			}
		})
	}
	return content
}

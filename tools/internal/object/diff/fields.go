package diff

import (
	"maps"
	"reflect"
	"slices"
	"strings"

	"rules_k8s_stack/tools/internal/object/manifest"
)

// Overlay guesses what applying a manifest would give, where no server can say.
func Overlay(live *manifest.Object, declared manifest.Object) *manifest.Object {
	return &manifest.Object{Content: Merge(live.Content, declared.Content)}
}

// Merge lays one tree of maps over another, and changes neither.
func Merge(below, above map[string]any) map[string]any {
	merged := maps.Clone(below)
	for key, value := range above {
		if inner, isMap := value.(map[string]any); isMap && manifest.Map(below, key) != nil {
			value = Merge(manifest.Map(below, key), inner)
		}
		merged[key] = value
	}
	return merged
}

// RemoveFields deletes from value what a FieldsV1 tree names and none of kept does.
func RemoveFields(value any, fields map[string]any, kept Trees) any {
	for step := range fields {
		below, keptBelow := manifest.Map(fields, step), kept.At(step)
		// The server prunes a field with all its defaults, once nobody owns a part of it.
		whole := len(keptBelow) == 0
		switch container := value.(type) {
		case map[string]any:
			if name, isField := strings.CutPrefix(step, "f:"); isField && whole {
				delete(container, name)
			} else if isField && container[name] != nil {
				container[name] = RemoveFields(container[name], below, keptBelow)
			}
		case []any:
			if i := slices.IndexFunc(container, func(element any) bool { return selects(step, element) }); i >= 0 && whole {
				value = slices.Delete(container, i, i+1)
			} else if i >= 0 {
				container[i] = RemoveFields(container[i], below, keptBelow)
			}
		}
	}
	return value
}

// selects reports whether a FieldsV1 step, k:{keys} or v:value, means a list element.
func selects(step string, element any) bool {
	form, text, _ := strings.Cut(step, ":")
	var wanted any
	if manifest.DecodeJSON([]byte(text), &wanted) != nil {
		return false
	}
	keys, _ := wanted.(map[string]any)
	fields, _ := element.(map[string]any)
	if form == "k" {
		return fields != nil && reflect.DeepEqual(Merge(fields, keys), fields)
	}
	return form == "v" && reflect.DeepEqual(wanted, element)
}

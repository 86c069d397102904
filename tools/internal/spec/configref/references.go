// Package configref ties objects to the ConfigMaps and Secrets that they use: it gives
// hashed names to those that ask for one, makes references follow, and marks pod
// templates so that a change of configuration rolls them.
package configref

import (
	"cmp"
	"slices"

	"rules_k8s_stack/tools/internal/object/manifest"
)

// reference is a place in an object that names a ConfigMap or a Secret.
type reference struct {
	id       manifest.ID
	rename   func(name string)
	optional bool
}

// referringFields maps the fields that contain a reference, in pods and by convention in
// custom resources, to the kind that they refer to.
var referringFields = map[string]string{
	"configMap": "ConfigMap", "configMaps": "ConfigMap", "configMapName": "ConfigMap",
	"configMapRef": "ConfigMap", "configMapKeyRef": "ConfigMap",
	"secret": "Secret", "secretRef": "Secret", "secretKeyRef": "Secret",
}

// Uses returns the ConfigMaps and Secrets that an object refers to, sorted.
func Uses(object manifest.Object) []manifest.ID { return idsOf(references(object)) }

// Needs returns those of Uses without which an object's pods cannot start.
func Needs(object manifest.Object) []manifest.ID {
	if !object.HoldsPodSpec() {
		return nil
	}
	return idsOf(slices.DeleteFunc(references(object), func(found reference) bool { return found.optional }))
}

func idsOf(all []reference) (ids []manifest.ID) {
	for _, found := range all {
		ids = append(ids, found.id)
	}
	slices.SortFunc(ids, manifest.ID.Compare)
	return slices.Compact(ids)
}

// Rename changes an object in place, so that it refers to other names.
func Rename(object manifest.Object, names map[manifest.ID]string) {
	for _, found := range references(object) {
		if name := names[found.id]; name != "" {
			found.rename(name)
		}
	}
}

// IsConfig reports whether an identity is a ConfigMap's or a Secret's.
func IsConfig(id manifest.ID) bool {
	return id.GroupKind() == manifest.ConfigMap || id.GroupKind() == manifest.Secret
}

// references goes by shape, so that it finds the pods of kinds that it doesn't know.
func references(object manifest.Object) []reference {
	f := finder{namespace: object.Namespace()}
	switch kind := object.GroupKind(); kind {
	case manifest.CRD, manifest.ConfigMap, manifest.Secret:
	case manifest.Role:
		for _, rule := range manifest.Maps(object.Content, "rules") {
			if slices.Equal(manifest.Strings(rule, "resources"), []string{"configmaps"}) {
				f.add("ConfigMap", rule["resourceNames"], nil)
			}
		}
	default:
		for field, value := range object.Content {
			if field != "status" {
				f.walk(value)
			}
		}
	}
	return f.found
}

type finder struct {
	namespace string
	found     []reference
}

func (f *finder) walk(value any) {
	switch value := value.(type) {
	case []any:
		for _, element := range value {
			f.walk(element)
		}
	case map[string]any:
		for field, child := range value {
			if kind := referringFields[field]; kind != "" {
				f.add(kind, child, func(name string) { value[field] = name })
			}
			// These contain users' own keys, and a changed selector would be refused.
			if field != "labels" && field != "annotations" && field != "matchLabels" && field != "selector" {
				f.walk(child)
			}
		}
	}
}

// add takes a name, a map with a name, or a list of either.
func (f *finder) add(kind string, value any, rename func(string)) {
	switch value := value.(type) {
	case string:
		if rename != nil {
			f.found = append(f.found, reference{id: manifest.ID{Kind: kind, Namespace: f.namespace, Name: value}, rename: rename})
		}
	case []any:
		for i, element := range value {
			f.add(kind, element, func(name string) { value[i] = name })
		}
	case map[string]any:
		for _, field := range []string{"name", "secretName"} {
			if name := manifest.String(value, field); name != "" {
				id := manifest.ID{Kind: kind, Namespace: cmp.Or(manifest.String(value, "namespace"), f.namespace), Name: name}
				f.found = append(f.found, reference{id, func(name string) { value[field] = name }, value["optional"] == true})
			}
		}
	}
}

package kustomize

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"

	"sigs.k8s.io/kustomize/api/filters/patchjson6902"
	"sigs.k8s.io/kustomize/api/resmap"
	"sigs.k8s.io/kustomize/api/resource"
	"sigs.k8s.io/kustomize/api/types"
	kyaml "sigs.k8s.io/kustomize/kyaml/yaml"
	"sigs.k8s.io/yaml"

	"rules_k8s_stack/tools/internal/object/manifest"
)

// This file changes rendered objects with kustomize's two kinds of patch:
// strategic merge and JSON 6902.

// Patch is one change, and the objects that it is for.
type Patch struct {
	source manifest.Source
	target types.Selector
	// change is a part of an object, or a list of operations.
	change any
}

// ParsePatches reads a file of patches. Each document is a part of an object, or has the
// `target` and `patch` of an entry in a kustomization's `patches`.
func ParsePatches(file string, data []byte) ([]Patch, error) {
	documents, err := manifest.ParseDocuments(file, data)
	if err != nil {
		return nil, err
	}
	var patches []Patch
	for _, document := range documents {
		if document.Value == nil {
			continue
		}
		patch, err := parse(document.Value)
		if err != nil {
			return nil, document.Source.Errorf("%w", err)
		}
		patch.source = document.Source
		patches = append(patches, patch)
	}
	return patches, nil
}

func parse(value any) (patch Patch, err error) {
	content, _ := value.(map[string]any)
	if object := (manifest.Object{Content: content}); object.GVK().Kind != "" && object.Name() != "" {
		patch.target.Group, patch.target.Kind = regexp.QuoteMeta(object.GVK().Group), object.GVK().Kind
		patch.target.Name, patch.target.Namespace = regexp.QuoteMeta(object.Name()), object.Namespace()
		patch.change = content
		return patch, nil
	}
	if content["target"] == nil || content["patch"] == nil || len(content) != 2 {
		return patch, errors.New("a patch is a part of an object, " +
			"with its kind and metadata.name, or a map of `target` and `patch`")
	}
	target, err := json.Marshal(content["target"])
	if err == nil {
		err = yaml.UnmarshalStrict(target, &patch.target)
	}
	if err != nil {
		return patch, fmt.Errorf("target: %w", err)
	}
	patch.change = content["patch"]
	if text, isText := patch.change.(string); isText {
		documents, err := manifest.ParseDocuments("patch", []byte(text))
		if err != nil || len(documents) != 1 {
			return patch, cmp.Or(err, errors.New("`patch` must contain one document"))
		}
		patch.change = documents[0].Value
	}
	return patch, nil
}

// ApplyPatches returns objects with the patches applied in order. An object that names no
// namespace counts as being in namespace. A patch that fits no object is an error.
func ApplyPatches(objects []manifest.Object, patches []Patch, namespace string) ([]manifest.Object, error) {
	defer holdSchema()()
	for _, patch := range patches {
		var patched []manifest.Object
		used := false
		for _, object := range objects {
			selected, err := patch.selects(object, namespace)
			if err != nil {
				return nil, patch.source.Errorf("target: %w", err)
			}
			if !selected {
				patched = append(patched, object)
				continue
			}
			used = true
			result, err := patch.applyTo(object)
			if err != nil {
				return nil, patch.source.Errorf("patching %s: %w", object.ID(), err)
			}
			patched = append(patched, result...)
		}
		if !used {
			return nil, patch.source.Errorf("the patch matches no object; " +
				"check its kind and name against the output of `show` without it")
		}
		objects = patched
	}
	return objects, nil
}

func (p Patch) selects(object manifest.Object, namespace string) (bool, error) {
	head := map[string]any{"apiVersion": object.APIVersion(), "kind": object.GVK().Kind, "metadata": map[string]any{
		"name": object.ID().Name, "namespace": cmp.Or(object.Namespace(), namespace),
		"labels": object.Labels(), "annotations": object.Annotations(),
	}}
	converted, err := toResource(head)
	if err != nil {
		return false, err
	}
	one := resmap.New()
	if err := one.Append(converted); err != nil {
		return false, err
	}
	selected, err := one.Select(p.target)
	return len(selected) > 0, err
}

// applyTo returns no object if the patch deletes it.
func (p Patch) applyTo(object manifest.Object) ([]manifest.Object, error) {
	target, err := toResource(object.Content)
	if err != nil {
		return nil, err
	}
	switch change := p.change.(type) {
	case []any:
		var operations []byte
		if operations, err = json.Marshal(change); err == nil {
			err = target.ApplyFilter(patchjson6902.Filter{Patch: string(operations)})
		}
	case map[string]any:
		change = manifest.With(manifest.With(change, object.APIVersion(), "apiVersion"), object.GVK().Kind, "kind")
		var part *resource.Resource
		if part, err = toResource(manifest.With(change, object.ID().Name, "metadata", "name")); err == nil {
			err = target.ApplySmPatch(part)
		}
	default:
		err = fmt.Errorf("`patch` is %s, not a part of an object or a list of operations", manifest.Describe(change))
	}
	if err != nil || target.IsNilOrEmpty() {
		return nil, err
	}
	data, err := target.MarshalJSON()
	if err != nil {
		return nil, err
	}
	document := manifest.Document{Source: object.Source}
	if err := manifest.DecodeJSON(data, &document.Value); err != nil {
		return nil, err
	}
	return manifest.Objects([]manifest.Document{document})
}

// toResource goes through JSON, in which every string is quoted and so stays one.
func toResource(content map[string]any) (*resource.Resource, error) {
	data, err := json.Marshal(content)
	if err != nil {
		return nil, err
	}
	node, err := kyaml.Parse(string(data))
	if err != nil {
		return nil, err
	}
	return &resource.Resource{RNode: *node}, nil
}

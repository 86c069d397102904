// Package shapes makes custom resources whose fields have familiar names and any shape. A CRD
// may give spec.replicas or status.conditions whatever type it likes, so no reader may count on one.
//
// applier/shapecheck feeds them to all that reads one, so add a field that you read to usual.yaml.
// For other random shapes, pass it -seed 7 -rounds 10000.
package shapes

import (
	_ "embed"
	"iter"
	"maps"
	"math/rand/v2"
	"slices"

	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/yaml"

	"rules_k8s_stack/e2e/must"
)

//go:embed usual.yaml
var usual []byte

// samples has each type of JSON, empty and not, and each inside a list and a map.
var samples = []any{
	nil, true, int64(-1), 0.5, "", "text",
	[]any{}, []any{nil, "text", int64(1), []any{"text"}, map[string]any{}},
	map[string]any{}, map[string]any{"name": map[string]any{"name": nil}, "type": []any{"text"}, "status": int64(1)},
}

// Usual returns a custom resource that has the fields that we read, in the shapes that they commonly have.
func Usual() (content map[string]any) {
	must.Succeed(yaml.Unmarshal(usual, &content))
	return content
}

// Each yields Usual with one field in another shape, for every field and sample.
func Each() iter.Seq[map[string]any] {
	return func(yield func(map[string]any) bool) {
		original := Usual()
		for field := range len(fieldsOf(original)) {
			for _, sample := range samples {
				content := runtime.DeepCopyJSON(original)
				if fieldsOf(content)[field](runtime.DeepCopyJSONValue(sample)); !yield(content) {
					return
				}
			}
		}
	}
}

// Random returns Usual with many fields in other shapes.
func Random(random *rand.Rand) map[string]any {
	content := Usual()
	fields := fieldsOf(content)
	for range 1 + random.IntN(len(fields)/4) {
		fields[random.IntN(len(fields))](runtime.DeepCopyJSONValue(samples[random.IntN(len(samples))]))
	}
	return content
}

// fieldsOf returns a setter for each field and element that a CRD decides on, in a fixed order.
func fieldsOf(content map[string]any) (setters []func(any)) {
	var walk func(value any, set func(any))
	walk = func(value any, set func(any)) {
		setters = append(setters, set)
		switch value := value.(type) {
		case map[string]any:
			for _, key := range slices.Sorted(maps.Keys(value)) {
				walk(value[key], func(other any) { value[key] = other })
			}
		case []any:
			for i := range value {
				walk(value[i], func(other any) { value[i] = other })
			}
		}
	}
	for _, key := range slices.Sorted(maps.Keys(content)) {
		if key != "apiVersion" && key != "kind" && key != "metadata" {
			walk(content[key], func(other any) { content[key] = other })
		}
	}
	return setters
}

package validate

import (
	"encoding/json"
	"maps"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"testing"

	"rules_k8s_stack/tools/internal/object/manifest"
)

const widgets = `
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: widgets.example.com}
spec:
  group: example.com
  names: {kind: Widget, plural: widgets}
  versions:
  - {name: v0, served: false}
  - name: v1
    served: true
    subresources: {status: {}}
    schema:
      openAPIV3Schema:
        type: object
        properties:
          status: {type: object, required: [phase]}
          spec:
            type: object
            required: [size, color]
            properties:
              size: {type: integer, minimum: 1}
              color: {type: string, enum: [red, blue], default: red}
              host: {type: string, pattern: '^[a-z]+$', maxLength: 5}
              port: {x-kubernetes-int-or-string: true}
              tags: {type: array, items: {type: string}, x-kubernetes-list-type: set}
              labels: {type: object, additionalProperties: {type: string}}
              extra:
                type: object
                x-kubernetes-preserve-unknown-fields: true
                properties: {known: {type: object, properties: {a: {type: string}}}}
              template: {type: object, x-kubernetes-embedded-resource: true, properties: {spec: {type: object}}}
              source:
                type: object
                properties: {git: {type: string}, oci: {type: string}}
                oneOf: [{required: [git]}, {required: [oci]}]
              address: {type: string, oneOf: [{format: ipv4}, {format: ipv6}]}
              routes:
                type: array
                x-kubernetes-list-type: map
                x-kubernetes-list-map-keys: [path]
                items: {type: object, properties: {path: {type: string, default: /}}}
---
`

func widget(spec string) string { return object("example.com/v1", "Widget", "spec: {"+spec+"}") }

// throughFile does to a summary what passing from one action to the next does.
func throughFile(t *testing.T, summary Summary) (read Summary) {
	t.Helper()
	data, err := json.Marshal(summary)
	if err == nil {
		err = manifest.DecodeJSON(data, &read)
	}
	if err != nil {
		t.Fatal(err)
	}
	return read
}

func join(t *testing.T, summaries ...Summary) (Summary, []Failure) {
	t.Helper()
	joined, failures, err := Join(summaries...)
	if err != nil {
		t.Fatal(err)
	}
	return throughFile(t, joined), failures
}

func summarize(t *testing.T, text string) Summary {
	t.Helper()
	summary, _ := check(t, Unit{Objects: parse(t, text)})
	return throughFile(t, summary)
}

func TestCustomResources(t *testing.T) {
	for _, test := range []struct {
		manifest string
		want     []string
	}{
		{widget("size: 1, color: null, host: null, port: http, extra: {any: {thing: 1}}, address: 10.0.0.1, source: {git: a, oci: null}"), nil},
		{widget("size: 1, template: {apiVersion: v1, kind: Pod, metadata: {name: p}, spec: {a: 1}}"), nil},
		{object("example.com/v1", "Widget", "status: {}"), nil},
		{widget("size: 1, zzz: null"), []string{"spec.zzz: unknown field"}},
		{widget("size: null"), []string{"spec.size: is required"}},
		{widget(`size: "1", colour: red`), []string{`spec.colour: unknown field; did you mean "color"?`, "spec.size: is a string, not an integer"}},
		{widget("size: 0, color: green, host: ABCDEF, port: true"), []string{
			`spec.color: must be one of "red", "blue"`, "spec.host: must match ^[a-z]+$", "spec.host: its length must be at most 5",
			"spec.port: is a boolean, not an integer or a string", "spec.size: must be at least 1",
		}},
		{widget("size: 1, extra: {known: {zzz: 1}}, labels: {a: 1}"), []string{"spec.extra.known.zzz: unknown field", "spec.labels.a: is a number"}},
		{widget("size: 1, routes: [{}, {path: /}], tags: [a, a, null]"), []string{
			`spec.routes[1]: repeats path "/"`, "spec.tags[2]: is null", "spec.tags[1]: repeats the value",
		}},
		{widget("size: 1, source: {}"), []string{"spec.source: matches none of the schemas that the CRD allows: git is required; or oci is required"}},
		{widget("size: 1, source: {git: a, oci: b}"), []string{"spec.source: matches 2 of the schemas"}},
		{object("example.com/v0", "Widget", ""), []string{"apiVersion: its CRD does not serve v0; use v1"}},
	} {
		t.Run(test.manifest, func(t *testing.T) {
			objects := parse(t, widgets+test.manifest)
			_, failures := check(t, Unit{Objects: objects})
			expect(t, failures, test.want...)
			if !reflect.DeepEqual(objects, parse(t, widgets+test.manifest)) {
				t.Error("checking changed the objects")
			}
			_, failures = join(t, summarize(t, test.manifest), summarize(t, widgets))
			expect(t, failures, test.want...)
		})
	}
}

func TestJoinCarriesOnlyWhatIsUnsettled(t *testing.T) {
	crd, resource := summarize(t, widgets), summarize(t, widget("size: 0"))
	open, failures := join(t, resource, resource)
	if len(open.Open) != 1 || len(failures) != 0 {
		t.Fatalf("a diamond with no CRD gives %d open resources and failures %v", len(open.Open), failures)
	}
	settled, failures := join(t, crd, open, crd, resource)
	expect(t, failures, "spec.size: must be at least 1")
	if len(settled.Open) != 0 || len(settled.Definitions) != 1 {
		t.Errorf("got %d open resources and %d definitions", len(settled.Open), len(settled.Definitions))
	}
}

func TestASummaryIgnoresSettledObjects(t *testing.T) {
	if !reflect.DeepEqual(summarize(t, widgets), summarize(t, pod("name: a")+"---"+widgets+widget("size: 2"))) {
		t.Error("the summary changed, so every stack above would be checked again")
	}
}

func TestAnyOfSeveralDefinitionsWillDo(t *testing.T) {
	laxer := summarize(t, strings.Replace(widgets, "minimum: 1", "minimum: 0", 1))
	_, failures := join(t, summarize(t, widgets), laxer, summarize(t, widget("size: 0")))
	expect(t, failures)
}

func TestDamagedObjectsAndSchemasNeverPanic(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	junk := []any{nil, "x", true, int64(-1), 0.5, []any{nil, "x"}, map[string]any{"x": nil}}
	var damage func(value any) any
	damage = func(value any) any {
		if random.IntN(25) == 0 {
			return junk[random.IntN(len(junk))]
		}
		switch value := value.(type) {
		case map[string]any:
			for _, key := range slices.Sorted(maps.Keys(value)) {
				value[key] = damage(value[key])
			}
		case []any:
			for i := range value {
				value[i] = damage(value[i])
			}
		}
		return value
	}
	originals := parse(t, widgets+widget("size: 1, routes: [{path: a}], tags: [a], source: {git: a}")+
		"---\n"+pod("env: [{name: A}], ports: [{containerPort: 1}]"))
	failed := 0
	for range 300 {
		var unit Unit
		for _, original := range originals {
			damaged := original.Clone()
			damaged.Content["spec"] = damage(damaged.Content["spec"])
			unit.Objects = append(unit.Objects, damaged)
		}
		_, failures := check(t, unit)
		failed += len(failures)
	}
	if failed == 0 {
		t.Error("no damage was noticed")
	}
}

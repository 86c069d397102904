package decide

import (
	"fmt"
	"slices"
	"testing"

	"sigs.k8s.io/yaml"

	"rules_k8s_stack/e2e/must"
)

func mapOf(text string) (content map[string]any) {
	must.Succeed(yaml.Unmarshal([]byte(text), &content))
	return content
}

func TestFieldsThatASchemaChangeDrops(t *testing.T) {
	const open, ab, a = "{x-kubernetes-preserve-unknown-fields: true}", "{properties: {a: {}, b: {}}}", "{properties: {a: {}}}"
	for name, c := range map[string]struct {
		before, after, value string
		narrows              bool
		lost                 string
	}{
		"the same":            {ab, ab, "{a: 1, b: 1}", false, "[]"},
		"a new field":         {a, ab, "{a: 1}", false, "[]"},
		"a used field":        {ab, a, "{a: 1, b: false}", true, "[spec.b]"},
		"an unused field":     {ab, a, "{a: 1}", true, "[]"},
		"opened":              {ab, open, "{a: 1, b: 1}", false, "[]"},
		"closed":              {open, a, "{a: 1, c: 1}", true, "[spec.c]"},
		"closed below":        {open, "{x-kubernetes-preserve-unknown-fields: true, properties: {c: " + a + "}}", "{c: {b: 1}}", true, "[spec.c.b]"},
		"in a list":           {"{items: " + ab + "}", "{items: " + a + "}", "[{a: 1}, {b: 1}]", true, "[spec[].b]"},
		"in a map":            {"{additionalProperties: " + ab + "}", "{additionalProperties: " + a + "}", "{k: {b: 1}}", true, "[spec.k.b]"},
		"a map gets keys":     {"{additionalProperties: {}}", a, "{a: 1, k: 1}", true, "[spec.k]"},
		"keys become a map":   {ab, "{additionalProperties: {}}", "{a: 1, b: 1}", false, "[]"},
		"a default":           {"{properties: {b: {default: 1}}}", a, "{b: 1}", true, "[]"},
		"not the default":     {"{properties: {b: {default: 1}}}", a, "{b: 2}", true, "[spec.b]"},
		"defaults within one": {"{properties: {b: {default: {}, properties: {c: {default: 1}}}}}", a, "{b: {c: 1}}", true, "[]"},
		"an embedded object":  {open, "{x-kubernetes-embedded-resource: true}", "{kind: Pod, metadata: {name: p}}", true, "[]"},
	} {
		change := narrowing{before: mapOf("properties: {spec: " + c.before + "}"), after: mapOf("properties: {spec: " + c.after + "}")}
		lost := change.lostFrom(mapOf("{kind: K, metadata: {name: k}, spec: " + c.value + "}"))
		if got := narrows(change.before, change.after); got != c.narrows || fmt.Sprint(lost) != c.lost {
			t.Errorf("%s: narrows is %t and %v is lost, want %t and %s", name, got, lost, c.narrows, c.lost)
		}
	}
}

func TestAFieldOfTheStatusCounts(t *testing.T) {
	change := narrowing{before: mapOf("properties: {status: {properties: {a: {}}}}"), after: mapOf("properties: {status: {}}")}
	if lost := change.lostFrom(mapOf("status: {a: 1}")); !narrows(change.before, change.after) || fmt.Sprint(lost) != "[status.a]" {
		t.Errorf("%v is lost", lost)
	}
}

func TestWhoManagesAField(t *testing.T) {
	path := fieldPath{"spec", "rules", anyElement, "retry"}
	managing := []string{`{"f:spec": {"f:rules": {}}}`, `{"f:spec": {"f:rules": {"k:a": {".": {}, "f:retry": {}}}}}`}
	for _, fields := range append([]string{`{"f:spec": {"f:other": {}}}`, `{"f:spec": {"f:rules": {".": {}, "k:a": {"f:name": {}}}}}`}, managing...) {
		if got := path.managedIn(mapOf(fields)); got != slices.Contains(managing, fields) {
			t.Errorf("%s: got %t", fields, got)
		}
	}
}

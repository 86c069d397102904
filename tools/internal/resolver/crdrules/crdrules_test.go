package crdrules

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"rules_k8s_stack/e2e/must"
	"rules_k8s_stack/tools/internal/object/manifest"
	"rules_k8s_stack/tools/internal/resolver/validate"
)

const widgets = `
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: widgets.example.com}
spec:
  group: example.com
  names: {kind: Widget, plural: widgets}
  versions:
  - name: v1
    served: true
    subresources: {status: {}}
    schema:
      openAPIV3Schema:
        type: object
        x-kubernetes-validations: [{rule: "self.metadata.name.startsWith('w')", message: the name must start with w}]
        properties:
          status: {type: object, properties: {since: {type: string, format: date-time}}}
          spec:
            type: object
            x-kubernetes-validations:
            - {rule: self.min <= self.max, message: min must not exceed max, fieldPath: .min}
            - {rule: self.min == oldSelf.min}
            - {rule: oldSelf.hasValue(), optionalOldSelf: true}
            - {rule: self.min.functionOfTheFuture()}
            properties:
              min: {type: integer, format: int32, default: 1}
              max: {type: integer, default: 3}
              since: {type: string, format: date-time}
              color: {type: string, format: made-up}
              address: {type: string, anyOf: [{format: ipv4}, {format: ipv6}]}
              description:
                type: string
                x-kubernetes-validations: [{rule: size(self) < 5, messageExpression: "self + ' is long'"}]
              limits:
                type: object
                properties: {cpu: {type: integer}}
                x-kubernetes-validations: [{rule: self.cpu > 0}]
---
`

func widget(spec string) string {
	return "{apiVersion: example.com/v1, kind: Widget, metadata: {name: w}, spec: {" + spec + "}}\n"
}

func summarize(t *testing.T, text string, deferred bool) validate.Summary {
	t.Helper()
	summary, failures, err := validate.Check(validate.Unit{Objects: must.Get(manifest.Parse("x.yaml", []byte(text))), Deferred: deferred})
	if err != nil || len(failures) > 0 {
		t.Fatal(err, failures)
	}
	return summary
}

func join(t *testing.T, summaries ...validate.Summary) validate.Summary {
	t.Helper()
	joined, failures, err := validate.Join(summaries...)
	if err != nil || len(failures) > 0 {
		t.Fatal(err, failures)
	}
	return joined
}

func expect(t *testing.T, summary validate.Summary, want ...string) {
	t.Helper()
	var got []string
	for _, failure := range must.Get(Check(summary.RuleCheck())) {
		for _, problem := range failure.Problems {
			got = append(got, problem.Field+": "+problem.Message)
		}
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("problems (-want +got):\n%s", diff)
	}
}

func TestFormatsAndRules(t *testing.T) {
	const breaks = "breaks a rule of its CRD: "
	for text, want := range map[string][]string{
		widget("max: null, since: '2030-01-31T12:00:00Z', address: '::1', color: any, description: null"): nil,
		strings.Replace(widget(""), "spec:", "status: {since: never}, spec:", 1):                          nil,
		strings.Replace(widget(""), "name: w", "generateName: w-", 1):                                     nil,

		strings.Replace(widget(""), "name: w", "name: x", 1): {": " + breaks + "the name must start with w"},

		widget("min: 4"):               {"spec.min: " + breaks + "min must not exceed max"},
		widget("description: hunter2"): {"spec.description: " + breaks + "size(self) < 5"},
		widget("since: hunter2"):       {"spec.since: must have the format date-time"},
		widget("min: -3000000000"):     {"spec.min: must have the format int32"},
		widget("address: hunter2"):     {"spec.address: has none of the formats that the CRD allows here"},
		widget("limits: {}"): {
			"spec.limits: the server would refuse it, since this rule of its CRD cannot be evaluated (is a field missing?): self.cpu > 0",
		},
	} {
		t.Run(text, func(t *testing.T) {
			expect(t, summarize(t, widgets+text, false), want...)
			expect(t, join(t, summarize(t, text, false), summarize(t, widgets, false)), want...)
		})
	}
}

func TestMarkersAreNotJudged(t *testing.T) {
	expect(t, summarize(t, widgets+widget("since: deferredxxxx"), true))
	expect(t, join(t, summarize(t, widgets, false), summarize(t, widget("since: deferredxxxx"), true)))
}

func TestAnyOfSeveralDefinitionsWillDo(t *testing.T) {
	laxer := summarize(t, strings.Replace(widgets, "default: 3", "default: 9", 1), false)
	expect(t, join(t, summarize(t, widgets, false), laxer, summarize(t, widget("min: 4"), false)))
}

func TestASchemaThatNoServerTakesJudgesNothing(t *testing.T) {
	expect(t, summarize(t, strings.Replace(widgets, "max: {type: integer,", "max: {", 1)+widget("min: 4"), false))
}

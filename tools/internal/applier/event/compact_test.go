package event

import (
	"encoding/json"
	"fmt"
	"reflect"
	"strings"
	"testing"

	"rules_k8s_stack/tools/internal/object/diff"
)

// wide returns a result in which each of n stacks follows all earlier ones, and each
// object is as given.
func wide(n int, object Object) Result {
	result := Result{Verb: "apply"}
	var labels []string
	for i := range n {
		label := fmt.Sprintf("//app%d:stack", i)
		object.Unit, object.APIVersion, object.Kind, object.Namespace, object.Name = label, "apps/v1", "Deployment", "shop", fmt.Sprint("app", i)
		result.Objects = append(result.Objects, object)
		result.Stacks = append(result.Stacks, Stack{Label: label, Namespace: "shop", State: Ready, After: labels})
		labels = append(labels, label)
	}
	return result
}

func manyFields() (fields []string) {
	for i := range 500 {
		fields = append(fields, fmt.Sprintf("spec.template.spec.containers[name=main].env[name=V%d].value", i))
	}
	return fields
}

func bytesEach[T any](t *testing.T, list []T) int {
	t.Helper()
	encoded, err := json.Marshal(list)
	if err != nil {
		t.Fatal(err)
	}
	return len(encoded) / len(list)
}

func TestCompactBoundsEachObject(t *testing.T) {
	huge := strings.Repeat("é", 100_000)
	edit := diff.Edit{Manager: "kubectl-edit", Time: "2026-01-02T03:04:05Z", Fields: manyFields()}
	for name, c := range map[string]struct {
		object Object
		limit  int
	}{
		"a large diff":  {Object{Action: Configured, Detail: huge}, 140},
		"many restarts": {Object{Action: Configured, Restarts: manyFields()}, 220},
		"many owners":   {Object{Action: Skipped, Reason: huge}, 320},
		"many edits":    {Object{Action: Configured, Drift: true, Edits: []diff.Edit{edit, edit, edit, edit}}, 440},
		"a long error":  {Object{Action: Failed, Error: huge}, 560},
	} {
		result := wide(300, c.object).Compact()
		if objects, stacks := bytesEach(t, result.Objects), bytesEach(t, result.Stacks); objects > c.limit || stacks > 140 {
			t.Errorf("%s: %d bytes an object and %d a stack", name, objects, stacks)
		}
	}
}

func TestCompactCountsWhatItOmits(t *testing.T) {
	whole := wide(100, Object{Restarts: manyFields(), Error: "place: " + strings.Repeat("x", 9000) + "; advice"})
	result := whole.Compact()
	object, stack := result.Objects[0], result.Stacks[99]
	if len(object.Restarts)+object.Omitted != 500 || len(stack.After)+stack.Omitted != 99 {
		t.Errorf("the counts don't add up: %+v, %+v", object, stack)
	}
	if !strings.HasPrefix(object.Error, "place: ") || !strings.HasSuffix(object.Error, "; advice") {
		t.Errorf("the error lost an end: %s", object.Error)
	}
	if len(whole.Objects[0].Restarts) != 500 || len(whole.Stacks[99].After) != 99 {
		t.Error("the original was changed")
	}
}

func TestCompactKeepsSmallResultsAndGraphs(t *testing.T) {
	graph := wide(100, Object{})
	graph.Verb = "graph"
	for _, whole := range []Result{wide(8, Object{Restarts: manyFields()[:1], Reason: "why"}), graph} {
		if !reflect.DeepEqual(whole.Compact(), whole) {
			t.Errorf("the result of %s was changed", whole.Verb)
		}
	}
}

func TestACommandIsNeverShortened(t *testing.T) {
	command := "run `applier delete --kubeconfig=" + strings.Repeat("long/", 30) + " --id=db`"
	reason := Result{Objects: []Object{{Reason: strings.Repeat("why ", 100) + command}}}.Compact().Objects[0].Reason
	if !strings.HasSuffix(reason, "…"+command) {
		t.Errorf("got %q", reason)
	}
}

package report

import (
	"fmt"
	"slices"
	"strings"

	"rules_k8s_stack/tools/internal/applier/event"
	"rules_k8s_stack/tools/internal/spec/graph"
)

// Status prints the tree at rest, then each object that is not as it should be.
func (p *Printer) Status(stages []*graph.Stage, result *event.Result) {
	if p.options.JSON || len(result.Stacks) != len(stages) {
		return
	}
	var b board
	b.begin(stages, false)
	endings := map[*graph.Stage]ending{}
	for i, stage := range stages {
		stack := result.Stacks[i]
		b.set(stage, stack.State, printable(stack.Detail))
		if stack.State == event.NotRun {
			endings[stage] = b.rows[stage].ending()
		} else if stack.Borrowed != "" && stack.State != event.NotReady {
			endings[stage] = ending{stack.State, printable(stack.Borrowed)}
		}
	}
	lines := render(b.entries(func(stage *graph.Stage) ending { return endings[stage] }), p.outStyle, 0)
	found := slices.DeleteFunc(slices.Clone(result.Objects), func(object event.Object) bool { return findingOf(object) == "" })
	for _, group := range fold(found, likenessInStatus) {
		if finding := printable(findingOf(group[0])); len(group) == 1 {
			lines = append(lines, "  "+printable(group[0].Title())+": "+finding)
		} else {
			noun := "objects"
			if group[0].Unit == graph.AliasesID {
				noun = aliases
			}
			lines = append(lines, fmt.Sprintf("  %d %s: %s: %s", len(group), noun, finding, nameSome(group, event.Object.Title)))
		}
	}
	_, _ = fmt.Fprintln(p.Out, strings.Join(lines, "\n"))
}

// likenessInStatus leaves its own line to each object that is there and not ready.
func likenessInStatus(object event.Object) likeness {
	if object.Ready != nil && !*object.Ready {
		return likeness{}
	}
	return likenessOf(object)
}

func findingOf(object event.Object) string {
	var findings []string
	switch {
	case object.Hook != "":
		findings = []string{"the " + object.Hook + " hook is due"}
	case object.Action == event.Created && object.Drift:
		findings = []string{"drift: it was deleted"}
	case object.Drift:
		findings = []string{strings.TrimSuffix("drift: it was edited in the cluster: "+describeEdits(object.Edits, oneLine), ": ")}
	}
	if object.Pending && object.Action == event.Skipped && object.Ready != nil && *object.Ready {
		return "pending: " + object.Reason
	} else if object.Pending && object.Action == event.Skipped {
		findings = append(findings, "pending")
	} else if object.Pending && object.Hook == "" {
		findings = append(findings, "pending: to be "+string(object.Action))
	}
	if object.Ready != nil && !*object.Ready {
		findings = append(findings, "not ready: "+object.Reason)
	} else if object.Action == event.Skipped && object.Ready == nil {
		findings = append(findings, object.Reason)
	}
	return strings.Join(findings, "; ")
}

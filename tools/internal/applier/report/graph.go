package report

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"rules_k8s_stack/tools/internal/spec/graph"
)

// branch is one line of the tree.
type branch struct {
	stage *graph.Stage
	text  string
	// repeat is set for a stage that already has a line above.
	repeat bool
}

// layOut draws the last stage with what it follows below it. What a hidden stage follows takes its place.
func layOut(stages []*graph.Stage, withRepeats bool, hidden map[*graph.Stage]bool) []branch {
	var branches []branch
	placed := map[*graph.Stage]bool{}
	var place func(stage *graph.Stage, joint, indent string, repeat bool)
	place = func(stage *graph.Stage, joint, indent string, repeat bool) {
		branches = append(branches, branch{stage, joint + nameOf(stage, stages[len(stages)-1]), repeat})
		if repeat {
			return
		}
		// Claiming the children first keeps each stage as near the root as it can be.
		var children []branch
		for queue := slices.Clone(stage.After); len(queue) > 0; queue = queue[1:] {
			child := queue[0]
			if hidden[child] && !placed[child] {
				queue = append(queue, child.After...)
			} else if !placed[child] || withRepeats {
				children = append(children, branch{stage: child, repeat: placed[child]})
			}
			placed[child] = true
		}
		for i, child := range children {
			if i == len(children)-1 {
				place(child.stage, indent+"└─ ", indent+"   ", child.repeat)
			} else {
				place(child.stage, indent+"├─ ", indent+"│  ", child.repeat)
			}
		}
	}
	if len(stages) > 0 {
		place(stages[len(stages)-1], "", "", false)
	}
	return branches
}

// nameOf adds to a stage's label where it goes, if that is not where the root does.
func nameOf(stage, root *graph.Stage) string {
	var place []string
	own, usual := stage.Node.Destination, root.Node.Destination
	for _, pair := range [][2]string{{own.Context, usual.Context}, {own.Cluster, usual.Cluster}, {own.Namespace, usual.Namespace}} {
		if pair[0] != pair[1] && pair[0] != "" {
			place = append(place, pair[0])
		}
	}
	if len(place) == 0 {
		return oneLine(stage.Node.Name())
	}
	return oneLine(stage.Node.Name() + " [" + strings.Join(place, "/") + "]")
}

// Graph prints the stages and their order as "text", "dot", "mermaid" or "markdown".
func (p *Printer) Graph(stages []*graph.Stage, format string) error {
	var text strings.Builder
	root := stages[len(stages)-1]
	edges := func(node, edge string, quote func(string) string) {
		for i, stage := range stages {
			fmt.Fprintf(&text, node, i, quote(nameOf(stage, root)))
		}
		for i, stage := range stages {
			for _, earlier := range stage.After {
				fmt.Fprintf(&text, edge, i, slices.Index(stages, earlier))
			}
		}
	}
	switch format {
	case "dot":
		text.WriteString("digraph stacks {\n  node [shape=box];\n")
		edges("  n%d [label=%s];\n", "  n%d -> n%d;\n", strconv.Quote)
		text.WriteString("}\n")
	case "mermaid", "markdown":
		text.WriteString("flowchart TD\n")
		edges("  n%d[\"%s\"]\n", "  n%d --> n%d\n", strings.NewReplacer(`"`, "#quot;", "#", "#35;", "<", "#lt;").Replace)
	default:
		for _, branch := range layOut(stages, true, nil) {
			text.WriteString(branch.text + p.outStyle.paint(faint, contentsOf(branch)) + "\n")
		}
	}
	return p.Text("mermaid", text.String())
}

func contentsOf(branch branch) string {
	if branch.repeat {
		return "  (see above)"
	}
	var names []string
	for _, unit := range branch.stage.Units {
		if unit != branch.stage.Node {
			names = append(names, unit.Name())
		}
	}
	if len(names) == 0 {
		return ""
	}
	return "  (" + strings.Join(names, ", ") + ")"
}

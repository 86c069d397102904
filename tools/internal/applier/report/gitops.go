package report

import (
	"fmt"

	"rules_k8s_stack/tools/internal/applier/event"
)

// Files prints what became of each file of an export.
func (p *Printer) Files(result *event.Result) {
	suffix := ""
	if result.DryRun {
		suffix = " (dry run)"
	}
	for _, file := range result.Files {
		if !p.options.JSON && (file.Action.Changes() || !p.outIsTerminal) {
			_, _ = fmt.Fprintln(p.Out, printable(file.Name),
				p.outStyle.paint(actionColors[file.Action], string(file.Action))+suffix)
		}
	}
}

// Affected prints the labels of the stacks to deploy and nothing else, for scripts to read.
func (p *Printer) Affected(result *event.Result) {
	for _, stack := range result.Affected {
		if !p.options.JSON {
			_, _ = fmt.Fprintln(p.Out, printable(stack.Label))
		}
	}
}

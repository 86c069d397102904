package report

import (
	"fmt"

	"rules_k8s_stack/tools/internal/applier/event"
)

// Freezes prints those of a result, each with the runs that broke it.
func (p *Printer) Freezes(result *event.Result) {
	for _, freeze := range result.Freezes {
		lines := []string{fmt.Sprintf("namespace %q is %s", freeze.Namespace, freeze.Summary)}
		for _, breach := range freeze.Breaches {
			lines = append(lines, "  broken at "+breach)
		}
		for _, line := range lines {
			if p.options.JSON || p.comment != nil {
				p.Note("%s", line)
			} else {
				_, _ = fmt.Fprintln(p.Out, oneLine(line))
			}
		}
	}
}

package report

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"

	"rules_k8s_stack/tools/internal/applier/event"
	"rules_k8s_stack/tools/internal/applier/state"
)

// List prints a row for each record, which must have an Overview.
func (p *Printer) List(records []event.Recorded, withNamespaces bool) {
	rows := [][]string{{"NAMESPACE", "ID", "KIND", "OBJECTS", "STATE", "HEALTH", "CHANGED", "WHO", "COMMIT", "HOLDS"}}
	for _, record := range records {
		last, progress := cmp.Or(record.LastChange, &event.Change{}), "deployed"
		if last.Outcome != "" && last.Outcome != string(state.Succeeded) && (last.Through == record.ID || record.Unfinished) {
			progress = last.Outcome
		} else if record.Unfinished {
			progress = "unfinished"
		}
		rows = append(rows, []string{
			record.Namespace, record.ID, record.Kind, strconv.Itoa(record.AllObjects), progress, record.Health, cmp.Or(last.When, "-"),
			cmp.Or(last.Who, "-"), commitOf(event.Revision{Commit: last.Commit, Dirty: last.Dirty}), holdsOf(record),
		})
	}
	for i := 0; i < len(rows) && !withNamespaces; i++ {
		rows[i] = slices.Delete(rows[i], 0, 1)
	}
	p.Table(rows)
}

func holdsOf(record event.Recorded) string {
	if len(record.Holds) == 0 {
		return "-"
	}
	first := record.Holds[0]
	text := fmt.Sprintf("held by %s until %s: %s", first.Who, cmp.Or(first.Until, "`unhold`"), first.Reason)
	if first.ID != record.ID {
		text = first.ID + " " + text
	}
	if len(record.Holds) > 1 {
		text += fmt.Sprintf(" (and %d more)", len(record.Holds)-1)
	}
	return text
}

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

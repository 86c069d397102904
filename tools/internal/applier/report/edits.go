package report

import (
	"cmp"
	"strings"

	"rules_k8s_stack/tools/internal/applier/decide"
	"rules_k8s_stack/tools/internal/object/diff"
)

// maxNamedFields keeps a line readable when a whole map was replaced.
const maxNamedFields = 10

// nameFields lists fields, each through quote.
func nameFields(fields []string, quote func(string) string) string {
	var names []string
	for _, field := range fields {
		names = append(names, quote(field))
	}
	return decide.ListSome(names, maxNamedFields)
}

// describeEdits says what was edited, by whom and when. Text from the cluster goes through quote.
func describeEdits(edits []diff.Edit, quote func(string) string) string {
	var parts []string
	for _, edit := range edits {
		part := nameFields(edit.Fields, quote) + " (by " + cmp.Or(quote(edit.Manager), "an unknown editor")
		if edit.Time != "" {
			part += " at " + quote(edit.Time)
		}
		parts = append(parts, strings.TrimPrefix(part, " ")+")")
	}
	return strings.Join(parts, "; ")
}

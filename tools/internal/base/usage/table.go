package usage

import (
	"fmt"
	"strings"
)

const (
	width = 100
	// The columns at which descriptions start.
	commandColumn = 15
	flagColumn    = 28
)

// Table is a list of commands or flags.
type Table struct {
	Heading string
	Rows    []Row
	column  int
}

// Row is a name and its description.
type Row struct{ Name, Text string }

// String gives a name that reaches the descriptions a line of its own.
func (t Table) String() string {
	lines := []string{t.Heading + ":"}
	for _, r := range t.Rows {
		name := "  " + r.Name
		if len(name)+2 > t.column {
			lines, name = append(lines, name), ""
		}
		for _, text := range wrap(r.Text, width-t.column) {
			lines, name = append(lines, fmt.Sprintf("%-*s%s", t.column, name, text)), ""
		}
	}
	return strings.Join(lines, "\n")
}

func paragraph(text string) string { return strings.Join(wrap(text, width), "\n") }

// wrap fills lines of at most limit bytes with the words of text.
func wrap(text string, limit int) (lines []string) {
	for word := range strings.FieldsSeq(text) {
		if last := len(lines) - 1; last >= 0 && len(lines[last])+1+len(word) <= limit {
			lines[last] += " " + word
		} else {
			lines = append(lines, word)
		}
	}
	return lines
}

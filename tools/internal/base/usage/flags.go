package usage

import (
	"slices"
	"strings"

	"github.com/spf13/pflag"
)

// OwnFlags is the heading of the flags that were given no other.
const OwnFlags = "Flags"

const headingKey = "heading"

// Under puts a flag under a heading.
func Under(heading string, flag *pflag.Flag) {
	flag.Annotations = map[string][]string{headingKey: {heading}}
}

// FlagTables returns the flags that are not hidden, by heading, in the set's order.
func FlagTables(set *pflag.FlagSet) (tables []Table) {
	set.VisitAll(func(flag *pflag.Flag) {
		if flag.Hidden {
			return
		}
		heading := OwnFlags
		if given := flag.Annotations[headingKey]; given != nil {
			heading = given[0]
		}
		at := slices.IndexFunc(tables, func(t Table) bool { return t.Heading == heading })
		if at < 0 {
			at, tables = len(tables), append(tables, Table{Heading: heading, column: flagColumn})
		}
		tables[at].Rows = append(tables[at].Rows, flagRow(flag))
	})
	return tables
}

// flagRow joins a flag to its value with "=", the one form that an optional value can have.
func flagRow(flag *pflag.Flag) Row {
	value, text := pflag.UnquoteUsage(flag)
	name := "--" + flag.Name
	if flag.Shorthand != "" {
		name = "-" + flag.Shorthand + ", " + name
	}
	switch {
	case value == "":
	case flag.NoOptDefVal != "":
		name += "[=" + strings.ToUpper(value) + "]"
	default:
		name += "=" + strings.ToUpper(value)
	}
	if !slices.Contains([]string{"", "false", "0", "0s", "[]"}, flag.DefValue) {
		text += " (default: " + flag.DefValue + ")"
	}
	return Row{Name: name, Text: text}
}

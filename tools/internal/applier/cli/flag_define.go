package cli

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/spf13/pflag"

	"rules_k8s_stack/tools/internal/base/usage"
)

// flagSection is the flags under one heading of --help-all.
type flagSection struct {
	heading string
	entries []flagEntry
}

// unlisted is the heading of flags that some verbs accept, and no help lists.
const unlisted = ""

// flagEntry is a row of the table of flags.
type flagEntry struct {
	// name may be followed by a comma and a shorthand.
	name string
	// value is a pflag.Value, or points to the field.
	value any
	// verbs are those on which it bears, separated by spaces.
	verbs string
	usage string
}

// define adds a verb's flags to a set, but for those named in without.
func (f *flags) define(set *pflag.FlagSet, v *verb, without []string) {
	set.SortFlags = false
	for _, section := range f.flagTable(v) {
		shared := section.heading != usage.OwnFlags && section.heading != unlisted
		for _, entry := range section.entries {
			name, _, _ := strings.Cut(entry.name, ",")
			bears := slices.Contains(strings.Fields(entry.verbs), v.name)
			if (bears || shared) && set.Lookup(name) == nil && !slices.Contains(without, name) {
				flag := entry.define(set)
				flag.Hidden = !bears || section.heading == unlisted
				usage.Under(section.heading, flag)
			}
		}
	}
}

// define leaves a shorthand to the flag that has it already: for logs, -f is --follow.
func (e flagEntry) define(set *pflag.FlagSet) *pflag.Flag {
	name, short, _ := strings.Cut(e.name, ",")
	if set.ShorthandLookup(short) != nil {
		short = ""
	}
	switch value := e.value.(type) {
	case pflag.Value:
		set.VarP(value, name, short, e.usage)
	case *bool:
		set.BoolVarP(value, name, short, *value, e.usage)
	case *string:
		set.StringVarP(value, name, short, *value, e.usage)
	case *[]string:
		set.StringArrayVarP(value, name, short, *value, e.usage)
	case *int:
		set.IntVarP(value, name, short, *value, e.usage)
	case *int64:
		set.Int64VarP(value, name, short, *value, e.usage)
	case *uint64:
		set.Uint64VarP(value, name, short, *value, e.usage)
	case *time.Duration:
		set.DurationVarP(value, name, short, *value, e.usage)
	default:
		panic(fmt.Sprintf("--%s: no flag takes a %T", name, value))
	}
	return set.Lookup(name)
}

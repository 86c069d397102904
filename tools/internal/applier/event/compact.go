package event

import (
	"regexp"
	"slices"
	"strings"

	"rules_k8s_stack/tools/internal/object/diff"
)

// The bounds of a compact result, in bytes unless they count.
const (
	maxFields      = 80
	maxManager     = 40
	maxReason      = 160
	maxObjectError = 400
	maxError       = 2000
	maxEditCount   = 2
	// afterCount is how many entries of After a stack may have, on average.
	afterCount = 2
	// freeAfterCount leaves any ordinary graph whole.
	freeAfterCount = 32
)

// Compact returns the result with everything bounded that could grow with a
// manifest or with the graph's edges. People get the whole of it as text.
func (r Result) Compact() Result {
	r.Error = shorten(r.Error, maxError)
	r.Objects, r.Stacks = slices.Clone(r.Objects), slices.Clone(r.Stacks)
	for i := range r.Objects {
		r.Objects[i].compact()
	}
	if r.Rollback != nil {
		r.Rollback = new(r.Rollback.Compact())
	}
	edges := 0
	for _, stack := range r.Stacks {
		edges += len(stack.After)
	}
	// The edges are all that `graph` has to say.
	dense := r.Verb != "graph" && edges > afterCount*len(r.Stacks)+freeAfterCount
	for i := range r.Stacks {
		stack := &r.Stacks[i]
		if stack.Detail = shorten(stack.Detail, maxReason); dense && len(stack.After) > afterCount {
			stack.After, stack.Omitted = stack.After[:afterCount], len(stack.After)-afterCount
		}
	}
	return r
}

func (o *Object) compact() {
	o.Reason, o.Error = shorten(o.Reason, maxReason), shorten(o.Error, maxObjectError)
	o.Unchecked, o.Restarts = shorten(o.Unchecked, maxReason), o.firstFields(o.Restarts)
	// The latest edits come first, and those with no time last.
	edits := slices.SortedStableFunc(slices.Values(o.Edits), func(a, b diff.Edit) int { return strings.Compare(b.Time, a.Time) })
	o.Edits = nil
	for i, edit := range edits {
		if i < maxEditCount {
			o.Edits = append(o.Edits, diff.Edit{
				Manager: shorten(edit.Manager, maxManager), Time: edit.Time, Fields: o.firstFields(edit.Fields),
			})
		} else {
			o.Omitted += len(edit.Fields)
		}
	}
}

// firstFields returns as many fields as fit, and one at least. It counts the rest as omitted.
func (o *Object) firstFields(fields []string) (kept []string) {
	size := 0
	for _, field := range fields {
		if size += len(field) + len(`"",`); size > maxFields && len(kept) > 0 {
			break
		}
		kept = append(kept, shorten(field, 2*maxFields))
	}
	o.Omitted += len(fields) - len(kept)
	return kept
}

var advisedCommand = regexp.MustCompile("run `[^`]{1,500}`")

// shorten takes out the middle, since an error starts with the place and ends with the advice.
// A command in that advice stays whole, beyond the limit, since a part of one might do something else.
func shorten(text string, limit int) string {
	if len(text) <= limit {
		return text
	}
	half := (limit - len("…")) / 2
	tail := len(text) - half
	if at := advisedCommand.FindStringIndex(text); at != nil && at[1] > tail {
		tail = min(tail, at[0])
	}
	if tail <= half {
		return text
	}
	return strings.ToValidUTF8(text[:half], "") + "…" + strings.ToValidUTF8(text[tail:], "")
}

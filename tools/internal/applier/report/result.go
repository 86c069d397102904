package report

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"text/tabwriter"
	"time"

	"rules_k8s_stack/tools/internal/applier/event"
	"rules_k8s_stack/tools/internal/object/claim"
	"rules_k8s_stack/tools/internal/object/manifest"
)

var actionColors = map[event.Action]string{
	event.Created: green, event.Configured: yellow, event.Replaced: yellow, event.Restarted: yellow,
	event.Deleted: red, event.Pruned: red, event.Unchanged: faint, event.Skipped: faint,
}

func kubectlName(object event.Object) string {
	kind := strings.ToLower(object.Kind)
	if group, _, grouped := strings.Cut(object.APIVersion, "/"); grouped {
		kind += "." + group
	}
	return printable(kind + "/" + object.Name)
}

// objectLine starts as kubectl's lines do, which scripts may read.
func objectLine(object event.Object, style palette, suffix string) string {
	line := kubectlName(object) + " " + style.paint(actionColors[object.Action], string(object.Action))
	var notes []string
	if object.Hook != "" {
		notes = append(notes, object.Hook+" hook")
	}
	if object.Drift && object.Action.Changes() {
		notes = append(notes, "it had drifted")
	}
	if len(object.Restarts) > 0 {
		notes = append(notes, "pods restart")
	}
	return line + inBrackets(append(notes, object.Reason, suffix)...)
}

// DryRun prints what a run would have done with each object.
func (p *Printer) DryRun(result *event.Result) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	p.listObjects(slices.DeleteFunc(slices.Clone(result.Objects), p.omits), "dry run")
}

// omits reports whether an object is left to the errors, the summary or the JSON document.
func (p *Printer) omits(object event.Object) bool {
	return p.options.JSON || object.Action == event.Failed || (object.Action == event.Unchanged && p.outIsTerminal)
}

// Diffs prints each change as a unified diff under a heading.
func (p *Printer) Diffs(result *event.Result) {
	if p.options.JSON {
		return
	}
	var text strings.Builder
	for _, group := range fold(result.Objects, likenessInDiff) {
		object := group[0]
		if left := object.Action == event.Skipped && object.Reason != "" && !object.Observed; left && len(group) == 1 {
			p.Note("%s: %s is left as it is: %s", object.Unit, object.Title(), object.Reason)
		} else if left {
			p.Note("%s", groupLine(group, false, ""))
		}
		if !object.Action.Changes() {
			continue
		}
		if len(group) > 1 {
			what := aliases + " will be created"
			if object.OnlyLabeled {
				what = "objects will be adopted, with no change but the label " + claim.ManagedLabel
			}
			text.WriteString(p.outStyle.paint(bold, fmt.Sprintf("# %d %s: %s", len(group), what, nameSome(group, kubectlName))) + "\n\n")
			continue
		}
		heading := fmt.Sprintf("# %s: %s will be %s", object.Unit, object.Title(), object.Action)
		switch {
		case result.BaseEnvironment != "":
			heading = fmt.Sprintf("# %s: %s is %s", object.Unit, object.Title(), contrast(result, object.Action))
		case object.Hook != "":
			heading = fmt.Sprintf("# %s: %s will run as a %s hook", object.Unit, object.Title(), object.Hook)
		case object.Action == event.Replaced:
			heading += ": deleted and created again"
		case object.Action == event.Configured && object.Reason != "":
			heading += ", " + object.Reason
		case object.Drift:
			heading += ", undoing a change that was made in the cluster"
		}
		if len(object.Edits) > 0 {
			heading += "\n# It overwrites " + describeEdits(object.Edits, oneLine)
		}
		if len(object.Restarts) > 0 {
			heading += "\n# Its pods will restart, because of " + strings.Join(object.Restarts, ", ")
		}
		text.WriteString(p.outStyle.paint(bold, printable(heading)) + "\n")
		for line := range strings.Lines(printable(object.Detail)) {
			text.WriteString(p.outStyle.paint(diffColor(line), strings.TrimSuffix(line, "\n")) + "\n")
		}
		text.WriteString("\n")
	}
	_, _ = fmt.Fprint(p.Out, text.String())
}

// likenessInDiff folds only changes whose diffs differ in a name: the creation of aliases, and adoptions that only add our label.
func likenessInDiff(object event.Object) likeness {
	if object.OnlyLabeled {
		return likeness{action: object.Action}
	}
	if object.Observed || (object.Action != event.Skipped && object.Action != event.Created) {
		return likeness{}
	}
	return likenessOf(object)
}

func diffColor(line string) string {
	if strings.HasPrefix(line, "--- live ") || strings.HasPrefix(line, "--- old ") || strings.HasPrefix(line, "+++ new ") {
		return faint
	}
	return map[byte]string{'+': green, '-': red, '@': cyan}[line[0]]
}

// Text prints data as it is. Markdown puts it in a fence of that language.
func (p *Printer) Text(language, text string) error {
	if p.comment != nil {
		p.comment.language = language
	}
	_, err := fmt.Fprint(p.Out, text)
	return err
}

// Table prints rows in columns, under a header.
func (p *Printer) Table(rows [][]string) {
	if p.options.JSON {
		return
	}
	if p.comment != nil {
		p.comment.addTable(rows)
		return
	}
	table := tabwriter.NewWriter(p.Out, 0, 0, 2, ' ', 0)
	for _, cells := range rows {
		for i, cell := range cells {
			cells[i] = oneLine(cell)
		}
		_, _ = fmt.Fprintln(table, strings.Join(cells, "\t"))
	}
	_ = table.Flush()
}

// Finish prints the errors, and the summary, and the JSON or Markdown document.
func (p *Printer) Finish(result *event.Result, err error, summarize bool) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	p.releaseStages()
	p.releaseObjects()
	p.board = board{}
	p.screen.erase()

	result.Version, result.OK = event.ResultVersion, err == nil
	messages := p.printErrors(result, err)
	if len(messages) > 0 {
		result.Error = messages[0]
	}
	if summarize && (err == nil || len(result.Objects) > 0) {
		p.line(p.Err, summary(result, time.Since(p.started)))
	}
	if p.comment != nil {
		p.comment.result, p.comment.errors = result, messages
		_, _ = fmt.Fprint(p.comment.out, p.comment)
	}
	if p.options.JSON {
		if result.Objects == nil {
			result.Objects = []event.Object{}
		}
		var document strings.Builder
		encoder := json.NewEncoder(&document)
		encoder.SetEscapeHTML(false)
		_ = encoder.Encode(result.Compact())
		_, _ = fmt.Fprint(p.Out, printableJSON(document.String()))
	}
}

// printErrors returns the messages too. The caller holds the mutex.
func (p *Printer) printErrors(result *event.Result, err error) (messages []string) {
	for _, object := range result.Objects {
		if object.Action == event.Failed {
			messages = append(messages, object.Error)
			p.printError(object.Error, object.Detail)
		}
	}
	if rest := besidesObjects(err); rest != nil {
		messages = append(messages, rest.Error())
		p.printError(rest.Error(), "")
	}
	return messages
}

func besidesObjects(err error) error {
	joined, isJoined := err.(interface{ Unwrap() []error })
	switch {
	case !errors.Is(err, event.ErrObjectsFailed):
		return err
	case !isJoined:
		return nil
	}
	var rest []error
	for _, part := range joined.Unwrap() {
		rest = append(rest, besidesObjects(part))
	}
	return errors.Join(rest...)
}

func (p *Printer) printError(message, detail string) {
	p.line(p.Err, p.errStyle.paint(red, "error: ")+printable(message))
	for line := range strings.Lines(printable(detail)) {
		p.line(p.Err, "  "+strings.TrimSuffix(line, "\n"))
	}
}

// actions is in the order in which they are counted.
var actions = []event.Action{
	event.Created, event.Configured, event.Replaced, event.Restarted, event.Deleted, event.Pruned,
	event.Unchanged, event.Skipped, event.Failed,
}

func summary(result *event.Result, took time.Duration) string {
	return fmt.Sprintf("%s: %s (%.1fs)", result.Verb, countActions(result), took.Seconds())
}

func countActions(result *event.Result) string {
	counts := map[event.Action]int{}
	for _, object := range result.Objects {
		counts[object.Action]++
	}
	var parts []string
	for _, action := range actions {
		if count := counts[action]; count > 0 && result.DryRun && action.Changes() {
			parts = append(parts, fmt.Sprintf("%d to be %s", count, action))
		} else if count > 0 {
			parts = append(parts, fmt.Sprintf("%d %s", count, cmp.Or(contrast(result, action), string(action))))
		}
	}
	switch ended := result.EndedRecords; {
	case len(parts) > 0:
		return strings.Join(parts, ", ")
	case len(ended) == 1:
		return "no objects to delete, only the record of " + printable(ended[0])
	case len(ended) > 1:
		return fmt.Sprintf("no objects to delete, only the records of %d targets", len(ended))
	default:
		return "nothing to do"
	}
}

// contrast words an action in a comparison of two environments, where nothing is to be done. It is "" in any other result.
func contrast(result *event.Result, action event.Action) string {
	if result.BaseEnvironment == "" {
		return ""
	}
	return map[event.Action]string{
		event.Created: "only in " + result.Environment, event.Pruned: "only in " + result.BaseEnvironment,
		event.Configured: "different", event.Unchanged: "the same",
	}[action]
}

// Objects prints live ones, which anyone may have written, as YAML unless the format is "json".
func Objects(out io.Writer, format string, objects []manifest.Object) error {
	escape := printableJSON
	if format != "json" {
		format, escape = "yaml", printable
	}
	var text strings.Builder
	if err := manifest.Write(&text, format, objects); err != nil {
		return err
	}
	_, err := io.WriteString(out, escape(text.String()))
	return err
}

// Names prints the objects as kubectl's -o name does, but for those that failed or were skipped.
func Names(out io.Writer, result *event.Result) {
	for _, object := range result.Objects {
		if object.Action != event.Failed && object.Action != event.Skipped {
			_, _ = fmt.Fprintln(out, kubectlName(object))
		}
	}
}

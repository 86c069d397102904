package report

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"rules_k8s_stack/tools/internal/applier/event"
	"rules_k8s_stack/tools/internal/spec/graph"
)

// board is the state of the pushes and the stages.
type board struct {
	stages  []*graph.Stage
	reverse bool
	rows    map[*graph.Stage]*row
	pushes  map[string]event.Push
}

type row struct {
	state  event.State
	detail string
	// started is when work on the stage began, and took how long it has lasted.
	started time.Time
	took    time.Duration
	logged  time.Time
	// reminder is set while the latest detail has yet to be logged.
	reminder *time.Timer
}

func (r *row) stopReminder() {
	if r.reminder != nil {
		r.reminder.Stop()
		r.reminder = nil
	}
}

func (b *board) begin(stages []*graph.Stage, reverse bool) {
	b.stages, b.reverse, b.rows = stages, reverse, map[*graph.Stage]*row{}
	for _, stage := range stages {
		b.rows[stage] = &row{state: event.Waiting}
	}
}

func (b *board) set(stage *graph.Stage, state event.State, detail string) (before row) {
	if b.rows == nil {
		b.begin(nil, false)
	}
	if b.rows[stage] == nil {
		b.rows[stage] = &row{}
	}
	r := b.rows[stage]
	before, r.state, r.detail = *r, state, detail
	if r.started.IsZero() && r.active() {
		r.started = time.Now()
	} else if !r.started.IsZero() {
		r.took = time.Since(r.started)
	}
	return before
}

func (b *board) setPush(push event.Push) {
	if b.pushes == nil {
		b.pushes = map[string]event.Push{}
	}
	if b.pushes[push.Reference] = push; push.Done {
		delete(b.pushes, push.Reference)
	}
}

func (r *row) active() bool {
	return r.state == event.Applying || r.state == event.Settling || r.state == event.Deleting || r.state == event.Trying
}

func (r *row) wrong() bool {
	return r.state == event.StepFailed || r.state == event.NotReady || r.state == event.Rejected
}

// idle reports whether a stage has ended, and had nothing to do or was not let do it.
func (r *row) idle() bool {
	return !r.active() && !r.wrong() && r.state != event.Waiting && r.state != event.Paused && (r.detail != "" || r.started.IsZero())
}

// ending is what stages that share a line have in common.
type ending struct {
	state  event.State
	detail string
}

// ending is zero for a stage that always has its own line.
func (r *row) ending() ending {
	if !r.idle() {
		return ending{}
	}
	return ending{r.state, r.detail}
}

func (b *board) finished() (count int) {
	for _, r := range b.rows {
		if r.state != event.Waiting && !r.active() {
			count++
		}
	}
	return count
}

func (r *row) look() (symbol, color string) {
	switch r.state {
	case event.Ready, event.Applied, event.Removed:
		return "✓", green
	case event.StepFailed, event.NotReady, event.Rejected:
		return "✗", red
	case event.Unknown:
		return "?", yellow
	case event.Held:
		return "!", yellow
	case event.Waiting, event.NotRun, event.Kept, event.Absent, event.Paused:
		return "·", faint
	default:
		frames := []rune("⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏")
		return string(frames[time.Now().UnixMilli()/100%int64(len(frames))]), cyan
	}
}

func (r *row) words() (state, rest string) {
	if state = string(r.state); r.state == event.Settling {
		state = "waiting for"
	}
	switch {
	case r.detail != "" && (r.state == event.Settling || r.state == event.Waiting):
		rest = " " + r.detail
	case r.detail != "":
		rest = " (" + r.detail + ")"
	case !r.active() && r.took > 0:
		rest = fmt.Sprintf(" in %.1fs", r.took.Seconds())
	}
	return state, rest
}

func (r *row) describe(style palette) string {
	_, color := r.look()
	state, rest := r.words()
	return style.paint(color, state) + rest
}

// live returns the lines to redraw. If they don't fit, it keeps the stages that have failed or are busy.
func (b *board) live(style palette, width, height int) []string {
	var lines []string
	for _, reference := range slices.Sorted(maps.Keys(b.pushes)) {
		const barWidth = 20
		push := b.pushes[reference]
		repository, _, _ := strings.Cut(reference, "@")
		filled := int(min(barWidth*push.Complete/max(push.Total, 1), barWidth))
		lines = append(lines, fit(fmt.Sprintf("%s%s %.1f/%.1f MB %s",
			strings.Repeat("█", filled), strings.Repeat("░", barWidth-filled),
			float64(push.Complete)/1e6, float64(push.Total)/1e6, repository), width))
	}
	entries := b.entries(func(stage *graph.Stage) ending { return b.rows[stage].ending() })
	if len(lines)+len(entries) > height && len(entries) > 0 {
		lines = append(lines, fit(fmt.Sprintf("%d of %d targets done", b.finished(), len(b.stages)), width))
		entries = b.urgent()
	}
	if lines = append(lines, render(entries, style, width)...); len(lines) > height {
		lines = append(lines[:height-1], fit(fmt.Sprintf("… and %d more", len(lines)-height+1), width))
	}
	return lines
}

// final returns the lines that stay. If they don't fit, the stages that succeeded share a line too.
func (b *board) final(style palette, width, height int) []string {
	entries := b.entries(func(stage *graph.Stage) ending { return b.rows[stage].ending() })
	if len(entries) > height {
		entries = b.entries(func(stage *graph.Stage) ending {
			if r := b.rows[stage]; !r.wrong() && r.state != event.Paused {
				return ending{r.state, r.detail}
			}
			return ending{}
		})
	}
	return render(entries, style, width)
}

// entry is a line of the board.
type entry struct {
	name string
	row
}

// entries returns the tree, and below it a line for each group of stages that are alike. The root always has its own.
func (b *board) entries(endingOf func(*graph.Stage) ending) (entries []entry) {
	var shared []entry
	hidden := map[*graph.Stage]bool{}
	for _, group := range fold(b.stages[:max(len(b.stages)-1, 0)], endingOf) {
		if len(group) == 1 {
			continue
		}
		for _, stage := range group {
			hidden[stage] = true
		}
		like := endingOf(group[0])
		shared = append(shared, entry{fmt.Sprintf("%d targets", len(group)), row{state: like.state, detail: like.detail}})
	}
	for _, branch := range layOut(b.stages, false, hidden) {
		r := *b.rows[branch.stage]
		if r.state == event.Waiting {
			r.detail = b.waitsFor(branch.stage)
		}
		entries = append(entries, entry{branch.text, r})
	}
	return append(entries, shared...)
}

// urgent returns the stages that have failed, then those that are busy.
func (b *board) urgent() (entries []entry) {
	for _, wanted := range []func(*row) bool{(*row).wrong, (*row).active} {
		for _, stage := range b.stages {
			if r := b.rows[stage]; wanted(r) {
				entries = append(entries, entry{nameOf(stage, b.stages[len(b.stages)-1]), *r})
			}
		}
	}
	return entries
}

// render sets entries in columns. A width of zero is no limit.
func render(entries []entry, style palette, width int) (lines []string) {
	column := 0
	for _, e := range entries {
		column = max(column, utf8.RuneCountInString(e.name))
	}
	if width > 0 {
		column = min(column, width/2)
	}
	for _, e := range entries {
		symbol, color := e.look()
		state, rest := e.words()
		room := 0
		if width > 0 {
			room = max(width-column-len(state)-4, 1)
		}
		lines = append(lines, fmt.Sprintf("%s %-*s  %s%s",
			style.paint(color, symbol), column, elide(e.name, column), style.paint(color, state), fit(rest, room)))
	}
	return lines
}

func (b *board) waitsFor(stage *graph.Stage) string {
	var names []string
	for _, other := range b.stages {
		first, second := other, stage
		if b.reverse {
			first, second = stage, other
		}
		if r := b.rows[other]; (r.active() || r.state == event.Waiting) && slices.Contains(second.After, first) {
			names = append(names, oneLine(other.Node.Name()))
		}
	}
	if len(names) == 0 {
		return ""
	}
	return "for " + strings.Join(names, ", ")
}

package report

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"rules_k8s_stack/tools/internal/applier/event"
	"rules_k8s_stack/tools/internal/spec/graph"
)

// logPause is how long a stage works before a pipe is told what it waits for, and the least time between two such lines.
const logPause = 10 * time.Second

// Begin implements event.Reporter.
func (p *Printer) Begin(stages []*graph.Stage, reverse bool) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	p.releaseStages()
	p.releaseObjects()
	p.board.begin(stages, reverse)
	p.animate()
}

// End implements event.Reporter.
func (p *Printer) End() {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	p.releaseObjects()
	p.releaseStages()
	if p.screen != nil && len(p.board.stages) > 1 {
		p.line(p.Err, strings.Join(p.board.final(p.errStyle, p.screen.width(), p.screen.height()), "\n"))
	}
	p.screen.erase()
	p.board.stages = nil
}

// Stage implements event.Reporter. In a pipe a stage has one line, at its end, unless it takes long or runs a canary.
func (p *Printer) Stage(stage *graph.Stage, state event.State, detail string) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	before := p.board.set(stage, state, printable(detail))
	alone := len(p.board.stages) == 1
	if reason, borrowed := strings.CutPrefix(detail, event.NotWritten); borrowed && !alone {
		p.explained[reason] = true
	}
	switch r := p.board.rows[stage]; {
	case p.screen != nil || (before.state == state && before.detail == r.detail):
	case state == event.Trying && (before.state != state || time.Since(r.logged) >= logPause), state == event.Paused:
		p.logStage(stage, r)
	case r.active():
		p.remindOf(stage, r)
	case alone || state == event.Waiting || detail == event.NotSelected:
		r.stopReminder()
	case r.idle():
		r.stopReminder()
		if !slices.Contains(p.heldStages, stage) {
			p.heldStages = append(p.heldStages, stage)
		}
	default:
		p.heldStages = slices.DeleteFunc(p.heldStages, func(held *graph.Stage) bool { return held == stage })
		if p.board.finished() == len(p.board.stages) {
			p.releaseObjects() // The line that ends the run comes last.
			p.releaseStages()
		}
		p.logStage(stage, r)
	}
}

// remindOf logs where a busy stage stands once it has been silent for a while. The caller holds the mutex.
func (p *Printer) remindOf(stage *graph.Stage, r *row) {
	if r.reminder != nil {
		return
	}
	var reminder *time.Timer
	reminder = time.AfterFunc(logPause-min(time.Since(r.started), time.Since(r.logged)), func() {
		p.mutex.Lock()
		defer p.mutex.Unlock()
		if r.reminder == reminder && p.board.stages != nil {
			p.logStage(stage, r)
		}
	})
	r.reminder = reminder
}

// logStage prints a stage's state as a line. The caller holds the mutex.
func (p *Printer) logStage(stage *graph.Stage, r *row) {
	r.stopReminder()
	r.logged = time.Now()
	p.line(p.Err, oneLine(stage.Node.Name())+": "+r.describe(p.errStyle))
}

// releaseStages prints the stages that were held back. The caller holds the mutex.
func (p *Printer) releaseStages() {
	for _, group := range fold(p.heldStages, func(stage *graph.Stage) ending { return p.board.rows[stage].ending() }) {
		if r := p.board.rows[group[0]]; len(group) == 1 {
			p.logStage(group[0], r)
		} else {
			p.line(p.Err, fmt.Sprintf("%d targets: %s: %s", len(group), r.describe(p.errStyle), nameSome(group, labelOf)))
		}
	}
	p.heldStages = nil
}

func labelOf(stage *graph.Stage) string { return stage.Node.Name() }

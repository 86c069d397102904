// Package report is the one place that prints. Data goes to stdout and progress to
// stderr: as a live tree on a terminal, and as plain lines in a pipe.
package report

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"sync"
	"time"

	"golang.org/x/term"

	"rules_k8s_stack/tools/internal/applier/event"
	"rules_k8s_stack/tools/internal/base/files"
	"rules_k8s_stack/tools/internal/spec/graph"
)

// Streams are a process's standard streams.
type Streams struct {
	In       io.Reader
	Out, Err io.Writer
}

// Options are the flags that bear on output.
type Options struct {
	// JSON keeps stdout for the one result document.
	JSON bool
	// Markdown keeps stdout for one pull-request comment.
	Markdown bool
	// Color is auto, always or never.
	Color string
}

// Printer implements event.Reporter.
type Printer struct {
	Streams
	options            Options
	outStyle, errStyle palette
	outIsTerminal      bool
	started            time.Time
	// lifetime ends a wait for an answer.
	lifetime context.Context

	mutex sync.Mutex
	said  map[string]bool
	board board
	// heldObjects and heldStages wait for their lines until it is known how many are alike.
	heldObjects []event.Object
	heldStages  []*graph.Stage
	// explained has the reasons for borrowing that a stage's line gives.
	explained map[string]bool
	// screen is nil unless stderr is a terminal.
	screen *screen
	// comment gathers what is printed as Markdown at the end. It is nil in other formats.
	comment *comment
}

// New returns a Printer. Finish must be its last call.
func New(ctx context.Context, streams Streams, options Options) *Printer {
	p := &Printer{
		Streams: streams, options: options, started: time.Now(), lifetime: ctx, said: map[string]bool{},
		explained: map[string]bool{},
		outStyle:  paletteFor(streams.Out, options.Color), errStyle: paletteFor(streams.Err, options.Color),
	}
	if options.Markdown {
		p.comment = &comment{out: streams.Out, language: "text"}
		p.Out, p.outStyle = &p.comment.text, false
	}
	p.outIsTerminal = isTerminal(p.Out)
	if file, ok := streams.Err.(*os.File); ok && isTerminal(file) && os.Getenv("TERM") != "dumb" {
		p.screen = &screen{file: file}
	}
	return p
}

func isTerminal(stream any) bool {
	if output, ok := stream.(*files.Output); ok {
		stream = output.To
	}
	file, ok := stream.(*os.File)
	return ok && term.IsTerminal(int(file.Fd()))
}

// line prints for good, above the live area. The caller holds the mutex.
func (p *Printer) line(to io.Writer, text string) {
	p.screen.erase()
	_, _ = fmt.Fprintln(to, text)
}

// once prints a text unless it has been said, and reports whether it did. The caller holds the mutex.
func (p *Printer) once(prefix, text string) bool {
	if p.said[text] {
		return false
	}
	p.said[text] = true
	p.line(p.Err, prefix+printable(text))
	return true
}

// Note implements event.Reporter.
func (p *Printer) Note(format string, args ...any) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	p.once("", fmt.Sprintf(format, args...))
}

// Warn implements event.Reporter.
func (p *Printer) Warn(format string, args ...any) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	if text := fmt.Sprintf(format, args...); p.once(p.errStyle.paint(yellow, "warning: "), text) && p.comment != nil {
		p.comment.warnings = append(p.comment.warnings, text)
	}
}

// Log implements event.Reporter.
func (p *Printer) Log(source, line string) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	p.line(p.Err, p.errStyle.paint(faint, oneLine(source)+" | ")+printable(line))
}

// Object implements event.Reporter. Failures wait for Finish, where they cannot scroll away.
func (p *Printer) Object(object event.Object) {
	if len(object.Edits) > 0 {
		p.Warn("%s: %s: overwrote %s", object.Unit, object.Title(), describeEdits(object.Edits, oneLine))
	} else if object.Drift && object.Action == event.Created {
		p.Warn("%s: %s: created it again; it had been deleted in the cluster", object.Unit, object.Title())
	}
	p.mutex.Lock()
	defer p.mutex.Unlock()
	switch {
	case p.omits(object):
	case likenessOf(object) != likeness{}:
		p.heldObjects = append(p.heldObjects, object)
	default:
		p.line(p.Out, objectLine(object, p.outStyle, ""))
	}
}

// Image implements event.Reporter.
func (p *Printer) Image(push event.Push) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	p.board.setPush(push)
	if push.Loaded {
		p.line(p.Err, "loaded "+push.Reference)
	} else if push.Done && !push.Skipped {
		p.line(p.Err, "pushed "+push.Reference)
	}
	if !push.Done {
		p.animate()
	}
}

// Ask implements event.Reporter.
func (p *Printer) Ask(question string) (string, error) {
	if !isTerminal(p.In) {
		return "", errors.New("there is no terminal to ask on")
	}
	p.mutex.Lock()
	p.screen.erase()
	_, _ = fmt.Fprint(p.Err, p.errStyle.paint(bold, printable(question)))
	p.mutex.Unlock()

	answers := make(chan string, 1)
	go func() {
		answer, _ := bufio.NewReader(p.In).ReadString('\n') // An end of input is a wrong answer.
		answers <- strings.TrimSpace(answer)
	}()
	select {
	case answer := <-answers:
		return answer, nil
	case <-p.lifetime.Done():
		return "", context.Cause(p.lifetime)
	}
}

// animate keeps redrawing the live area until it is empty. The caller holds the mutex.
func (p *Printer) animate() {
	if p.screen == nil || p.screen.animated {
		return
	}
	p.screen.animated = true
	go func() {
		for alive := true; alive; {
			time.Sleep(100 * time.Millisecond)
			p.mutex.Lock()
			lines := p.board.live(p.errStyle, p.screen.width(), p.screen.height())
			p.screen.draw(lines)
			alive = len(lines) > 0
			p.screen.animated = alive
			p.mutex.Unlock()
		}
	}()
}

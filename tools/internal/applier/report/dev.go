package report

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"

	"rules_k8s_stack/tools/internal/applier/event"
)

// Save is how long the steps after one took. Those that didn't happen are zero.
type Save struct{ Built, Applied, Waited time.Duration }

// Save prints the errors of a build or a deploy under dev, and one line that says what came of it.
func (p *Printer) Save(times Save, result *event.Result, err error) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	what := p.errStyle.paint(bold, describeChanges(result))
	switch {
	case err != nil && times.Applied == 0:
		what = p.errStyle.paint(red, printable(err.Error())) + "; save again, or press Enter"
	case err != nil:
		p.printErrors(result, err)
		what = p.errStyle.paint(red, "the deploy failed") + "; save again, or press Enter"
	}
	var steps []string
	for i, took := range []time.Duration{times.Built, times.Applied, times.Waited} {
		if took > 0 {
			steps = append(steps, fmt.Sprintf("%s %.2fs", []string{"build", "apply", "ready"}[i], took.Seconds()))
		}
	}
	p.timed(what + p.errStyle.paint(faint, " ("+strings.Join(steps, ", ")+")"))
}

// Aside tells of a step of dev's that has no outcome.
func (p *Printer) Aside(text string) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	p.timed(p.errStyle.paint(faint, text))
}

func (p *Printer) timed(text string) {
	p.line(p.Err, p.errStyle.paint(faint, time.Now().Format(time.TimeOnly))+" "+text)
}

// BuildOutput passes on what Bazel has printed.
func (p *Printer) BuildOutput(text string) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	if text = strings.TrimSpace(text); text != "" {
		p.line(p.Err, printable(text))
	}
}

// describeChanges names a few changed objects, and counts more.
func describeChanges(result *event.Result) string {
	const most = 3
	var changed event.Result
	var names []string
	for _, object := range result.Objects {
		if object.Action.Changes() {
			changed.Objects, names = append(changed.Objects, object), append(names, string(object.Action)+" "+kubectlName(object))
		}
	}
	switch {
	case len(names) == 0:
		return "nothing has changed"
	case len(names) > most:
		return countActions(&changed)
	default:
		return strings.Join(names, ", ")
	}
}

// Ports prints a line for each of some that were opened together, or in JSON one line for all.
func (p *Printer) Ports(ports []event.Port) error {
	if len(ports) == 0 {
		return nil
	}
	p.mutex.Lock()
	defer p.mutex.Unlock()
	p.screen.erase()
	if p.options.JSON {
		return json.NewEncoder(p.Out).Encode(event.Result{
			Version: event.ResultVersion, Verb: "forward", OK: true, Objects: []event.Object{}, Ports: ports,
		})
	}
	spread := slices.ContainsFunc(ports, func(port event.Port) bool { return port.Namespace != ports[0].Namespace })
	names, width := make([]string, len(ports)), 0
	for i, port := range ports {
		if names[i] = port.Service; spread {
			names[i] += "." + port.Namespace
		}
		names[i] = oneLine(fmt.Sprintf("%s:%d", names[i], port.Port))
		width = max(width, len(names[i]))
	}
	var text strings.Builder
	for i, port := range ports {
		fmt.Fprintf(&text, "%-*s  %s\n", width, names[i], p.outStyle.paint(cyan, port.URL))
	}
	_, err := fmt.Fprint(p.Out, text.String())
	return err
}

// Trouble is a warning that is printed though it has been before, for a verb that runs for hours.
func (p *Printer) Trouble(err error) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	p.line(p.Err, p.errStyle.paint(yellow, "warning: ")+printable(err.Error()))
}

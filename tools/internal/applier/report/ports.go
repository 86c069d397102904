package report

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"rules_k8s_stack/tools/internal/applier/event"
)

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

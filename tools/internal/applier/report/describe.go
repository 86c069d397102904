package report

import (
	"fmt"

	"rules_k8s_stack/tools/internal/applier/event"
)

// Descriptions prints the objects that are not ready, then those that don't exist, then the rest.
// One that is ready gets a line, unless it has a description.
func (p *Printer) Descriptions(result *event.Result) {
	if p.options.JSON || p.options.Markdown {
		return
	}
	var unready, described []event.Object
	missing, healthy := [][]string{{"MISSING", "TARGET"}}, [][]string{{"READY", "TARGET"}}
	for _, object := range result.Objects {
		switch row := []string{object.Title(), object.Unit}; {
		case object.Action == event.Failed:
		case object.Ready == nil:
			missing = append(missing, row)
		case !*object.Ready:
			unready = append(unready, object)
		case object.Detail != "":
			described = append(described, object)
		default:
			healthy = append(healthy, row)
		}
	}
	for _, object := range unready {
		p.description(object, "not ready: "+object.Reason)
	}
	if len(missing) > 1 {
		p.Table(missing)
		_, _ = fmt.Fprintln(p.Out)
	}
	for _, object := range described {
		p.description(object, "ready")
	}
	if len(healthy) > 1 {
		p.Table(healthy)
		p.Note("--only=KIND/NAME describes an object in full")
	}
}

func (p *Printer) description(object event.Object, state string) {
	text := fmt.Sprintf("Kind:       %s (%s)\n", object.Kind, object.APIVersion)
	if object.Namespace != "" {
		text += "Namespace:  " + object.Namespace + "\n"
	}
	text += fmt.Sprintf("Target:     %s\nState:      %s\n%s", object.Unit, state, object.Detail)
	_, _ = fmt.Fprintln(p.Out, p.outStyle.paint(bold, "Name:       "+printable(object.Name))+"\n"+printable(text))
}

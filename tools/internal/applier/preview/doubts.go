package preview

import (
	"slices"

	"rules_k8s_stack/tools/internal/applier/decide"
	"rules_k8s_stack/tools/internal/applier/event"
	"rules_k8s_stack/tools/internal/applier/load"
	"rules_k8s_stack/tools/internal/object/manifest"
	"rules_k8s_stack/tools/internal/spec/graph"
)

// This file has why a survey may not call a stage ready, though all that it saw there is.

// findUnread passes over Secrets: they have no health, and judging that must need no right to them.
func (v *Survey) findUnread() {
	v.unread = map[*graph.Stage][]string{}
	labelled, byLabel := v.Target.Source.(*load.Labelled)
	for _, stage := range v.Stages {
		if byLabel && stage.Node == v.Root && len(labelled.Unlisted) > 0 {
			v.unread[stage.Stage] = slices.Clone(labelled.Unlisted)
		}
		for _, s := range stage.Steps {
			if _, readable := v.lives[s]; !readable && s.Manifest.Name() != "" && s.ID.GroupKind() != manifest.Secret {
				v.unread[stage.Stage] = append(v.unread[stage.Stage], s.ID.Kind+" "+s.ID.Name)
			}
		}
	}
}

func (v *Survey) tellOfUnread(result *event.Result) {
	if len(v.unread) > 0 {
		result.Unknown = append(result.Unknown, event.UnknownHealth)
	}
}

// qualify takes the summary of what was seen of a stage. The result has the withheld units, and the earlier stages.
func (v *Survey) qualify(stack event.Stack, stage *decide.Stage, result *event.Result) event.Stack {
	gathers := func(state event.State) bool {
		return len(stage.Steps) == 0 && v.follows(stage, result.Stacks, func(earlier event.Stack) bool { return earlier.State == state })
	}
	as := func(state event.State, detail string) event.Stack {
		if stack.Detail != "" {
			detail += "; " + stack.Detail
		}
		return event.NewStack(stage.Stage, state, detail)
	}
	switch {
	case stack.State != event.Ready:
		return stack
	case len(v.unread[stage.Stage]) > 0:
		return as(event.Unknown, "you may not read "+decide.ListSome(v.unread[stage.Stage], 3))
	case gathers(event.Unknown):
		return as(event.Unknown, "you may not read a part of it")
	case slices.ContainsFunc(stage.Units, func(unit *graph.Node) bool { return slices.Contains(result.Withheld, unit.Name()) }):
		return as(event.Held, "its changes wait for a hold")
	// A new unit that waits has no record, and so is in no stage.
	case gathers(event.Held), stage.Node == v.Root && len(result.Withheld) > 0:
		return as(event.Held, "some of its changes wait for a hold")
	default:
		return stack
	}
}

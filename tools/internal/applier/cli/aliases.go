package cli

import (
	"context"
	"fmt"
	"slices"

	"rules_k8s_stack/tools/internal/applier/decide"
	"rules_k8s_stack/tools/internal/applier/event"
	"rules_k8s_stack/tools/internal/applier/execute"
	"rules_k8s_stack/tools/internal/object/manifest"
	"rules_k8s_stack/tools/internal/spec/graph"
)

// borrowAgain follows a run that has succeeded, and puts aliases in the place of the Services that it
// removed. Every delete looks, so that one finishes what another was killed in.
func (in *invocation) borrowAgain(ctx context.Context) error {
	pruned := slices.ContainsFunc(in.result.Objects, func(object event.Object) bool {
		return object.Action == event.Pruned && object.Kind == manifest.Service.Kind && object.Unit != graph.AliasesID
	})
	if in.built == nil || in.isDryRun() || (!pruned && in.deploy.Verb != decide.Delete) {
		return nil
	}
	if err := in.applyAliases(ctx); err != nil {
		return fmt.Errorf("the run succeeded, but the Services that it removed could not be pointed at their borrowed copies; `apply` tries again: %w", err)
	}
	return nil
}

func (in *invocation) applyAliases(ctx context.Context) error {
	home, err := in.home(ctx)
	if err != nil {
		return err
	}
	source, err := home.Aliases(ctx)
	if source == nil {
		return err
	}
	t, err := in.loadStored(ctx, source, graph.Selection{})
	if err != nil {
		return err
	}
	options := execute.Options{
		Reporter: onlyChanges{in.printer}, Timeout: in.deploy.Timeout, LockTTL: in.deploy.LockTTL, Jobs: in.deploy.Jobs, HistoryLimit: 1,
	}
	var result event.Result
	err = execute.Run(ctx, t, options, &result)
	for _, object := range result.Objects {
		if object.Action.Changes() || object.Action == event.Failed {
			in.result.Objects = append(in.result.Objects, object)
		}
	}
	return err
}

// onlyChanges keeps a run that follows another from repeating what that has said.
type onlyChanges struct{ event.Reporter }

func (onlyChanges) Note(string, ...any)                     {}
func (onlyChanges) Begin([]*graph.Stage, bool)              {}
func (onlyChanges) End()                                    {}
func (onlyChanges) Stage(*graph.Stage, event.State, string) {}

func (r onlyChanges) Object(object event.Object) {
	if object.Action.Changes() {
		r.Reporter.Object(object)
	}
}

package cli

import (
	"context"
	"fmt"
	"strings"

	"rules_k8s_stack/tools/internal/applier/decide"
	"rules_k8s_stack/tools/internal/applier/event"
	"rules_k8s_stack/tools/internal/applier/execute"
	"rules_k8s_stack/tools/internal/applier/load"
	"rules_k8s_stack/tools/internal/object/manifest"
)

func show(ctx context.Context, in *invocation) error {
	if in.looksByID() {
		return showDeployed(ctx, in)
	}
	t, err := in.load(ctx, true)
	if err != nil {
		return err
	}
	if markers := t.Markers(); markers != nil {
		in.printer.Warn("%v", markers)
	}
	return in.print(t)
}

func resolve(ctx context.Context, in *invocation) error {
	t, err := in.load(ctx, true)
	if err == nil && t.Markers() != nil {
		return fmt.Errorf("%w\nUse `apply` to deploy it, or `show` to read it with placeholders. Or set those values in the chart's `values`; "+
			"most charts take the name of an existing Secret", t.Markers())
	}
	if err == nil && !in.isDryRun() {
		err = execute.Push(ctx, t, decide.Images(t.Graph, t.Selected, nil, nil), in.deploy, &in.result)
	}
	if err != nil {
		return err
	}
	t.WarnOfAssumptions()
	return in.print(t)
}

func (in *invocation) print(t *load.Target) error {
	if in.output == "markdown" {
		return in.printMasked(t)
	}
	in.printedData = true
	return manifest.Write(in.streams.Out, in.output, t.Objects())
}

// printMasked prints the objects for a comment, which many more people read than a terminal.
func (in *invocation) printMasked(t *load.Target) error {
	objects := t.Objects()
	for i, object := range objects {
		objects[i].Content = t.Secrets.Object(object.Content)
	}
	return in.printFenced(objects)
}

func (in *invocation) printFenced(objects []manifest.Object) error {
	var text strings.Builder
	if err := manifest.WriteYAML(&text, objects); err != nil {
		return err
	}
	return in.printer.Text("yaml", text.String())
}

func printGraph(ctx context.Context, in *invocation) error {
	t, err := in.load(ctx, true)
	if err != nil {
		return err
	}
	if in.output != "json" {
		return in.printer.Graph(t.Stages, in.output)
	}
	for _, stage := range t.Stages {
		in.result.Stacks = append(in.result.Stacks, event.NewStack(stage, "", ""))
	}
	return nil
}

// dryRunOffline lists the objects as if the cluster were empty, or had them all.
func (in *invocation) dryRunOffline(ctx context.Context, action event.Action) error {
	t, err := in.load(ctx, true)
	if err == nil {
		err = in.narrowToAffected(ctx, t)
	}
	if err != nil {
		return err
	}
	in.result.DryRun = true
	for _, unit := range t.Units() {
		for _, object := range unit.Objects {
			if t.Writes(unit, object) {
				in.result.Objects = append(in.result.Objects, event.NewObject(unit.Name(), object.APIVersion(), object.ID(), action))
			}
		}
	}
	in.printer.DryRun(&in.result)
	in.printer.Note("no cluster was asked, so every object is listed as %s; --dry-run=server tells what would happen", action)
	return nil
}

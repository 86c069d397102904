package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"rules_k8s_stack/tools/internal/applier/decide"
	"rules_k8s_stack/tools/internal/applier/execute"
	"rules_k8s_stack/tools/internal/applier/gitops"
	"rules_k8s_stack/tools/internal/applier/load"
	"rules_k8s_stack/tools/internal/object/hook"
	"rules_k8s_stack/tools/internal/object/manifest"
	"rules_k8s_stack/tools/internal/spec/graph"
)

// exportFlags are the flags that only `export` has.
type exportFlags struct {
	directory         string
	push, deleteHooks bool
}

func exportObjects(ctx context.Context, in *invocation) error {
	if in.export.directory != "" && in.argument != "" && len(in.files) > 0 {
		// A shell turns -f *.yaml into one flag and further words.
		in.files, in.argument = append(in.files, userPath(in.argument)), ""
	}
	if (in.argument == "") == (in.export.directory == "") {
		return errors.New("name one directory to write into: export DIR")
	}
	t, err := in.load(ctx, true)
	if err != nil {
		return err
	}
	objects, err := in.exportable(t)
	if err != nil {
		return err
	}
	directory := gitops.Directory{
		Path: outputPath(cmp.Or(in.argument, in.export.directory)), Owner: in.exportOwner(t), Adopt: in.deploy.Adopt,
	}
	update, err := directory.Prepare(objects)
	if err != nil {
		return err
	}
	if in.result.DryRun = in.isDryRun(); !in.result.DryRun {
		if err := in.pushForExport(ctx, t, directory, objects); err != nil {
			return err
		}
		if err := update.Commit(); err != nil {
			return err
		}
	}
	in.result.Files = update.Files
	in.printer.Files(&in.result)
	return nil
}

// exportable returns the selected objects as they go into files, or why they cannot.
func (in *invocation) exportable(t *load.Target) ([]manifest.Object, error) {
	if markers := t.Markers(); markers != nil {
		return nil, fmt.Errorf("%w\nAn export cannot contain such values. Deploy those units with `apply`, "+
			"and name the stacks or units to export with --only; or have them use a Secret that is created separately", markers)
	}
	t.WarnOfAssumptions()
	selected := func(unit *graph.Node) []manifest.Object {
		return slices.DeleteFunc(slices.Clone(unit.Objects), func(object manifest.Object) bool {
			return !t.Writes(unit, object) || (in.deploy.NoHooks && hook.Is(object))
		})
	}
	first := t.Root
	for i, unit := range slices.DeleteFunc(t.Units(), func(unit *graph.Node) bool { return len(selected(unit)) == 0 }) {
		if i == 0 {
			first = unit
		} else if unit.Cluster() != first.Cluster() {
			return nil, fmt.Errorf("a directory is for one cluster, but %s and %s name different ones; export each with --only",
				first.Name(), unit.Name())
		}
	}
	objects := gitops.ArgoCD{
		Stages: t.Stages, Objects: selected, Kinds: t.Kinds(first), DeleteHooks: in.export.deleteHooks, Warn: in.printer.Warn,
	}.Annotate()
	if len(objects) == 0 && !in.deploy.AllowEmpty {
		return nil, t.Root.Errorf("there are no objects to export, which may be a mistake; --allow-empty empties the directory")
	}
	for _, object := range objects {
		if object.GroupKind() == manifest.Secret &&
			len(manifest.Map(object.Content, "data"))+len(manifest.Map(object.Content, "stringData")) > 0 {
			in.printer.Warn("%s is exported with its values, for anyone who can read the directory", object.ID())
		}
	}
	return objects, nil
}

// exportOwner includes the selection. A part that replaced the whole would have the
// rest pruned from the cluster.
func (in *invocation) exportOwner(t *load.Target) string {
	words := []string{t.Root.ID}
	if len(in.files) > 0 {
		words = []string{in.id} // Without --id, the root is named after a path of this machine.
	}
	if in.selection.Shallow {
		words = append(words, "--shallow")
	}
	for _, pattern := range slices.Sorted(slices.Values(in.selection.Only)) {
		words = append(words, "--only="+pattern)
	}
	if in.selection.Selector != "" {
		words = append(words, "--selector="+in.selection.Selector)
	}
	return strings.TrimSpace(strings.Join(words, " "))
}

func (in *invocation) pushForExport(ctx context.Context, t *load.Target, directory gitops.Directory, objects []manifest.Object) error {
	if in.export.push {
		before, _ := directory.Read() // Files that cannot be read are replaced, and their images count as new.
		return execute.Push(ctx, t, decide.Images(t.Graph, t.Selected, before, objects), in.deploy, &in.result)
	}
	if slices.ContainsFunc(t.Units(), func(unit *graph.Node) bool { return t.Mode(unit) == graph.Write && len(unit.Rendered.Images) > 0 }) {
		in.printer.Note("the files name images that this run has not pushed; add --push to push them")
	}
	return nil
}

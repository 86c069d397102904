package load

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"

	"rules_k8s_stack/tools/internal/spec/graph"
)

// Resolving holds what a run asks of rules_k8s's resolvers.
type Resolving struct {
	// Push is set if the verb pushes images, which a custom resolver does as it renders.
	Push bool
	// NoPush keeps every unit from pushing.
	NoPush bool
	// Args go to custom resolvers.
	Args   []string
	Stderr io.Writer
}

// Render implements Source.
func (b *Built) Render(ctx context.Context, units []*graph.Node, again bool) error {
	runsProgram := func(unit *graph.Node) bool { return unit.Declared.Compat.RunsProgram }
	if err := b.renderRecipes(ctx, slices.DeleteFunc(slices.Clone(units), runsProgram), again); err != nil {
		return err
	}
	runner := b.Runner(nil, b.Resolving.Stderr)
	// One at a time, as rules_k8s ran them.
	for _, unit := range units {
		if runsProgram(unit) {
			selected := unit.Request.Strict
			rendered, err := runner.Resolve(ctx, unit, selected && b.Resolving.Push && !b.Resolving.NoPush, b.Resolving.Args)
			if err != nil {
				return unit.Errorf("%w", err)
			}
			unit.Rendered = rendered
		}
		if b.Resolving.NoPush {
			unit.Rendered.Images = nil
		}
		if b.Bundled != nil {
			if err := b.Bundled.findImages(unit, b.Locate); err != nil {
				return err
			}
		}
	}
	return nil
}

// checkAccess refuses kubectl's connection flags where they could send objects to
// the wrong server, or credentials to more than one.
func (t *Target) checkAccess() error {
	access := t.options.Access
	if access.Server == "" && access.Token == "" {
		return nil
	}
	var first *graph.Node
	for _, node := range t.Nodes {
		switch {
		case t.Mode(node) == graph.Ignore:
		case access.Server != "" && node.Environment != nil && node.Environment.Protected:
			return fmt.Errorf("the environment %s is protected, so --server cannot override it; change the k8s_environment instead",
				node.Environment.Label)
		case first == nil:
			first = node
		case node.Cluster() != first.Cluster():
			return errors.New("--server and --token are for one cluster, but " + first.Name() + " and " + node.Name() +
				" name different ones; put them in the kubeconfig, or choose one with --only")
		}
	}
	return nil
}

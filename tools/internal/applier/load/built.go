package load

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"slices"
	"strings"

	"rules_k8s_stack/tools/internal/applier/compat"
	"rules_k8s_stack/tools/internal/base/parallel"
	"rules_k8s_stack/tools/internal/object/manifest"
	"rules_k8s_stack/tools/internal/spec/graph"
	"rules_k8s_stack/tools/internal/spec/plan"
)

// Built is a Bazel target: a plan in runfiles, or in an unpacked bundle.
type Built struct {
	*plan.Runfiles
	Launch    *plan.Launch
	Resolving Resolving
	// Bundled is nil for a target in runfiles.
	Bundled *Bundled
}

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

// FindBuilt returns the target that an executable stands for, or nil if it is the
// plain applier.
func FindBuilt(executable string) (*Built, error) {
	launch, err := plan.Read[plan.Launch](plan.LaunchFile(executable))
	if errors.Is(err, os.ErrNotExist) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	files, err := plan.RunfilesBeside(executable, launch.Workspace)
	return &Built{Runfiles: files, Launch: launch}, err
}

// PlanFile returns the path of what the target's rule has written for this program.
func (b *Built) PlanFile() string { return b.Locate(b.Launch.Plan) }

// Runner returns what starts the programs in the target's runfiles.
func (b *Built) Runner(stdin io.Reader, stderr io.Writer) compat.Runner {
	return compat.Runner{Files: b.Runfiles, Workspace: b.Launch.Workspace, Stdin: stdin, Stderr: stderr}
}

// Graph implements Source.
func (b *Built) Graph(_ context.Context, options Options, building graph.Options) (*graph.Graph, error) {
	p, err := plan.Read[plan.Plan](b.PlanFile())
	if err != nil {
		return nil, err
	}
	if b.Bundled != nil {
		return b.Bundled.graph(p, options, building)
	}
	return graph.Build(p, building)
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

// renderRecipes reads the build's renders, and renders again those that won't do.
func (b *Built) renderRecipes(ctx context.Context, units []*graph.Node, again bool) error {
	if again {
		return b.renderAgain(ctx, units)
	}
	problems := make([]error, len(units))
	parallel.Each(len(units), func(i int) { problems[i] = units[i].ReadBuilt(b.Locate) })
	if err := cmp.Or(problems...); err != nil {
		return err
	}
	var stale []*graph.Node
	for _, unit := range units {
		if unit.Declared.Compat.RenderAgain || (unit.Rendered.GuessedNamespace && unit.Destination.Namespace != "") {
			stale = append(stale, unit)
		}
	}
	return b.renderAgain(ctx, stale)
}

// renderAgain runs the resolver, once for all units, so that the applier links no renderer.
func (b *Built) renderAgain(ctx context.Context, units []*graph.Node) error {
	if len(units) == 0 {
		return nil
	}
	batch := plan.Batch{Versioned: plan.Versioned{Version: plan.Version}, Workspace: b.Launch.Workspace}
	for _, unit := range units {
		unit.Request.Running = true
		batch.Requests = append(batch.Requests, unit.Request)
	}
	input, err := json.Marshal(batch)
	if err != nil {
		return err
	}
	program, err := b.Resolver()
	if err != nil {
		return err
	}
	resolver := exec.CommandContext(ctx, program, "batch")
	resolver.Stdin, resolver.Env = bytes.NewReader(input), b.Environ()
	output, err := resolver.Output()
	if exit, ok := errors.AsType[*exec.ExitError](err); ok && len(exit.Stderr) > 0 {
		return errors.New(strings.TrimPrefix(strings.TrimSpace(string(exit.Stderr)), "error: "))
	}
	if err != nil {
		return fmt.Errorf("running the resolver: %w", err)
	}
	var renders []*plan.Rendered
	if err := manifest.DecodeJSON(output, &renders); err != nil {
		return fmt.Errorf("reading the resolver's answer: %w", err)
	}
	if len(renders) != len(units) {
		return fmt.Errorf("the resolver answered with %d units, not %d", len(renders), len(units))
	}
	for i, unit := range units {
		unit.Rendered = renders[i]
	}
	return nil
}

package cli

import (
	"context"
	"errors"
	"fmt"

	"rules_k8s_stack/tools/internal/applier/event"
	"rules_k8s_stack/tools/internal/applier/load"
	"rules_k8s_stack/tools/internal/applier/preview"
	"rules_k8s_stack/tools/internal/spec/bundle"
	"rules_k8s_stack/tools/internal/spec/graph"
	"rules_k8s_stack/tools/internal/spec/plan"
)

// loadBase loads all of the bundle that --base names, offline, with the run's environment and overrides.
func (in *invocation) loadBase(ctx context.Context) (*load.Target, error) {
	unpacked, _, err := in.openBundle(ctx, in.bundle.base)
	if err != nil {
		return nil, err
	}
	base, err := in.loadUnpacked(ctx, unpacked)
	if err != nil {
		return nil, fmt.Errorf("the bundle %s: %w", in.bundle.base, err)
	}
	return base, nil
}

func (in *invocation) loadUnpacked(ctx context.Context, unpacked *bundle.Unpacked) (*load.Target, error) {
	environment, err := in.baseEnvironment(unpacked)
	if err != nil {
		return nil, err
	}
	source, err := load.FromBundle(unpacked, load.Bundled{Environment: environment, Resolver: in.findResolver})
	if err != nil {
		return nil, err
	}
	return load.Load(ctx, source, load.Options{
		Overrides: in.overrides, Selection: graph.Selection{IncludeBorrowed: in.selection.IncludeBorrowed}, Offline: true,
		Reporter: unwarned{in.printer},
	})
}

// baseEnvironment is that of --base-env or --env; else the base's only one; else the one named like the target's.
func (in *invocation) baseEnvironment(base *bundle.Unpacked) (bundle.Environment, error) {
	if in.bundle.baseEnvironment != "" {
		return base.Find(in.bundle.baseEnvironment)
	}
	if in.bundle.environment != "" || len(base.Environments) == 1 || in.built == nil {
		return base.Find(in.bundle.environment)
	}
	p, err := plan.Read[plan.Plan](in.built.PlanFile())
	if err != nil {
		return bundle.Environment{}, err
	}
	if p.RootEnvironment() == "" {
		return bundle.Environment{}, fmt.Errorf("it contains several environments, and %s has no environment; build it with one of them",
			plan.ShortLabel(p.Root))
	}
	return base.Find(bundle.Environment{Label: p.RootEnvironment()}.Name())
}

// unwarned drops warnings, which for a base repeat the target's or are about the past.
type unwarned struct{ event.Reporter }

func (unwarned) Warn(string, ...any) {}

// compareWithBase fills in the result as a diff against a cluster does.
func (in *invocation) compareWithBase(ctx context.Context, diffs bool) error {
	if in.savePlan != "" {
		return errors.New("--save-plan needs a diff against the cluster, and --base compares with a bundle; drop one of the two")
	}
	base, err := in.loadBase(ctx)
	if err != nil {
		return err
	}
	t, err := in.load(ctx, true)
	if err != nil {
		return err
	}
	in.result.Title = t.Root.Name()
	return preview.Comparison{Target: t, Base: base, Policy: in.deploy.Policy, Diffs: diffs}.Apply(&in.result)
}

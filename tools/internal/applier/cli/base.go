package cli

import (
	"cmp"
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

// compareEnvironments fills in how the run's environment differs from that of --base-env.
func (in *invocation) compareEnvironments(ctx context.Context, diffs bool) error {
	switch in.bundle.base = cmp.Or(in.bundle.base, in.bundleLocation()); {
	case in.bundle.base == "":
		return errors.New("--base-env names an environment of a bundle; run a k8s_bundle whose `environments` has both, " +
			"or add --base=BUNDLE")
	case in.savePlan != "" || in.affected.only:
		return errors.New("--base-env compares two environments, so it cannot be combined with --save-plan or --affected")
	}
	// What a personal environment leaves to others is part of it all the same.
	in.selection.IncludeBorrowed = true
	base, err := in.loadBase(ctx)
	if err != nil {
		return err
	}
	t, err := in.load(ctx, true)
	if err != nil {
		return err
	}
	name, baseName := environmentName(t), environmentName(base)
	if name == baseName {
		baseName = "the base's " + name
	}
	in.result.Title, in.result.Environment, in.result.BaseEnvironment = t.Root.Name(), name, baseName
	return preview.Environments{Target: t, Base: base, Narrowed: in.isNarrowed(), Diffs: diffs}.Apply(&in.result)
}

func environmentName(t *load.Target) string {
	return cmp.Or(cmp.Or(t.Root.Environment, &plan.Environment{}).Name, t.Root.Name())
}

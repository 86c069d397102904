package cli

import (
	"cmp"
	"context"
	"errors"

	"rules_k8s_stack/tools/internal/applier/load"
	"rules_k8s_stack/tools/internal/applier/preview"
	"rules_k8s_stack/tools/internal/spec/plan"
)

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

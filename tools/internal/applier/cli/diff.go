package cli

import (
	"context"

	"rules_k8s_stack/tools/internal/applier/decide"
	"rules_k8s_stack/tools/internal/applier/preview"
)

func diff(ctx context.Context, in *invocation) error {
	in.deploy.LiveValues = true
	err := in.foretell(ctx, in.output != "json")
	in.printer.Diffs(&in.result)
	in.printer.Experiments(&in.result, false)
	in.differs = in.result.Differs()
	return err
}

// foretell fills in what an apply would do, for a verb that is no apply.
func (in *invocation) foretell(ctx context.Context, diffs bool) error {
	if in.bundle.baseEnvironment != "" {
		return in.compareEnvironments(ctx, diffs)
	}
	if in.bundle.base != "" && !in.affected.only {
		return in.compareWithBase(ctx, diffs)
	}
	t, err := in.connect(ctx)
	if err != nil {
		return err
	}
	options := in.deploy
	options.CreateNamespace = true // That apply may be given the flag.
	options.OnFreeze = max(options.OnFreeze, decide.WarnOfFreeze)
	p, err := in.preview(ctx, t, options)
	if err != nil {
		return err
	}
	for _, namespace := range p.Namespaces {
		if namespace.Undeclared() && !in.deploy.CreateNamespace {
			in.printer.Warn("an apply would be refused: %v", namespace.Refusal())
		}
	}
	if p.Diffs = diffs; in.savePlan == "" {
		return p.Changes(ctx, &in.result)
	}
	planned, err := preview.TakePlan(ctx, p.Decision)
	if err == nil {
		err = p.Changes(ctx, &in.result)
	}
	if err == nil {
		err = planned.Save(outputPath(string(in.savePlan)))
	}
	if err == nil {
		in.printer.Note("saved the plan as %s", in.savePlan)
	}
	return err
}

package cli

import (
	"context"
	"errors"

	"rules_k8s_stack/tools/internal/applier/decide"
	"rules_k8s_stack/tools/internal/applier/event"
	"rules_k8s_stack/tools/internal/applier/execute"
	"rules_k8s_stack/tools/internal/applier/load"
	"rules_k8s_stack/tools/internal/applier/observe"
	"rules_k8s_stack/tools/internal/applier/preview"
	"rules_k8s_stack/tools/internal/object/manifest"
)

// change returns a verb that carries out a change set, or with --dry-run tells of it.
func change(verb decide.Verb) func(context.Context, *invocation) error {
	return func(ctx context.Context, in *invocation) error {
		in.deploy.Verb = verb
		if err := in.followPlan(); err != nil {
			return err
		}
		switch {
		case in.isDryRun() && verb == decide.Test:
			return errors.New("test has no dry run; `show` prints the hooks")
		case in.dryRun == "client" && verb == decide.Delete:
			return in.dryRunOffline(ctx, event.Deleted)
		case in.dryRun == "client":
			return in.dryRunOffline(ctx, event.Created)
		}
		t, err := in.connect(ctx)
		if err != nil {
			return err
		}
		if !in.isDryRun() {
			return in.carryOut(ctx, t)
		}
		p, err := in.preview(ctx, t, in.deploy)
		if err == nil {
			err = p.Changes(ctx, &in.result)
		}
		if err == nil && in.deploy.ReturnsApplied {
			in.result.Applied, err = p.Applied(ctx, func(s *decide.Step) *manifest.Object { return s.Would.After })
		}
		in.printer.DryRun(&in.result)
		in.printer.Experiments(&in.result, false)
		if err != nil {
			return err
		}
		return p.Incomplete()
	}
}

// followPlan makes --plan one of the run's checks.
func (in *invocation) followPlan() error {
	if in.plan == "" {
		return nil
	}
	if in.dryRun == "client" {
		return errors.New("--plan is checked against the cluster; use --dry-run=server")
	}
	planned, err := preview.ReadPlan(userPath(string(in.plan)))
	if err == nil {
		in.deploy.Check = planned.Check
	}
	return err
}

// carryOut changes the clusters.
func (in *invocation) carryOut(ctx context.Context, t *load.Target) error {
	if err := in.undoFailure(ctx, execute.Run(ctx, t, in.deploy, &in.result)); err != nil || !t.Root.Borrows() {
		return err
	}
	return in.borrowAgain(ctx)
}

// preview decides as a run with some options would.
func (in *invocation) preview(ctx context.Context, t *load.Target, options execute.Options) (preview.Preview, error) {
	d, err := observe.Decide(ctx, t, options.Options)
	if err == nil && options.Check != nil {
		err = options.Check(ctx, d)
	}
	return preview.Preview{Decision: d, Reporter: in.printer}, err
}

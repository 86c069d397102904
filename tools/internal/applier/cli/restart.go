package cli

import (
	"context"
	"errors"
	"strings"

	"rules_k8s_stack/tools/internal/applier/decide"
	"rules_k8s_stack/tools/internal/applier/execute"
	"rules_k8s_stack/tools/internal/applier/load"
	"rules_k8s_stack/tools/internal/spec/plan"
)

func restart(ctx context.Context, in *invocation) error {
	if in.dryRun == "client" {
		return errors.New("restart needs the cluster, so it has no --dry-run=client; use --dry-run=server")
	}
	t, err := in.connect(ctx)
	if err != nil {
		return err
	}
	if _, err := t.Deployed(ctx); err != nil { // It checks --only against the records.
		return err
	}
	if err := assumeProtection(ctx, t); err != nil {
		return err
	}
	if in.deploy.Verb = decide.Restart; !in.isDryRun() {
		return execute.Run(ctx, t, in.deploy, &in.result)
	}
	p, err := in.preview(ctx, t, in.deploy)
	if err == nil {
		err = p.Changes(ctx, &in.result)
	}
	in.printer.DryRun(&in.result)
	return err
}

// assumeProtection gives a target that is known only from its records the environment that protects them,
// so that the run asks for confirmation. It deploys nothing, so it cannot bring another environment's manifests there.
func assumeProtection(ctx context.Context, t *load.Target) error {
	if !t.IsRecorded() || t.Root.Environment != nil {
		return nil
	}
	records, err := t.Store(ctx, t.Client(t.Root), t.Root.Destination.Namespace)
	if err != nil || !records.Protection.IsProtected() {
		return err
	}
	module, name, _ := strings.Cut(records.Protection.Environments[0], "//")
	for _, node := range t.Nodes {
		node.Environment = &plan.Environment{Label: "//" + name, Module: module, Protected: true}
	}
	return nil
}

package cli

import (
	"cmp"
	"context"
	"errors"
	"os"
	"os/exec"

	"rules_k8s_stack/tools/internal/spec/plan"
)

func (in *invocation) finishCanary() error {
	options := &in.deploy.Experiments
	if in.deploy.Canary.Skip && in.deploy.Canary.Abort {
		return errors.New("give --skip-canary or --abort-canary, not both")
	}
	options.Prometheus.CAFile, options.Prometheus.TokenFile = userPath(options.Prometheus.CAFile), userPath(options.Prometheus.TokenFile)
	if in.canaryAction != "" {
		options.Actions = []plan.Action{
			{Events: []string{"start", "loop", "finish", "export"}, Program: &plan.File{Path: userPath(in.canaryAction)}},
		}
	}
	in.deploy.Canary.Workspace = cmp.Or(os.Getenv("BUILD_WORKSPACE_DIRECTORY"), ".")
	options.Command = func(ctx context.Context, program plan.File) *exec.Cmd {
		if program.Short == "" {
			return exec.CommandContext(ctx, program.Path)
		}
		return in.built.Runner(nil, nil).Command(ctx, program)
	}
	return nil
}

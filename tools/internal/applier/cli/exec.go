package cli

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"rules_k8s_stack/tools/internal/applier/execute"
	"rules_k8s_stack/tools/internal/applier/remote"
)

// exitInterrupted is what a shell reports of a command that Ctrl-C ended.
const exitInterrupted = 130

func execInPod(ctx context.Context, in *invocation) error {
	switch {
	case in.beforeDash != 1 || len(in.arguments) < 2:
		return errors.New("exec takes a workload's name, then `--`, then the command, as in `exec api -- sh`; " +
			"with Bazel that is the second `--`: bazel run //shop -- exec api -- sh")
	case in.isDryRun():
		return errors.New("exec has no dry run; drop --dry-run to run the command")
	case in.output != "text":
		return errors.New("exec passes on what the command prints; drop --output")
	}
	t, err := in.connect(ctx)
	if err != nil {
		return err
	}
	place, err := remote.Choose(ctx, t, in.arguments[0], in.container)
	if err != nil {
		return err
	}
	if err := in.confirmExec(ctx, place); err != nil {
		return err
	}
	if !place.IsReady() {
		in.printer.Warn("pod %s is not ready", place.Name)
	}
	in.printedData = true
	in.exitCode, err = place.Run(ctx, in.arguments[1:],
		remote.Streams{In: in.streams.In, Out: in.streams.Out, Err: in.streams.Err, Screen: in.stdout})
	if ctx.Err() != nil {
		in.exitCode = exitInterrupted
		return nil //nolint:nilerr // The exit code tells of the interrupt.
	}
	if err != nil && strings.Contains(err.Error(), "executable file not found") { // The runtimes have no code for that.
		return fmt.Errorf("the image of pod %s has no program %q; `kubectl debug` can add a container that has", place.Name, in.arguments[1])
	}
	return t.Secrets.Error(err)
}

func (in *invocation) confirmExec(ctx context.Context, place remote.Place) error {
	environment, err := place.Protector(ctx)
	if err != nil || environment == "" || in.deploy.Yes {
		return err
	}
	what := fmt.Sprintf("a command in pod %s of %s may change the protected environment %s", place.Name, place.Client, environment)
	return execute.Confirm(in.printer, what, place.Namespace)
}

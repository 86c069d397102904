package cli

import (
	"context"
	"errors"
	"fmt"
	"sync"

	"rules_k8s_stack/tools/internal/applier/dev"
	"rules_k8s_stack/tools/internal/applier/forward"
	"rules_k8s_stack/tools/internal/spec/plan"
)

// develop runs until it is interrupted, which is no failure.
func develop(ctx context.Context, in *invocation) error {
	switch {
	case in.built == nil || in.built.Bundled != nil || in.id != "":
		return errors.New("dev builds at each save, so it needs a Bazel target: bazel run //path/to:stack -- dev")
	case in.isDryRun() || in.output != "text":
		return errors.New("dev has no --dry-run and no -o; `diff` shows what it would apply")
	}
	wishes, err := forward.Parse(in.arguments)
	if err != nil {
		return err
	}
	if !in.given.Changed("settle") {
		in.deploy.Settle = 0 // The logs tell of a later crash.
	}
	in.deploy.Dev = true
	s := newSession(ctx, in, wishes)
	defer s.close()
	loop := dev.Loop{Deploy: s.deploy, Failed: s.buildFailed}
	if dev.UnderIbazel() {
		err = loop.Run(ctx, dev.Build{Executable: in.program}, dev.Notifications(ctx, in.streams.In, in.program))
	} else {
		err = in.watch(ctx, loop)
	}
	if ctx.Err() != nil {
		in.printer.Note("stopped; what is deployed stays until `delete`")
		return nil
	}
	return err
}

// watch runs the loop with builds of its own.
func (in *invocation) watch(ctx context.Context, loop dev.Loop) error {
	p, err := plan.Read[plan.Plan](in.built.PlanFile())
	if err != nil {
		return err
	}
	bazel, err := dev.BazelOf(in.program, in.built.Launch, p.FlagEnvironment, in.bazelFlags)
	if err != nil {
		return err
	}
	// Building again at once shows whether the flags are right, before anything is deployed.
	first := bazel.Build(ctx)
	if err := first.LostFlags(); err != nil {
		return err
	}
	if first.Err != nil {
		in.printer.BuildOutput(first.Output)
		return fmt.Errorf("building the target again: %w; if it needs flags that you gave Bazel, repeat each as --bazel-flag=FLAG", first.Err)
	}

	ctx, stop := context.WithCancel(ctx)
	builds := make(chan dev.Build)
	var watching sync.WaitGroup
	var failure error
	watching.Go(func() {
		defer close(builds)
		failure = bazel.Watch(ctx, dev.Keys(in.streams.In), builds, dev.Progress{
			Watching: func() { in.printer.Note("watching for saves; Enter builds now, and Ctrl-C stops") },
			Building: func() { in.printer.Aside("building") },
		})
	})
	err = loop.Run(ctx, first, builds)
	stop()
	if watching.Wait(); err != nil {
		return err
	}
	return failure
}

package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"slices"
	"strings"
	"syscall"

	"github.com/spf13/pflag"

	"rules_k8s_stack/tools/internal/applier/load"
	"rules_k8s_stack/tools/internal/applier/report"
	"rules_k8s_stack/tools/internal/applier/testrules"
	"rules_k8s_stack/tools/internal/spec/plan"
)

// fixtureFlags are the flags of `apply` that leave a fixture where it is, and whole.
var fixtureFlags = []string{
	"grace", "image-chroot", "jobs", "max-parallel", "no-hooks", "plain-http", "registry-ca", "set", "settle", "timeout", "wait",
}

const stopped = "the test timed out or was interrupted"

// runTestRule runs a k8s_test, a k8s_golden_test or a helper of theirs, if this is one.
func (in *invocation) runTestRule(ctx context.Context, args []string) (handled bool, err error) {
	var name string
	if slices.Equal(args, []string{testrules.JanitorCommand}) {
		name = testrules.JanitorCommand
	} else if in.built != nil {
		name = in.built.Launch.Verb
	}
	run := map[string]func(context.Context, []string) error{
		"fixture": in.runFixture, testrules.JanitorCommand: in.runJanitor, "golden": in.compareGolden, "update-golden": in.updateGolden,
	}[name]
	if run == nil {
		return false, nil
	}
	in.verb, in.printer = &verb{name: name}, report.New(ctx, in.streams, report.Options{})
	return true, run(ctx, args)
}

// parseApplyArgs also gives every other flag its default.
func (in *invocation) parseApplyArgs(args []string) error {
	set := pflag.NewFlagSet("", pflag.ContinueOnError)
	set.SetOutput(io.Discard)
	parsed := newFlags(set, in.verb)
	err := set.Parse(args)
	set.Visit(func(flag *pflag.Flag) {
		if !slices.Contains(fixtureFlags, flag.Name) {
			err = fmt.Errorf("--%s is not allowed in a k8s_test", flag.Name)
		}
	})
	if err == nil {
		err = parsed.finish(set, in.verb, set.Args())
	}
	if err != nil {
		return fmt.Errorf("apply_args: %w; it takes --%s", err, strings.Join(fixtureFlags, ", --"))
	}
	in.flags = *parsed
	in.deploy.Reporter = in.printer
	return nil
}

func (in *invocation) runFixture(ctx context.Context, args []string) error {
	// At a timeout, both Bazel and its wrapper script send this. The second must not end the clean-up.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGTERM)

	spec, err := plan.Read[plan.Fixture](in.built.PlanFile())
	if err != nil {
		return err
	}
	if err := in.parseApplyArgs(spec.ApplyArgs); err != nil {
		return fmt.Errorf("%s: %w", spec.Label, err)
	}
	in.built.Resolving = load.Resolving{Push: true, Stderr: in.streams.Err}
	test := testrules.Test{
		Fixture: spec, Built: in.built, Deploy: in.deploy,
		Load: load.Options{Overrides: in.overrides, Jobs: in.deploy.Jobs, Reporter: in.printer},
		Args: args, Stdin: in.streams.In, Stdout: in.stdout, Stderr: in.streams.Err,
	}
	if err = test.Run(ctx, &in.result); err != nil && ctx.Err() != nil {
		return stoppedTest{err, context.Cause(ctx)}
	}
	return err
}

// stoppedTest rewords an interrupt, whose advice to run again is meant for a deploy.
type stoppedTest struct{ err, interrupt error }

func (s stoppedTest) Error() string {
	if !errors.Is(s.err, s.interrupt) {
		return stopped + "\n" + s.err.Error()
	}
	return strings.ReplaceAll(s.err.Error(), s.interrupt.Error(), stopped)
}

func (s stoppedTest) Unwrap() error { return s.interrupt }

func (in *invocation) runJanitor(ctx context.Context, _ []string) error {
	if err := in.parseApplyArgs(nil); err != nil {
		return err
	}
	return testrules.Janitor(ctx, in.streams.In, in.deploy)
}

func (in *invocation) compareGolden(context.Context, []string) error {
	test, err := plan.Read[plan.Golden](in.built.PlanFile())
	if err != nil {
		return err
	}
	difference, err := testrules.CompareGolden(test, in.built.Locate)
	if difference != "" {
		in.printer.Note("%s", difference)
	}
	return err
}

func (in *invocation) updateGolden(context.Context, []string) error {
	test, err := plan.Read[plan.Golden](in.built.PlanFile())
	if err != nil {
		return err
	}
	workspace := os.Getenv("BUILD_WORKSPACE_DIRECTORY")
	if workspace == "" {
		return fmt.Errorf("start this with `bazel run %s.update`", test.Label)
	}
	changed, err := testrules.UpdateGolden(test, in.built.Locate, workspace)
	switch {
	case err != nil:
		return fmt.Errorf("%s was left as it is: %w", test.Path, err)
	case changed:
		in.printer.Note("wrote %s", test.Path)
	default:
		in.printer.Note("%s is up to date", test.Path)
	}
	return nil
}

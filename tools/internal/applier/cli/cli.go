// Package cli is the applier's command line.
package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"github.com/go-logr/logr"
	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	"k8s.io/klog/v2"

	"rules_k8s_stack/tools/internal/applier/dev"
	"rules_k8s_stack/tools/internal/applier/event"
	"rules_k8s_stack/tools/internal/applier/load"
	"rules_k8s_stack/tools/internal/applier/report"
	"rules_k8s_stack/tools/internal/base/files"
	"rules_k8s_stack/tools/internal/base/usage"
)

// Exit codes.
const (
	exitDone      = 0
	exitDifferent = 1
	exitFailed    = 2
)

// invocation is one run of the program.
type invocation struct {
	flags
	// program is the path by which it was started.
	program string
	streams report.Streams
	// stdout is behind streams.Out. Other programs get it, and answer for their own writes.
	stdout io.Writer
	// built is nil for the plain applier, until it has opened a bundle.
	built *load.Built
	// packed is set in its place if the program is a k8s_bundle.
	packed *load.Built
	// temporary lists the directories to remove at the end.
	temporary []string

	verb    *verb
	printer *report.Printer
	result  event.Result
	// printedData is set once stdout contains something other than the result document.
	printedData bool
	// differs is set if the verb, or a member of a sequence, found a difference.
	differs bool
	// exitCode is that of the command that exec ran.
	exitCode int
}

// Run executes a command line, whose first word is the program, and returns the exit code.
func Run(ctx context.Context, args []string, streams report.Streams) int {
	klog.SetLogger(logr.Discard()) // What client-go would log comes back as errors too.
	output := &files.Output{To: streams.Out}
	in := &invocation{streams: report.Streams{In: streams.In, Out: output, Err: streams.Err}, stdout: streams.Out}
	defer in.removeTemporary()
	err := in.execute(ctx, args)
	if errors.Is(err, syscall.EPIPE) && errors.Is(err, output.Err()) {
		return exitFailed // The verb only prints, and a reader such as head has seen enough.
	}
	code := in.conclude(ctx, args, err)
	unwritten := output.Err()
	if unwritten == nil {
		return code
	}
	if !errors.Is(err, unwritten) {
		_, _ = fmt.Fprintln(streams.Err, "error:", unwritten)
	}
	return exitFailed
}

// conclude prints the result, and returns its exit code.
func (in *invocation) conclude(ctx context.Context, args []string, err error) int {
	if in.verb == nil && err == nil {
		return exitDone // It printed help.
	}
	if in.printer == nil {
		in.printer = report.New(ctx, in.streams, report.Options{JSON: asksFor("json", args), Markdown: asksFor("markdown", args)})
	}
	if err != nil && ctx.Err() != nil && !errors.Is(err, context.Cause(ctx)) {
		err = context.Cause(ctx)
	}
	if !in.printedData || err != nil {
		in.printer.Finish(&in.result, err, in.verb != nil && in.verb.summarizes)
	}
	switch {
	case errors.Is(err, event.ErrRejected) && in.result.Failure() == nil && (in.result.Rollback == nil || in.result.Rollback.OK):
		return exitDifferent
	case errors.Is(err, event.ErrIncomplete):
		return exitDifferent
	case err != nil:
		return exitFailed
	case in.differs:
		return exitDifferent
	default:
		return in.exitCode
	}
}

// asksFor serves for a command line that could not be parsed.
func asksFor(format string, args []string) bool {
	line := " " + strings.Join(args, " ") + " "
	return slices.ContainsFunc([]string{" -o ", " -o=", " -o", " --output ", " --output="}, func(spelling string) bool {
		return strings.Contains(line, spelling+format+" ")
	})
}

func (in *invocation) execute(ctx context.Context, args []string) (err error) {
	if served, err := dev.Serve(ctx, args, in.stdout, in.streams.Err); served {
		return err
	}
	in.program = args[0]
	if found, err := exec.LookPath(in.program); err == nil {
		in.program = found
	}
	if err := anchorKubeconfigs(); err != nil {
		return err
	}
	if in.built, err = load.FindBuilt(in.program); err != nil {
		return err
	}
	in.takeBundleTarget()
	if handled, err := in.runTestRule(ctx, args[1:]); handled {
		return err
	}
	if handled, err := in.runCompat(ctx, args); handled {
		return err
	}
	root := in.commands(ctx, func(v *verb) bool { return in.mayMean(v, args[1:]) })
	root.SetArgs(in.forwardUnknown(root, in.withVerb(root, args[1:])))
	root.SetOut(in.streams.Out)
	root.SetErr(in.streams.Err)
	root.SetFlagErrorFunc(func(command *cobra.Command, err error) error {
		in.result.Verb = command.Name()
		return in.explainFlag(command, err)
	})
	return root.Execute()
}

// commands returns the tree of commands, in which only the wanted verbs have flags and can be run.
func (in *invocation) commands(ctx context.Context, wanted func(*verb) bool) *cobra.Command {
	root := &cobra.Command{
		Use:               filepath.Base(in.program),
		SilenceErrors:     true,
		SilenceUsage:      true,
		CompletionOptions: cobra.CompletionOptions{DisableDefaultCmd: true},
	}
	in.describeProgram(root)
	for i := range verbs {
		root.AddCommand(in.command(ctx, &verbs[i], wanted(&verbs[i])))
	}
	root.AddCommand(chartsCommand(ctx), in.updateImagesCommand(ctx), in.pushCommand(ctx))
	return root
}

// explainFlag says what to try after a flag that could not be parsed.
func (in *invocation) explainFlag(command *cobra.Command, err error) error {
	if unknown, is := errors.AsType[*pflag.NotExistError](err); is && in.built != nil && unknown.GetSpecifiedName() == "env" {
		return errors.New("--env goes after `--` only for a bundle; Bazel chooses this target's environment, so put " +
			"--@rules_k8s_stack//k8s:environment=LABEL, or your alias of it, before the `--`")
	}
	if invalid, is := errors.AsType[*pflag.InvalidValueError](err); is && invalid.GetValue() == "" {
		return emptyFlag(invalid.GetFlag().Name)
	}
	return fmt.Errorf("%w; `%s --help-all` lists the flags", err, command.Name())
}

// withVerb supplies the verb of a target such as x.apply, and `resolve` for a target
// that is run with none.
func (in *invocation) withVerb(root *cobra.Command, args []string) []string {
	switch {
	case in.built == nil:
		return args
	case in.built.Launch.Verb != "":
		return append([]string{in.built.Launch.Verb}, args...)
	case len(args) == 0:
		return []string{"resolve"}
	case !strings.HasPrefix(args[0], "-") || slices.Contains([]string{"-h", "--help", "--" + usage.AllFlag}, args[0]):
		return args
	}
	if command, _, err := root.Find(args); err == nil && command != root {
		return args
	}
	return append([]string{"resolve"}, args...)
}

// mayMean reports whether a command line may be about a verb. Defining the flags of all would slow every start.
func (in *invocation) mayMean(v *verb, args []string) bool {
	if in.built != nil {
		args = append([]string{in.built.Launch.Verb, "resolve"}, args...)
	}
	return slices.ContainsFunc(args, v.isCalled)
}

func (in *invocation) command(ctx context.Context, v *verb, withFlags bool) *cobra.Command {
	command := &cobra.Command{
		Use: strings.TrimSpace(v.name + " " + v.argument), Aliases: v.aliases,
		GroupID: v.heading, Short: v.summary, Long: strings.TrimSpace(v.summary + ". " + v.details),
		Example: "  " + strings.Join(v.examples, "\n  "), Args: cobra.ArbitraryArgs,
	}
	if !withFlags {
		command.Run = func(*cobra.Command, []string) {} // Help lists only the commands that can be run.
		return command
	}
	own := newFlags(command.Flags(), v, in.flagsItLacks()...)
	usage.Common(command, strings.Fields(v.common)...)
	command.RunE = func(command *cobra.Command, args []string) error {
		in.verb, in.flags, in.result.Verb = v, *own, v.name
		if err := in.finish(command.Flags(), v, args); err != nil {
			return err
		}
		if err := in.finishCanary(); err != nil {
			return err
		}
		return in.runVerb(ctx)
	}
	return command
}

// runVerb runs the verb, with the output that kubectl's flags ask for.
func (in *invocation) runVerb(ctx context.Context) error {
	streams := in.streams
	if in.namesOnly {
		streams.Out = io.Discard
		defer report.Names(in.streams.Out, &in.result)
	}
	if in.deploy.ReturnsApplied {
		streams.Out = streams.Err // Stdout is for the objects alone.
	}
	in.printer = report.New(ctx, streams, report.Options{JSON: in.output == "json", Markdown: in.output == "markdown", Color: in.color})
	in.deploy.Reporter, in.deploy.Command = in.printer, in.commandLine()
	for _, warning := range in.warnings {
		in.printer.Warn("%s", warning)
	}
	if err := in.useBundle(ctx); err != nil {
		return err
	}
	if in.built != nil {
		pushing := []string{"apply", "create", "push-images", "replace", "resolve"}
		in.resolving.Push = slices.Contains(pushing, in.verb.name) && !in.isDryRun()
		in.resolving.Stderr = in.streams.Err
		in.built.Resolving = in.resolving
	}
	if in.objectsOnly {
		return show(ctx, in)
	}
	if err := in.verb.run(ctx, in); err != nil || !in.deploy.ReturnsApplied {
		return err
	}
	return report.Objects(in.streams.Out, "yaml", in.result.Applied)
}

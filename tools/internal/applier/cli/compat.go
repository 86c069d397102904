package cli

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"rules_k8s_stack/tools/internal/applier/compat"
	"rules_k8s_stack/tools/internal/applier/report"
	"rules_k8s_stack/tools/internal/spec/plan"
)

// runCompat runs the two programs of rules_k8s that are not verbs, if this is one of them.
func (in *invocation) runCompat(ctx context.Context, args []string) (handled bool, err error) {
	switch {
	case in.built == nil && strings.TrimSuffix(filepath.Base(args[0]), ".exe") == "resolver":
		return true, compat.StockResolver(ctx, args[1:], in.streams.Out, in.streams.Err)
	case in.built != nil && in.built.Launch.Verb == "sequence":
		return true, in.runSequence(ctx, args[1:])
	default:
		return false, nil
	}
}

func (in *invocation) runSequence(ctx context.Context, args []string) error {
	// The members print the results, whatever format the flags ask of them.
	in.printer = report.New(ctx, in.streams, report.Options{})
	sequence, err := plan.Read[plan.Sequence](in.built.PlanFile())
	if err != nil {
		return err
	}
	isVerb := func(v verb) bool { return v.isCalled(args[0]) }
	if sequence.Verb == "resolve" && len(args) > 0 && slices.ContainsFunc(verbs, isVerb) {
		return fmt.Errorf("%s: the group has members that are only executables, so each verb is a target of its own, such as NAME.apply",
			plan.ShortLabel(sequence.Label))
	}
	in.verb = &verb{name: sequence.Verb}
	in.differs, err = in.built.Runner(in.streams.In, in.streams.Err).Sequence(ctx, sequence, args, in.stdout)
	return err
}

// forwardUnknown turns the words that `resolve` doesn't know into arguments for
// custom resolvers, if the target has any.
func (in *invocation) forwardUnknown(root *cobra.Command, args []string) []string {
	if in.built == nil || len(args) < 2 || args[0] != "resolve" {
		return args
	}
	command, _, err := root.Find(args[:1])
	if err != nil {
		return args
	}
	// A plan that cannot be read is reported when the target is loaded.
	p, err := plan.Read[plan.Plan](in.built.PlanFile())
	if err != nil || !slices.ContainsFunc(p.Nodes, func(node plan.Node) bool { return node.Compat.RunsProgram }) {
		return args
	}
	command.InitDefaultHelpFlag() // It also adds the flags that the command inherits.
	args = slices.Clone(args)
	for i := 1; i < len(args); i++ {
		if flag := flagOf(command.Flags(), args[i]); flag == nil {
			args[i] = "--resolver-arg=" + args[i]
		} else if flag.NoOptDefVal == "" && !strings.Contains(args[i], "=") {
			i++
		}
	}
	return args
}

func flagOf(set *pflag.FlagSet, arg string) *pflag.Flag {
	name, _, _ := strings.Cut(arg, "=")
	if long, found := strings.CutPrefix(name, "--"); found {
		return set.Lookup(long)
	}
	if len(name) == 2 && name[0] == '-' {
		return set.ShorthandLookup(name[1:])
	}
	return nil
}

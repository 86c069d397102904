// Package cli is the resolver's command line.
package cli

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"rules_k8s_stack/tools/internal/base/files"
	"rules_k8s_stack/tools/internal/base/limits"
	"rules_k8s_stack/tools/internal/base/usage"
	"rules_k8s_stack/tools/internal/object/manifest"
)

// Commands returns the root of the resolver's commands.
func Commands() *cobra.Command {
	root := &cobra.Command{
		Use:               "resolver",
		Short:             "Render Kubernetes configuration, offline and reproducibly",
		Example:           "  resolver yaml deploy/\n  resolver kustomize overlays/prod | applier apply -f - --id shop",
		SilenceErrors:     true,
		SilenceUsage:      true,
		CompletionOptions: cobra.CompletionOptions{DisableDefaultCmd: true},
	}
	usage.Install(root)
	root.AddCommand(helmCommand(), yamlCommand(), jsonnetCommand(), kustomizeCommand())
	for _, internal := range []*cobra.Command{
		stampCommand(), digestCommand(), renderCommand(), batchCommand(), linkCommand(),
		bundleCommand(), validateUnitCommand(), validateGroupCommand(), validateReferencesCommand(), validateRulesCommand(),
	} {
		internal.Hidden = true
		root.AddCommand(internal)
	}
	return root
}

// Run executes a command line and returns the exit code.
func Run(args []string, stdin io.Reader, stdout, stderr io.Writer) int {
	root := Commands()
	root.SetArgs(args)
	root.SetIn(stdin)
	output := &files.Output{To: stdout}
	root.SetOut(output)
	root.SetErr(stderr)
	if err := cmp.Or(root.Execute(), output.Err()); err != nil {
		return fail(stderr, err)
	}
	return 0
}

func fail(stderr io.Writer, err error) int {
	_, _ = fmt.Fprintln(stderr, "error:", err)
	return 2
}

// printing gives a command the -o flag, and makes it print what render returns.
func printing(command *cobra.Command, render func(args []string) ([]manifest.Object, error)) *cobra.Command {
	format := command.Flags().StringP("output", "o", "yaml", "the `format`: yaml for a stream, or json for an array")
	repeats := command.Flags().Bool("allow-duplicates", false,
		"print every object, even two of one identity, which could not be applied together")
	command.RunE = func(command *cobra.Command, args []string) error {
		budget := limits.RenderBudget()
		if slices.Contains(args, "-") {
			budget = limits.ReadingBudget()
		}
		objects, err := limits.Within(budget, func() ([]manifest.Object, error) { return render(args) })
		if errors.Is(err, limits.ErrOverBudget) {
			return fmt.Errorf("%s: %w", strings.Join(args, " "), err)
		}
		if err == nil && !*repeats {
			objects, err = manifest.Unique(objects)
		}
		if err != nil {
			return err
		}
		return manifest.Write(command.OutOrStdout(), *format, objects)
	}
	return command
}

func yamlCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "yaml PATH...",
		Short: "Print the objects in YAML and JSON files and directory trees",
		Example: `  resolver yaml deploy/ extra.json
  kubectl get deployments -o yaml | resolver yaml - -o json`,
		Args: cobra.MinimumNArgs(1),
	}
	return printing(command, func(paths []string) ([]manifest.Object, error) {
		return manifest.ReadPaths(paths, command.InOrStdin())
	})
}

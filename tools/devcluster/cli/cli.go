// Package cli is devcluster's command line.
package cli

import (
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"rules_k8s_stack/tools/devcluster/internal/cluster"
	"rules_k8s_stack/tools/devcluster/internal/userns"
	"rules_k8s_stack/tools/internal/base/process"
	"rules_k8s_stack/tools/internal/base/usage"
)

// Commands returns the root of devcluster's commands.
func Commands() *cobra.Command {
	root := &cobra.Command{
		Use:   "devcluster",
		Short: "Run a local Kubernetes cluster that needs no container engine and no root",
		Long: `Run a real Kubernetes control plane and an image registry on loopback, with one node.
On Linux the node runs containers. Elsewhere it is simulated, and reports the status that a kubelet would.`,
		Example: "  devcluster up /tmp/cluster\n" +
			"  export KUBECONFIG=/tmp/cluster/kubeconfig\n  devcluster down /tmp/cluster",
		SilenceErrors:     true,
		SilenceUsage:      true,
		CompletionOptions: cobra.CompletionOptions{DisableDefaultCmd: true},
	}
	usage.Install(root)
	root.AddCommand(upCommand(), downCommand(), superviseCommand(), initCommand())
	return root
}

var nodeNotes = map[cluster.NodeKind]string{
	cluster.Real:      "Its node runs containers.",
	cluster.Simulated: "Its node is simulated and runs no containers.",
}

func upCommand() *cobra.Command {
	options := cluster.Options{Node: cluster.Auto}
	var owner int
	cmd := dirCommand("up", "Start a cluster, and write DIR/kubeconfig and DIR/registry",
		func(cmd *cobra.Command, dir cluster.Dir) error {
			if cmd.Flags().Changed("while-pid") {
				id, err := process.Identify(owner)
				if err != nil {
					return fmt.Errorf("--while-pid: %w", err)
				}
				options.Owner = &id
			}
			begin := time.Now()
			node, started, err := cluster.Up(cmd.Context(), dir, options)
			if err != nil {
				return err
			}
			registry, err := dir.Registry()
			if err != nil {
				return err
			}
			if started {
				cmd.PrintErrf("The cluster is ready after %.1f s. %s\n", time.Since(begin).Seconds(), nodeNotes[node.Kind])
			} else {
				cmd.PrintErrln("The cluster is already running.", nodeNotes[node.Kind])
			}
			if node.Obstacle != "" {
				cmd.PrintErrln("A real node cannot run here:", node.Obstacle)
			}
			cmd.PrintErrf("  kubeconfig  %s\n  registry    %s\n", dir.Kubeconfig(), registry)
			return nil
		})
	cmd.Example = "  devcluster up /tmp/cluster\n  devcluster up /tmp/cluster --node=simulated --while-pid $$"
	cmd.Flags().Var(&options.Node, "node",
		"real runs containers; simulated only reports their status; auto is real if the machine allows it")
	cmd.Flags().IntVar(&owner, "while-pid", 0, "stop the cluster when the process with this `PID` exits")
	cmd.Flags().DurationVar(&options.Timeout, "timeout", 2*time.Minute, "the `duration` to wait for the cluster to be ready")
	return cmd
}

func downCommand() *cobra.Command {
	cmd := dirCommand("down", "Stop a cluster and delete its data", func(cmd *cobra.Command, dir cluster.Dir) error {
		stopped, err := cluster.Down(dir)
		if err != nil {
			return err
		}
		if stopped {
			cmd.PrintErrf("Stopped the cluster in %s.\n", dir)
		} else {
			cmd.PrintErrf("No cluster is running in %s.\n", dir)
		}
		return nil
	})
	cmd.Example = "  devcluster down /tmp/cluster"
	return cmd
}

func superviseCommand() *cobra.Command {
	cmd := dirCommand(cluster.SuperviseCommand, "Run the cluster for up", func(cmd *cobra.Command, dir cluster.Dir) error {
		return cluster.Supervise(cmd.Context(), dir, cmd.InOrStdin(), cmd.OutOrStdout())
	})
	cmd.Hidden = true
	return cmd
}

func initCommand() *cobra.Command {
	return &cobra.Command{
		Use:    userns.InitCommand,
		Short:  "Be the first process of a real node",
		Hidden: true,
		RunE:   func(*cobra.Command, []string) error { return userns.Init() },
	}
}

// dirCommand makes a command whose one argument is the cluster's directory.
func dirCommand(name, summary string, run func(*cobra.Command, cluster.Dir) error) *cobra.Command {
	return &cobra.Command{
		Use:   name + " DIR",
		Short: summary,
		RunE: func(cmd *cobra.Command, args []string) error {
			if len(args) != 1 {
				return fmt.Errorf("%s takes one directory; usage: %s", name, cmd.UseLine())
			}
			dir, err := cluster.NewDir(args[0])
			if err != nil {
				return err
			}
			return run(cmd, dir)
		},
	}
}

package cli

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"rules_k8s_stack/tools/internal/oci/chartrepo"
)

// chartsVariable contains a chartSet as JSON. helm/private/update.bzl sets it.
const chartsVariable = "K8S_STACK_CHARTS"

type chartSet struct {
	// LockFile is relative to the workspace's root.
	LockFile string                           `json:"lock_file"`
	Charts   map[string]chartrepo.Declaration `json:"charts"`
}

// chartsCommand is here, and not in the resolver, because it needs the network and credentials.
func chartsCommand(ctx context.Context) *cobra.Command {
	command := &cobra.Command{Use: "charts", Short: "Lock and download Helm charts for the rules", Hidden: true}
	command.AddCommand(&cobra.Command{
		Use:     "update [NAME...]",
		Short:   "Lock the named charts, or all, to the newest versions that fit",
		Example: "  bazel run @charts//:update\n  bazel run @charts//:update -- postgres",
		RunE: func(command *cobra.Command, names []string) error {
			summary, err := updateCharts(ctx, names)
			if err == nil {
				command.Println(summary)
			}
			return err
		},
	}, &cobra.Command{
		Use:   "fetch ENTRY_JSON FILE",
		Short: "Download one entry of a lock file",
		Args:  cobra.ExactArgs(2),
		RunE: func(_ *cobra.Command, args []string) error {
			var locked chartrepo.Locked
			if err := json.Unmarshal([]byte(args[0]), &locked); err != nil {
				return fmt.Errorf("reading the lock entry: %w", err)
			}
			return chartrepo.Fetch(ctx, locked, args[1])
		},
	})
	return command
}

func updateCharts(ctx context.Context, names []string) (summary string, err error) {
	workspace, declared := os.Getenv("BUILD_WORKSPACE_DIRECTORY"), os.Getenv(chartsVariable)
	if workspace == "" || declared == "" {
		return "", errors.New("start this with `bazel run @charts//:update`")
	}
	var set chartSet
	if err := json.Unmarshal([]byte(declared), &set); err != nil {
		return "", fmt.Errorf("reading $%s: %w", chartsVariable, err)
	}
	report, err := chartrepo.Update(ctx, filepath.Join(workspace, set.LockFile), set.Charts, names)
	if err != nil {
		return "", err
	}
	var lines []string
	if report.Rebuilt {
		lines = append(lines, set.LockFile+" could not be read, so every chart is locked afresh")
	}
	for _, change := range report.Changes {
		lines = append(lines, change.String())
	}
	return strings.Join(append(lines, set.LockFile+" is now up to date"), "\n"), nil
}

package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"rules_k8s_stack/tools/internal/applier/decide"
	"rules_k8s_stack/tools/internal/applier/execute"
	"rules_k8s_stack/tools/internal/oci/pin"
	"rules_k8s_stack/tools/internal/oci/push"
	"rules_k8s_stack/tools/internal/spec/plan"
)

func registryFlags(access *push.Access, verbs string) []flagEntry {
	return []flagEntry{
		{"registry-ca", (*pathsValue)(&access.CAFiles), verbs, "a PEM `file` of CA certificates to trust for registries; repeatable"},
		{"plain-http", &access.PlainHTTP, verbs, "allow plain HTTP to the registry at `HOST[:PORT]`; repeatable"},
	}
}

// defineRegistryAccess serves the commands that are no verbs.
func defineRegistryAccess(set *pflag.FlagSet, access *push.Access) {
	for _, entry := range registryFlags(access, "") {
		entry.define(set)
	}
}

// updateImagesCommand is what the update target of a k8s_image_lock runs.
func (in *invocation) updateImagesCommand(ctx context.Context) *cobra.Command {
	command := &cobra.Command{
		Use: "update-images [IMAGE...]", Short: "Pin the named third-party images, or all, to what their tags point to", Hidden: true,
		Example: "  bazel run //:images.update\n  bazel run //:images.update -- postgres nginx:1.27",
	}
	var access push.Access
	defineRegistryAccess(command.Flags(), &access)
	missing := command.Flags().Bool("missing", false, "look up only the tags that have no entry")
	command.RunE = func(command *cobra.Command, references []string) error {
		workspace := os.Getenv("BUILD_WORKSPACE_DIRECTORY")
		if workspace == "" || in.built == nil || in.built.Launch.Verb != command.Name() {
			return errors.New("start this with `bazel run NAME.update`, where NAME is a k8s_image_lock")
		}
		update, err := plan.Read[plan.ImageLockUpdate](in.built.PlanFile())
		if err != nil {
			return err
		}
		wanted, err := pin.WantedInLock(update, in.built.Locate)
		if err != nil {
			return fmt.Errorf("%s: %w", update.Label, err)
		}
		registries := push.NewClient(push.Options{Access: access, Note: func(text string) { command.PrintErrln(text) }})
		defer registries.Close()
		selection := pin.LockSelection{All: len(references) == 0 && !*missing, References: references}
		changes, err := pin.UpdateLock(filepath.Join(workspace, update.LockFile), wanted, selection, func(tag string) (string, error) {
			return registries.Digest(ctx, tag)
		})
		if err != nil {
			return fmt.Errorf("%s was left as it is:\n%w", update.LockFile, err)
		}
		command.Println(strings.Join(append(changes, update.LockFile+" is now up to date"), "\n"))
		return nil
	}
	return command
}

// pushImages prints no object, so it has no need of the values that only a deploy has.
func pushImages(ctx context.Context, in *invocation) error {
	t, err := in.load(ctx, true)
	if err != nil {
		return err
	}
	images := decide.Images(t.Graph, t.Selected, nil, nil)
	var references []string
	for i, image := range images {
		images[i].Arrives = true // It may be deployed by other means, and needs the tag that keeps it.
		// What is loaded into a local cluster's nodes is in no registry, where a signer could find it.
		if pin.LocalCluster(image.Repository) == "" {
			references = append(references, image.Repository+"@"+image.Digest)
		}
	}
	slices.Sort(references)
	references = slices.Compact(references)
	if in.result.DryRun = in.isDryRun(); in.result.DryRun {
		in.result.Images = references
	} else if err := execute.Push(ctx, t, images, in.deploy, &in.result); err != nil {
		return err
	}
	if len(images) == 0 {
		in.printer.Note("there are no images to list: only those in a unit's `images` are pushed")
	}
	var rows [][]string
	for _, reference := range references {
		rows = append(rows, []string{reference})
	}
	if len(rows) > 0 {
		in.printer.Table(rows)
	}
	return nil
}

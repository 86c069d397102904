package cli

import (
	"context"
	"slices"

	"rules_k8s_stack/tools/internal/applier/decide"
	"rules_k8s_stack/tools/internal/applier/execute"
	"rules_k8s_stack/tools/internal/oci/pin"
)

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

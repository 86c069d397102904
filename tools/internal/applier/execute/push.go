package execute

import (
	"context"

	"rules_k8s_stack/tools/internal/applier/decide"
	"rules_k8s_stack/tools/internal/applier/event"
	"rules_k8s_stack/tools/internal/applier/load"
	"rules_k8s_stack/tools/internal/applier/state"
	"rules_k8s_stack/tools/internal/oci/pin"
	"rules_k8s_stack/tools/internal/oci/push"
)

// Push makes sure that the registries, or the nodes of a local cluster, have some images.
func Push(ctx context.Context, t *load.Target, images []decide.Image, options Options, result *event.Result) error {
	var pushes []push.Request
	var loads []push.SideloadRequest
	for _, image := range images {
		path, destination := t.Source.Locate(image.Source), image.Unit.Destination
		if pin.LocalCluster(image.Repository) == "" {
			named, others, err := t.CopiesOf(image.Unit, image.Image)
			if err != nil {
				return image.Unit.Errorf("%w", err)
			}
			pushes = append(pushes, push.Request{
				Repository: image.Repository, Tag: image.Tag, Digest: image.Digest, Path: path, Personal: destination.Personal,
				Arrives: image.Arrives, Idle: image.Idle, Copies: push.Copies{Named: named, Others: others},
			})
			result.Images = append(result.Images, image.Repository+"@"+image.Digest)
			continue
		}
		if client := t.Client(image.Unit); client != nil {
			destination.Context = client.Context
		}
		loads = append(loads, push.SideloadRequest{
			Context: destination.Context, Repository: image.Repository, Digest: image.Digest, Path: path,
		})
		result.Images = append(result.Images, pin.LocalReference(image.Repository, image.Digest))
	}
	result.Images = state.Union(result.Images)

	reporter := options.Reporter
	registries := push.NewClient(push.Options{
		Access: options.Registries, Jobs: options.Jobs, Locate: t.Source.Locate,
		Note: func(text string) { reporter.Warn("%s", text) },
		Progress: func(p push.Progress) {
			if p.Warning != "" {
				reporter.Warn("%s", p.Warning)
			}
			reporter.Image(event.Push{Reference: p.Reference, Complete: p.Complete, Total: p.Total, Done: p.Done, Skipped: p.Skipped})
		},
	})
	defer registries.Close()
	err := registries.Push(ctx, pushes)
	if err == nil {
		err = push.Sideload(ctx, loads, push.SideloadOptions{Locate: t.Source.Locate, Open: registries.Open,
			Loaded: func(reference string) {
				reporter.Image(event.Push{Reference: reference, Done: true, Loaded: true})
			}})
	}
	if err != nil {
		return t.Root.Errorf("%w", err)
	}
	return nil
}

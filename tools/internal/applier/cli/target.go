package cli

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"rules_k8s_stack/tools/internal/applier/load"
	"rules_k8s_stack/tools/internal/spec/graph"
)

// load reads the target that the command line stands for.
func (in *invocation) load(ctx context.Context, offline bool) (*load.Target, error) {
	source, err := in.source(offline)
	if err != nil {
		return nil, err
	}
	t, err := load.Load(ctx, source, load.Options{
		Overrides: in.overrides, Access: in.access, Selection: in.selection, Offline: offline,
		Prefetch: in.verb.decides, Jobs: in.deploy.Jobs, Reporter: in.printer,
		Deletes: in.verb.name == "delete", NoHooks: in.deploy.NoHooks, FollowRenames: in.verb.name != "describe",
		Aliases:   in.verb.decides,
		ReadAhead: slices.Contains([]string{"apply", "dev", "diff", "status"}, in.verb.name) && !in.affected.only,
	})
	if err != nil {
		return nil, err
	}
	return t, in.validateSetValues(ctx, t)
}

// loadStored loads a source that comes from the cluster, and so has its own namespaces and values.
func (in *invocation) loadStored(ctx context.Context, source load.Source, selection graph.Selection) (*load.Target, error) {
	return load.Load(ctx, source, load.Options{Access: in.access, Selection: selection, Jobs: in.deploy.Jobs, Reporter: in.printer})
}

// connect loads the target for a verb that needs its clusters.
func (in *invocation) connect(ctx context.Context) (*load.Target, error) {
	t, err := in.load(ctx, false)
	if err != nil {
		return nil, err
	}
	in.result.Title = t.Root.Name()
	if err := t.CheckIdentity(ctx); err != nil {
		return nil, err
	}
	return t, in.narrowToAffected(ctx, t)
}

func (in *invocation) source(offline bool) (load.Source, error) {
	switch {
	case len(in.files) > 0 && in.built != nil:
		return nil, errors.New("a Bazel target brings its own manifests; for -f, run @rules_k8s_stack//toolchains:applier")
	case len(in.files) > 0 && in.id == "" && !offline && in.verb.name != "describe":
		return nil, errors.New("-f needs --id NAME, under which the cluster records these objects")
	case len(in.files) > 0 && (len(in.overrides.Set) > 0 || in.overrides.ImageChroot != ""):
		return nil, errors.New("--set and --image-chroot need a Bazel target: plain manifests have no placeholders or images")
	case len(in.files) > 0:
		return load.Files{ID: cmp.Or(in.id, in.files[0]), Paths: in.files, Stdin: in.streams.In}, nil
	case in.id != "" && in.verb.name == "delete" && (offline || in.selectsParts()):
		return nil, errors.New("delete --id has no manifests to list or select from; drop --dry-run=client, --only and --selector, " +
			"or add -f")
	case in.id != "" && in.verb.byID:
		recorded := in.recorded()
		recorded.ForObjects = in.verb.ofPods
		return recorded, nil
	case in.id != "" && in.built != nil:
		return nil, errors.New("this verb takes no --id when it runs a Bazel target; " +
			"to change the id under which the target is recorded, set its `id` attribute")
	case in.built != nil:
		return in.built, nil
	default:
		return nil, errors.New("name the manifests with -f PATH or --bundle FILE, or run a Bazel target")
	}
}

// recorded looks, when run through a Bazel target, where that target goes.
func (in *invocation) recorded() load.Recorded {
	recorded := load.Recorded{ID: in.id}
	if in.built != nil {
		recorded.Beside = in.built
	}
	return recorded
}

// home returns the cluster and namespace of the Bazel target, or of the flags.
func (in *invocation) home(ctx context.Context) (load.Home, error) {
	return in.recorded().Home(ctx, load.Options{Overrides: in.overrides, Access: in.access, Jobs: in.deploy.Jobs, Reporter: in.printer})
}

// checkedHome refuses a cluster other than the one that the target's environment names.
func (in *invocation) checkedHome(ctx context.Context) (load.Home, error) {
	home, err := in.home(ctx)
	if err != nil {
		return home, err
	}
	return home, home.CheckIdentity(ctx)
}

// homeToChange also refuses a borrowed home.
func (in *invocation) homeToChange(ctx context.Context) (load.Home, error) {
	home, err := in.home(ctx)
	if err != nil {
		return home, err
	}
	return home, errors.Join(in.stayHome(home), home.CheckIdentity(ctx))
}

// stayHome guards a verb that changes a home by its records, which know nothing of this run's environment.
func (in *invocation) stayHome(home load.Home) error {
	if in.selection.IncludeBorrowed {
		return nil
	}
	return home.RefuseIfBorrowed()
}

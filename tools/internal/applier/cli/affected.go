package cli

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"

	"rules_k8s_stack/tools/internal/applier/decide"
	"rules_k8s_stack/tools/internal/applier/event"
	"rules_k8s_stack/tools/internal/applier/load"
	"rules_k8s_stack/tools/internal/applier/observe"
	"rules_k8s_stack/tools/internal/applier/preview"
	"rules_k8s_stack/tools/internal/spec/bundle"
)

// affectedFlags are the flags of `affected`, and of the verbs that can be narrowed to its answer.
type affectedFlags struct {
	only bool
	save string
}

func listAffected(ctx context.Context, in *invocation) error {
	if in.bundle.base == "" && in.affected.save != "" {
		t, err := in.load(ctx, true)
		if err != nil {
			return err
		}
		return in.saveHashes(t)
	}
	t, set, err := in.compare(ctx)
	if err == nil && in.affected.save != "" {
		err = in.saveHashes(t)
	}
	if err != nil {
		return err
	}
	in.reportAffected(set)
	in.printer.Affected(&in.result)
	return nil
}

func (in *invocation) saveHashes(t *load.Target) error {
	return preview.HashesOf(t).Save(outputPath(in.affected.save))
}

// compare returns the target as it had to load it: offline with --base, and else connected.
func (in *invocation) compare(ctx context.Context) (*load.Target, preview.Affected, error) {
	if in.bundle.base == "" {
		t, err := in.connect(ctx)
		if err != nil {
			return nil, preview.Affected{}, err
		}
		set, err := in.sinceDeploy(ctx, t)
		return t, set, err
	}
	t, err := in.load(ctx, true)
	if err != nil {
		return nil, preview.Affected{}, err
	}
	base, err := in.baseHashes(ctx)
	if err != nil {
		return nil, preview.Affected{}, err
	}
	if base.Target != t.Root.ID && !slices.Contains(t.Root.FormerIDs(), base.Target) {
		in.printer.Warn("the base is a build of %s, not of %s", base.Target, t.Root.ID)
	}
	return t, preview.SinceBuild(t, base), nil
}

func (in *invocation) sinceDeploy(ctx context.Context, t *load.Target) (preview.Affected, error) {
	options := in.deploy.Options
	options.Verb = decide.Affected
	d, err := observe.Decide(ctx, t, options)
	if err != nil {
		return preview.Affected{}, err
	}
	return preview.SinceDeploy(d), nil
}

func (in *invocation) baseHashes(ctx context.Context) (*preview.Hashes, error) {
	path := userPath(in.bundle.base)
	if strings.HasPrefix(in.bundle.base, ociScheme) || bundle.IsArchive(path) {
		base, err := in.loadBase(ctx)
		if err != nil {
			return nil, err
		}
		return preview.HashesOf(base), nil
	}
	hashes, err := preview.ReadHashes(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("--base: there is no file %s; `affected --save FILE` writes one, "+
			"and without --base the cluster's records are the base", path)
	}
	return hashes, err
}

// narrowToAffected restricts a loaded target to the affected stacks, if --affected asks for that.
func (in *invocation) narrowToAffected(ctx context.Context, t *load.Target) (err error) {
	var set preview.Affected
	switch {
	case !in.affected.only:
		return nil
	case in.bundle.base == "" && in.dryRun == "client":
		return errors.New("--affected with --dry-run=client has no cluster to compare with; add --base")
	case in.bundle.base == "":
		set, err = in.sinceDeploy(ctx, t)
	case slices.Contains(in.files, "-"):
		return errors.New("--affected with --base reads the manifests twice, so they cannot come from stdin; save them to a file")
	default:
		// The base knows nothing that only a cluster can tell, so it is compared with a load that doesn't either.
		_, set, err = in.compare(ctx)
	}
	if err != nil {
		return err
	}
	in.reportAffected(set)
	set.Restrict(t)
	return nil
}

func (in *invocation) reportAffected(set preview.Affected) {
	in.result.Affected, in.result.Removed = set.Stacks, set.Removed
	for _, stack := range set.Stacks {
		in.printer.Note("%s: %s", describeAffected(stack), stack.Reason)
	}
	for _, stack := range set.Removed {
		if in.affected.only || set.Retired[stack.ID] { // A run prunes it, or itself warns that it stays.
			in.printer.Note("%s: removed", describeAffected(stack))
			continue
		}
		line := in.deploy.Command
		if stack.Context != "" {
			line = line.Without("context").With("--context=" + stack.Context)
		}
		in.printer.Note("%s: removed; if it is still deployed, add it to `removed`, or run `%s`",
			describeAffected(stack), line.ForRecord(stack.ID, stack.Namespace, "delete"))
	}
	if len(set.Stacks) == 0 {
		in.printer.Note("no stack has to be deployed")
	}
}

func describeAffected(stack event.Affected) string {
	if stack.Namespace == "" {
		return stack.Label
	}
	return stack.Label + " (namespace " + stack.Namespace + ")"
}

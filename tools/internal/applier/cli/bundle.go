package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/google/go-containerregistry/pkg/name"
	"github.com/spf13/cobra"

	"rules_k8s_stack/tools/internal/applier/load"
	"rules_k8s_stack/tools/internal/applier/report"
	"rules_k8s_stack/tools/internal/oci/push"
	"rules_k8s_stack/tools/internal/spec/bundle"
)

const (
	ociScheme = "oci://"
	// bundleVerb marks the launch file of a k8s_bundle, whose plan is the bundle.
	bundleVerb  = "bundle"
	bundleUsage = "the `file` that a k8s_bundle built, or oci://REFERENCE"
)

var bundleArtifact = push.Artifact{Noun: "bundle", ConfigType: bundle.ConfigType, ContentType: bundle.ContentType, MaxSize: bundle.MaxSize}

// looksLikeReference matches a host and a repository with a tag or a digest.
var looksLikeReference = regexp.MustCompile(`^\w[\w.:-]*/[^/].*:[\w.-]+$`)

// bundleFlags are the options of a run that reads bundles.
type bundleFlags struct {
	location, base string
	environment    string
	// baseEnvironment is set for a comparison of two environments.
	baseEnvironment string
	resolver        string
	imagesFrom      []string
	// pulled is the last bundle that came from a registry.
	pulled *name.Digest
}

// flagsItLacks leaves a built target without those of bundles, since it passes flags that it doesn't know to custom resolvers.
func (in *invocation) flagsItLacks() []string {
	switch {
	case in.built != nil:
		return []string{"bundle", "env", "resolver", "images-from"}
	case in.packed != nil:
		return []string{"bundle"}
	default:
		return nil
	}
}

// takeBundleTarget makes a k8s_bundle that is run the plain applier, with --bundle given.
func (in *invocation) takeBundleTarget() {
	if in.built != nil && in.built.Launch.Verb == bundleVerb {
		in.packed, in.built = in.built, nil
	}
}

func (in *invocation) bundleLocation() string {
	if in.packed != nil {
		return in.packed.PlanFile()
	}
	return in.bundle.location
}

// useBundle makes the bundle, if there is one, the run's built target.
func (in *invocation) useBundle(ctx context.Context) error {
	location := in.bundleLocation()
	switch {
	case location == "" && in.bundle.base == "" &&
		(in.bundle.environment != "" || in.bundle.resolver != "" || len(in.bundle.imagesFrom) > 0):
		return errors.New("--env, --resolver and --images-from go with --bundle")
	case location == "":
		return nil
	case len(in.files) > 0:
		return errors.New("a bundle brings its own manifests; drop -f")
	}
	unpacked, _, err := in.openBundle(ctx, location)
	if err != nil {
		return err
	}
	environment, err := unpacked.Find(in.bundle.environment)
	if err != nil {
		return fmt.Errorf("the bundle %s: %w", location, err)
	}
	in.built, err = load.FromBundle(unpacked, load.Bundled{
		Environment: environment, Resolver: in.findResolver, ImagesFrom: in.bundle.imagesFrom,
	})
	return err
}

// openBundle checks and unpacks a bundle, and returns it and its file. Both last until the run ends.
func (in *invocation) openBundle(ctx context.Context, location string) (unpacked *bundle.Unpacked, file string, err error) {
	directory, err := os.MkdirTemp("", "k8s-stack-bundle-")
	if err != nil {
		return nil, "", fmt.Errorf("creating a temporary directory to unpack %s: %w; set TMPDIR to a directory that you may write", location, err)
	}
	in.temporary = append(in.temporary, directory)
	if reference, remote := strings.CutPrefix(location, ociScheme); remote {
		registries := in.registries()
		defer registries.Close()
		file = filepath.Join(directory, "download")
		in.bundle.pulled, err = registries.PullArtifact(ctx, bundleArtifact, reference, file)
	} else {
		file = userPath(location)
	}
	if err == nil {
		unpacked, err = bundle.Unpack(ctx, file, directory)
	}
	if errors.Is(err, os.ErrNotExist) && looksLikeReference.MatchString(location) {
		err = fmt.Errorf("%w; for a bundle in a registry, write %s%s", err, ociScheme, location)
	}
	if err != nil {
		return nil, "", fmt.Errorf("the bundle %s: %w", location, err)
	}
	return unpacked, file, nil
}

func (in *invocation) registries() *push.Client {
	return push.NewClient(push.Options{Access: in.deploy.Registries, Note: func(text string) { in.printer.Warn("%s", text) }})
}

func (in *invocation) removeTemporary() {
	for _, directory := range in.temporary {
		_ = os.RemoveAll(directory) // The run's outcome matters more, and the system clears these too.
	}
}

// findResolver prefers the one that came with this applier, which is of the same release.
func (in *invocation) findResolver() (string, error) {
	if in.bundle.resolver != "" {
		found, err := exec.LookPath(userPath(in.bundle.resolver))
		if err != nil {
			// A bare name is looked for on PATH, but may mean a file here.
			here, _ := filepath.Abs(in.bundle.resolver)
			if found, _ = exec.LookPath(here); found == "" {
				return "", fmt.Errorf("--resolver: %w", err)
			}
		}
		return found, nil
	}
	if launched := cmp.Or(in.packed, in.built); launched != nil && launched.Bundled == nil {
		return launched.Resolver()
	}
	candidates := []string{"resolver"}
	if applier, err := os.Executable(); err == nil {
		candidates = []string{filepath.Join(filepath.Dir(applier), "resolver"), "resolver"}
	}
	for _, candidate := range candidates {
		if found, err := exec.LookPath(candidate); err == nil {
			return found, nil
		}
	}
	return "", errors.New("the bundle must be rendered again, because of a flag such as --namespace or --set or a value that is read at deploy time, " +
		"but there is no `resolver` beside the applier or on PATH; install the one from the applier's release, or pass --resolver")
}

// pushCommand uploads a bundle, once it is known to be whole.
func (in *invocation) pushCommand(ctx context.Context) *cobra.Command {
	command := &cobra.Command{
		Use: "push REFERENCE", GroupID: releasing, Short: "Push a bundle to a registry and print its reference by digest",
		Hidden: in.built != nil,
		Example: "  bazel run //shop:release -- push registry.example/shop/release:v1\n  applier push --bundle release.bundle.tar.gz " +
			"registry.example/shop/release:v1",
	}
	if in.packed == nil {
		command.Flags().StringVar(&in.bundle.location, "bundle", "", bundleUsage)
	}
	defineRegistryAccess(command.Flags(), &in.deploy.Registries)
	command.RunE = func(_ *cobra.Command, args []string) error {
		in.printer = report.New(ctx, in.streams, report.Options{})
		if len(args) != 1 || args[0] == "" || in.bundleLocation() == "" {
			return errors.New("write `push REGISTRY/REPOSITORY:TAG`, and run a k8s_bundle or pass --bundle; " +
				"to push a target's images, use `push-images`")
		}
		_, file, err := in.openBundle(ctx, in.bundleLocation())
		if err != nil {
			return err
		}
		registries := in.registries()
		defer registries.Close()
		pinned, err := registries.PushArtifact(ctx, bundleArtifact, strings.TrimPrefix(args[0], ociScheme), file, in.bundle.pulled)
		if err == nil {
			in.printer.Table([][]string{{ociScheme + pinned}})
		}
		return err
	}
	return command
}

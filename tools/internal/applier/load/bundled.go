package load

import (
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"

	"rules_k8s_stack/tools/internal/spec/bundle"
	"rules_k8s_stack/tools/internal/spec/graph"
	"rules_k8s_stack/tools/internal/spec/plan"
)

// Bundled is what sets a target that comes from a bundle apart from one in runfiles.
type Bundled struct {
	Environment bundle.Environment
	// Resolver finds that program. It is called only if a unit must be rendered again.
	Resolver func() (string, error)
	// ImagesFrom holds further image_chroots under which the images may have been pushed.
	ImagesFrom []string

	commit string
}

// FromBundle returns the target in a bundle. It is a Built, so every verb treats it as one.
func FromBundle(unpacked *bundle.Unpacked, bundled Bundled) (*Built, error) {
	bundled.commit = unpacked.Commit
	files, err := plan.RunfilesIn(unpacked.Tree, unpacked.Workspace)
	return &Built{
		Runfiles: files, Launch: &plan.Launch{Workspace: unpacked.Workspace, Plan: bundled.Environment.Plan}, Bundled: &bundled,
	}, err
}

// Resolver returns the path of the program that renders again.
func (b *Built) Resolver() (string, error) {
	if b.Bundled != nil {
		return b.Bundled.Resolver()
	}
	return b.Locate(b.Launch.Resolver), nil
}

// graph is graph.Build with the checks that a bundle needs.
func (b *Bundled) graph(p *plan.Plan, options Options, building graph.Options) (*graph.Graph, error) {
	// The user's current context may be any cluster at all.
	if name := b.Environment.Kubeconfig; name != "" && !options.Offline && options.Overrides.Kubeconfig == nil {
		return nil, fmt.Errorf("%s uses the kubeconfig %s, and a bundle contains none; pass --kubeconfig=FILE",
			plan.ShortLabel(p.Root), name)
	}
	g, err := graph.Build(p, building)
	if err != nil {
		return nil, err
	}
	for _, node := range g.Nodes {
		// A kubeconfig can name a program too. k8s_bundle packs neither.
		if node.Declared.Compat.RunsProgram || node.Cluster().Kubeconfig.Short != "" {
			return nil, node.Errorf("the bundle names a program or a kubeconfig of its own for this target, which is not allowed, " +
				"and which k8s_bundle never writes; build the bundle again")
		}
	}
	if b.commit != "" {
		// The history takes it from there. The units keep the stamps with which they were rendered.
		stamps := map[string]string{"STABLE_GIT_COMMIT": b.commit}
		maps.Copy(stamps, g.Stamps)
		g.Stamps = stamps
	}
	return g, nil
}

// findImages points a unit's images, whose sources are Bazel's outputs, to the bundle's.
func (b *Bundled) findImages(unit *graph.Node, locate plan.Locator) error {
	for i := range unit.Rendered.Images {
		image := &unit.Rendered.Images[i]
		image.Source = bundle.ImageFile(image.Digest)
		if len(b.ImagesFrom) == 0 {
			continue
		}
		if err := addCopies(locate(image.Source), b.namedCopies(unit, *image)); err != nil {
			return unit.Errorf("%w", err)
		}
	}
	return nil
}

// namedCopies returns an image's repositories under the prefixes of --images-from.
func (b *Bundled) namedCopies(unit *graph.Node, image plan.Image) (repositories []string) {
	name := strings.TrimPrefix(image.Repository, strings.TrimSuffix(unit.Destination.ImageChroot, "/")+"/")
	for _, prefix := range b.ImagesFrom {
		repositories = append(repositories, strings.TrimSuffix(prefix, "/")+"/"+name)
	}
	return repositories
}

// CopiesOf returns the repositories from which a bundle's image is promoted: those that the user
// named, and those of the bundle's environments. An image that was just built has none.
func (t *Target) CopiesOf(unit *graph.Node, image plan.Image) (named, others []string, _ error) {
	built, ok := t.Source.(*Built)
	if !ok || built.Bundled == nil {
		return nil, nil, nil
	}
	parts, err := plan.Read[plan.ImageParts](built.Locate(image.Source))
	if err != nil {
		return nil, nil, err
	}
	named = built.Bundled.namedCopies(unit, image)
	return named, slices.DeleteFunc(parts.Copies, func(repository string) bool { return slices.Contains(named, repository) }), nil
}

// addCopies edits the unpacked list of an image's parts, which is this run's own.
func addCopies(file string, repositories []string) error {
	parts, err := plan.Read[plan.ImageParts](file)
	if err != nil {
		return err
	}
	for _, repository := range slices.Backward(repositories) {
		if !slices.Contains(parts.Copies, repository) {
			parts.Copies = slices.Insert(parts.Copies, 0, repository)
		}
	}
	text, err := json.Marshal(parts)
	if err != nil {
		return err
	}
	return os.WriteFile(file, text, 0o600)
}

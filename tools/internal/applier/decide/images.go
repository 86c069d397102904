package decide

import (
	"slices"
	"strings"
	"sync"

	"rules_k8s_stack/tools/internal/object/manifest"
	"rules_k8s_stack/tools/internal/oci/pin"
	"rules_k8s_stack/tools/internal/spec/graph"
	"rules_k8s_stack/tools/internal/spec/plan"
)

// Image is one to push, or to load into a local cluster.
type Image struct {
	plan.Image
	Unit *graph.Node
	// Arrives is set if the objects that are replaced did not have it.
	Arrives bool
	// Idle is set if the run writes none of the unit's objects, and runs none of its hooks.
	Idle bool
}

// Images returns those of the units that are written, where some objects take the place of others.
func Images(g *graph.Graph, selected graph.Selected, before, after []manifest.Object) (images []Image) {
	digestsOf := func(objects []manifest.Object) map[string]bool {
		digests := map[string]bool{}
		for _, object := range objects {
			for _, reference := range pin.ByDigest(object) {
				_, digest, _ := strings.Cut(reference, "@")
				digests[digest] = true
			}
		}
		return digests
	}
	digests := sync.OnceValues(func() (old, wanted map[string]bool) { return digestsOf(before), digestsOf(after) })
	for _, unit := range where(g.Units(), func(unit *graph.Node) bool { return selected.Mode(unit) == graph.Write }) {
		for _, image := range unit.Rendered.Images {
			old, wanted := digests()
			images = append(images, Image{Image: image, Unit: unit, Arrives: wanted[image.Digest] && !old[image.Digest]})
		}
	}
	return images
}

func (d *decision) findImages() {
	var before, after []manifest.Object
	for _, s := range where(d.Steps, (*Step).Writes) {
		if after = append(after, s.Manifest); s.Live != nil {
			before = append(before, *s.Live)
		}
	}
	d.Images = Images(d.Graph, d.Selected, before, after)
	written := map[*graph.Node]bool{}
	for _, s := range slices.Concat(where(d.Steps, (*Step).Writes), d.Hooks) {
		written[s.Unit] = true
	}
	// A canary's actions and exports are no steps.
	for _, o := range where(d.Owners, func(o *Owner) bool { return o.Trial.busy() }) {
		for _, member := range o.Node.Members {
			written[member] = true
		}
	}
	for i, image := range d.Images {
		d.Images[i].Idle = !written[image.Unit]
	}
	if d.Policy.ImagesChecked {
		d.Images = where(d.Images, func(image Image) bool { return !image.Idle })
	}
}

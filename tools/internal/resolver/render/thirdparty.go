package render

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"rules_k8s_stack/tools/internal/object/manifest"
	"rules_k8s_stack/tools/internal/oci/pin"
	"rules_k8s_stack/tools/internal/spec/lockfile"
	"rules_k8s_stack/tools/internal/spec/plan"
)

func (j *job) imagePolicy() plan.ImagePolicy {
	own := j.recipe.Pinning.ImagePolicy
	if j.environment == nil {
		return own
	}
	return plan.ImagePolicy{
		Lock:          cmp.Or(own.Lock, j.environment.Lock),
		RequirePinned: own.RequirePinned || j.environment.RequirePinned,
		AllowUnpinned: slices.Concat(own.AllowUnpinned, j.environment.AllowUnpinned),
	}
}

// pinThirdParty pins the images that the build doesn't make, from the lock file.
func (j *job) pinThirdParty(objects []manifest.Object) (found plan.ThirdParty, err error) {
	policy := j.imagePolicy()
	if policy.Lock == nil && !policy.RequirePinned {
		return found, nil
	}
	var digests map[string]string
	advice := "Write their digests, build them in `images`, or set `image_lock`"
	if lock := policy.Lock; lock != nil {
		found.Lock = lock.Label
		advice = fmt.Sprintf("Run `bazel run %s.update`, whose `targets` must include this unit", lock.Label)
		if lock.File != nil {
			digests, err = pin.ReadLock(j.locate(*lock.File))
		}
		if errors.Is(err, lockfile.ErrUnreadable) {
			found.Refusal = fmt.Sprintf("%s: %v; run `bazel run %s.update` to write it again", lock.File.Name(), err, lock.Label)
		} else if err != nil {
			return found, err
		}
	}

	var unpinned strings.Builder
	for _, use := range pin.ThirdParty(objects, digests, policy.AllowUnpinned) {
		note := ", which is not a valid reference"
		if use.Tag != "" {
			found.Tags, note = append(found.Tags, plan.TagUse{Tag: use.Tag, Source: use.Object.Source}), ""
		}
		if !use.Locked {
			fmt.Fprintf(&unpinned, "  %s: %s: %s%s\n", use.Object.Source, use.Object.ID(), use.Reference, note)
		}
	}
	if policy.RequirePinned && unpinned.Len() > 0 && found.Refusal == "" {
		found.Refusal = fmt.Sprintf("`require_pinned_images` is set, and these images have no digest:\n%s%s; "+
			"`allow_unpinned_images` exempts one", &unpinned, advice)
	}
	return found, nil
}

package pin

import (
	"cmp"
	"slices"
	"strings"

	"github.com/google/go-containerregistry/pkg/name"

	"rules_k8s_stack/tools/internal/object/manifest"
)

// Use is an image that an object names with no digest.
type Use struct {
	Reference string // as written
	// Tag is the reference in full. It is empty if that is not a valid one.
	Tag    string
	Object manifest.Object
	Locked bool
}

// ThirdParty adds digests, which are by tag in full, to the images that Apply has left
// alone, and returns them all. It passes over the references and repositories in exempt.
func ThirdParty(objects []manifest.Object, digests map[string]string, exempt []string) []Use {
	var uses []Use
	for _, object := range objects {
		// A schema only describes images, and a Secret's values must not reach a message.
		if object.GroupKind() == manifest.CRD || object.Content["kind"] == "Secret" {
			continue
		}
		run, seen := map[string]bool{}, map[string]bool{}
		collectRunImages(object.Content, "", run)
		walk(object.Content, func(text string, inImageField bool) string {
			if !inImageField || strings.TrimSpace(text) == "" || strings.Contains(text, "@") || LocalCluster(text) != "" {
				return text
			}
			// Outside a pod, `image: logo.png` is as likely as `image: nginx`.
			parsed, err := parse(text)
			if !run[text] && (err != nil || parsed.TagStr() == "") {
				return text
			}
			if slices.Contains(exempt, text) || slices.Contains(exempt, strings.TrimSuffix(text, ":"+parsed.TagStr())) {
				return text
			}
			use := Use{Reference: text, Tag: fullTag(text), Object: object}
			digest := digests[use.Tag]
			use.Locked = digest != ""
			if !seen[text] {
				seen[text] = true
				uses = append(uses, use)
			}
			if use.Locked {
				return text + "@" + digest
			}
			return text
		})
	}
	return uses
}

// fullTag returns REGISTRY/REPOSITORY:TAG, the same for every spelling of a
// reference, or "" for an invalid one.
func fullTag(reference string) string {
	tag, err := parse(reference)
	if err != nil {
		return ""
	}
	registry := tag.RegistryStr()
	if registry == name.DefaultRegistry {
		registry = "docker.io"
	}
	return registry + "/" + tag.RepositoryStr() + ":" + cmp.Or(tag.TagStr(), name.DefaultTag)
}

// collectRunImages finds the images of containers and of image volumes.
func collectRunImages(value any, field string, found map[string]bool) {
	switch value := value.(type) {
	case []any:
		for _, item := range value {
			collectRunImages(item, field, found)
		}
	case map[string]any:
		if field == "containers" || strings.HasSuffix(field, "Containers") {
			found[manifest.String(value, "image")] = true
		} else if field == "volumes" {
			found[manifest.String(value, "image", "reference")] = true
		}
		for key, child := range value {
			collectRunImages(child, key, found)
		}
	}
}

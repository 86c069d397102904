package pin

import (
	"fmt"
	"path"
	"slices"
	"strings"
)

// UnusedError reports keys of `images` that no object refers to.
type UnusedError struct {
	Images []Unused
}

// Unused is an image that no object refers to, with what the objects have instead.
type Unused struct {
	Image
	Similar  []string // references that differ from it in tag, digest, registry or path
	Embedded bool     // it occurs inside a longer string, where Options.Embedded would pin it
}

func (e *UnusedError) Error() string {
	var lines []string
	for _, image := range e.Images {
		line := "images: no object refers to " + image.quoted()
		if len(image.Similar) > 0 {
			line += fmt.Sprintf(`; the objects have "%s", but a key must match exactly`, strings.Join(image.Similar, `", "`))
		}
		if image.Embedded {
			line += "; it occurs inside a longer string, which pin_embedded_images would pin"
		}
		lines = append(lines, line)
	}
	return strings.Join(lines, "\n")
}

func newUnusedError(objects []map[string]any, images []Image) *UnusedError {
	var e UnusedError
	for _, image := range images {
		unused := Unused{Image: image}
		spellings := slices.DeleteFunc([]string{image.Key, image.name()}, isShort)
		for _, object := range objects {
			walk(object, func(text string, inImageField bool) string {
				if at, _ := findEmbedded(text, 0, spellings); at >= 0 {
					unused.Embedded = true
				} else if object["kind"] != "Secret" && isSimilar(text, image.name(), inImageField) {
					unused.Similar = append(unused.Similar, text)
				}
				return text
			})
		}
		slices.Sort(unused.Similar)
		unused.Similar = slices.Compact(unused.Similar)
		e.Images = append(e.Images, unused)
	}
	return &e
}

// isSimilar is stricter outside image fields, where "api:8080" is an address.
func isSimilar(text, reference string, inImageField bool) bool {
	text, _, _ = strings.Cut(text, "@")
	if !inImageField && !strings.Contains(text, "/") {
		return false
	}
	have, err := parse(text)
	if err != nil {
		return false
	}
	want, err := parse(reference)
	if err != nil {
		return false
	}
	if inImageField {
		return path.Base(have.RepositoryStr()) == path.Base(want.RepositoryStr())
	}
	return have.RepositoryStr() == want.RepositoryStr()
}

// UserOf returns an object that refers to every image. Among the objects given to
// Apply, it makes all images count as used.
func UserOf(images []Image) map[string]any {
	users := make([]any, len(images))
	for i, image := range images {
		users[i] = map[string]any{"image": image.Key}
	}
	return map[string]any{"users": users}
}

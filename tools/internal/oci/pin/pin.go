// Package pin replaces image references in Kubernetes objects by digests.
package pin

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
)

// Image is one entry of a target's `images`.
type Image struct {
	Key    string // as written, with its placeholders
	Name   string // Key with its placeholders filled in
	Digest string
}

// Options adjusts Apply.
type Options struct {
	Chroot      string // joined before the whole of each Name
	AllowUnused bool   // leave out an image that no object names, instead of failing
	KeepTag     bool   // write repository:tag@digest
	Embedded    bool   // also pin references inside longer strings
	Composed    bool   // references were put together from parts, so a key without a tag fits any
}

// Pinned is an image that the objects now refer to, and so must be pushed.
type Pinned struct {
	Key        string
	Repository string // complete, with registry and chroot
	Tag        string // empty when the key has none
	Digest     string
}

// Apply rewrites objects in place and returns the images they use, ordered by
// key. It fails with *UnusedError if no object names an image.
func Apply(objects []map[string]any, images []Image, opts Options) ([]Pinned, error) {
	if len(images) == 0 {
		return nil, nil
	}
	images = slices.SortedFunc(slices.Values(images), func(a, b Image) int { return strings.Compare(a.Key, b.Key) })
	p, err := newPinner(images, opts)
	if err != nil {
		return nil, err
	}
	local := slices.ContainsFunc(p.pinned, func(image Pinned) bool { return LocalCluster(image.Repository) != "" })
	for _, object := range objects {
		walk(object, p.rewrite)
		if local {
			preventPulls(object)
		}
	}

	var used []Pinned
	var unused []Image
	for i, image := range images {
		if p.used[image.Key] || p.used[image.name()] {
			used = append(used, p.pinned[i])
		} else {
			unused = append(unused, image)
		}
	}
	if len(unused) > 0 && !opts.AllowUnused {
		return nil, newUnusedError(objects, unused)
	}
	return used, nil
}

func (i Image) name() string { return cmp.Or(i.Name, i.Key) }

// A pinner knows each image by two spellings, its Key and its Name.
type pinner struct {
	pinned       []Pinned
	replacements map[string]string // by spelling
	embedded     []string          // spellings to look for inside longer strings, longest first
	used         map[string]bool   // by spelling
	composed     bool
}

func newPinner(images []Image, opts Options) (*pinner, error) {
	if err := checkChroot(opts.Chroot); err != nil {
		return nil, err
	}
	p := &pinner{replacements: map[string]string{}, used: map[string]bool{}, composed: opts.Composed}
	owners := map[string]string{}
	for _, image := range images {
		pinned, err := locate(image, opts.Chroot)
		if err != nil {
			return nil, err
		}
		p.pinned = append(p.pinned, pinned)
		replacement := pinned.reference(opts.KeepTag)
		for _, spelling := range []string{image.Key, image.name()} {
			if other, ok := p.replacements[spelling]; ok && other != replacement {
				return nil, fmt.Errorf("images: keys %q and %q both resolve to %q but are different images; rename one",
					owners[spelling], image.Key, spelling)
			}
			p.replacements[spelling], owners[spelling] = replacement, image.Key
		}
	}
	if opts.Embedded {
		p.embedded = slices.DeleteFunc(slices.Sorted(maps.Keys(p.replacements)), isShort)
		slices.SortStableFunc(p.embedded, func(a, b string) int { return len(b) - len(a) })
	}
	return p, nil
}

func (p *pinner) rewrite(text string, inImageField bool) string {
	if p.composed {
		text = p.recompose(text, inImageField)
	}
	if replacement, ok := p.replacements[text]; ok && (inImageField || !isShort(text)) {
		p.used[text] = true
		return replacement
	}
	var out strings.Builder
	from := 0
	for {
		at, spelling := findEmbedded(text, from, p.embedded)
		if at < 0 {
			break
		}
		p.used[spelling] = true
		out.WriteString(text[from:at])
		out.WriteString(p.replacements[spelling])
		from = at + len(spelling)
	}
	if from == 0 {
		return text
	}
	return out.String() + text[from:]
}

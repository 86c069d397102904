package redact

import (
	"slices"
	"strings"

	"rules_k8s_stack/tools/internal/object/manifest"
)

// prefixLength is that of the shortest spelling, once its white space is collapsed.
const prefixLength = minLength - 1

// maxFolded bounds the values that are looked for in pieces. Longer ones are files, which are known by their lines.
const maxFolded = 1024

// Scrubber removes the values of known Secrets from objects, and from text that a server
// or a container wrote. Its zero value knows none.
type Scrubber struct {
	known spellings
	// byPrefix contains sorted lists.
	byPrefix map[string][]string
	// foldable contains the values that have a space.
	foldable []string
}

// NewScrubber learns the values of the Secrets among objects, and generated values.
// Those are no common words, so they are masked in manifests however short they are.
func NewScrubber(objects []manifest.Object, generated ...string) Scrubber {
	known := spellings{}
	for _, value := range generated {
		known.learn(value, true)
	}
	for _, object := range objects {
		if IsSecret(object.Content) {
			for _, value := range valuesOf(object.Content) {
				known.learn(value, false)
			}
		}
	}
	// An object's name is in every message already.
	for _, object := range objects {
		delete(known, object.Name())
		delete(known, object.Namespace())
	}
	return known.scrubber()
}

// Union returns a scrubber that knows the values of both.
func Union(a, b Scrubber) Scrubber {
	known := spellings{}
	for _, s := range []Scrubber{a, b} {
		for text, inManifests := range s.known {
			known[text] = known[text] || inManifests
		}
	}
	return known.scrubber()
}

func (s spellings) scrubber() Scrubber {
	scrubber := Scrubber{known: s, byPrefix: map[string][]string{}}
	for text := range s {
		scrubber.byPrefix[text[:prefixLength]] = append(scrubber.byPrefix[text[:prefixLength]], text)
		if len(text) <= maxFolded && strings.Contains(text, " ") {
			scrubber.foldable = append(scrubber.foldable, text)
		}
	}
	for _, texts := range scrubber.byPrefix {
		slices.Sort(texts)
	}
	return scrubber
}

// find returns where known values are, in order.
func (s Scrubber) find(text string, inManifest bool) []span {
	if len(s.known) == 0 || len(text) < prefixLength {
		return nil
	}
	var found []span
	for _, v := range views(text) {
		for at := 0; at+prefixLength <= len(v.text); at++ {
			if length := s.longestAt(v.text[at:], inManifest); length > 0 {
				found = append(found, v.origin(span{at, at + length}))
			}
		}
	}
	return merge(found)
}

// longestAt returns the length of the longest known value that text starts with, or 0.
// It bisects, since thousands of a file's lines may start alike.
func (s Scrubber) longestAt(text string, inManifest bool) int {
	for candidates := s.byPrefix[text[:prefixLength]]; len(candidates) > 0; {
		next, exact := slices.BinarySearch(candidates, text)
		if exact {
			next++
		} else if next == 0 {
			break
		}
		nearest, shared := candidates[next-1], 0
		if strings.HasPrefix(text, nearest) && (!inManifest || s.known[nearest]) {
			return len(nearest)
		}
		// Any other match sorts before the nearest, and so is a part of what that shares with the text.
		for shared < min(len(nearest), len(text)) && nearest[shared] == text[shared] {
			shared++
		}
		text, candidates = text[:shared], candidates[:next-1]
	}
	return 0
}

// merge sorts spans and joins those that overlap, so that masking one value leaves no piece of another.
func merge(found []span) (merged []span) {
	slices.SortFunc(found, func(a, b span) int { return a.start - b.start })
	for _, next := range found {
		if last := len(merged) - 1; last >= 0 && next.start < merged[last].end {
			merged[last].end = max(merged[last].end, next.end)
		} else {
			merged = append(merged, next)
		}
	}
	return merged
}

func replace(text string, spans []span, mask func(value string) string) string {
	var masked strings.Builder
	done := 0
	for _, found := range spans {
		masked.WriteString(text[done:found.start] + mask(text[found.start:found.end]))
		done = found.end
	}
	return masked.String() + text[done:]
}

func plainMask(string) string { return Mask }

// Text returns text with every known value masked.
func (s Scrubber) Text(text string) string { return replace(text, s.find(text, false), plainMask) }

// Manifest is Text for what comes from manifests, such as a chart's notes.
// It spares short values. Whole objects go through Object instead.
func (s Scrubber) Manifest(text string) string { return replace(text, s.find(text, true), plainMask) }

// Paths applies Manifest to the paths of fields, which contain keys and the names of list elements.
func (s Scrubber) Paths(paths []string) (masked []string) {
	for _, path := range paths {
		masked = append(masked, s.Manifest(path))
	}
	return masked
}

// Error returns an error that reads as Text of err, and still unwraps to it.
func (s Scrubber) Error(err error) error {
	if err == nil {
		return nil
	}
	return scrubbed{s.Text(err.Error()), err}
}

type scrubbed struct {
	text  string
	cause error
}

func (e scrubbed) Error() string { return e.text }
func (e scrubbed) Unwrap() error { return e.cause }

package render

import (
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"rules_k8s_stack/tools/internal/object/manifest"
	"rules_k8s_stack/tools/internal/spec/plan"
)

// This file applies a unit's `substitutions`.
//
// What a BUILD file spells out replaces text, before parsing, and so may add
// structure. What a {KEY} brings in is data: it crosses the parser as an inert
// token and is put in afterwards, so it can never change a manifest's shape.

// A token is a plain word, which YAML reads as a string wherever it stands. Its
// last letter tells whether it stood bare (b) or in quotes (q).
const tokenPrefix = "zq7k8sstackvalue"

var (
	token       = regexp.MustCompile(tokenPrefix + `(\d+)([bq])`)
	quotedToken = regexp.MustCompile(`(["']` + tokenPrefix + `\d+)b`)
	decimal     = regexp.MustCompile(`^-?(0|[1-9]\d*)\.\d*[1-9]$`)
)

// substitutionSet is a unit's substitutions, ready to apply.
type substitutionSet struct {
	replacer *strings.Replacer
	values   []string
	parse    manifest.ParseFunc
}

// newSubstitutions prepares substitutions, and lists the placeholders that lookup lacks.
func newSubstitutions(substitutions map[string]string, lookup plan.Lookup) (set *substitutionSet, missing []string) {
	return newSet(substitutions, lookup, plan.ExpandPlaceholders, manifest.Parse)
}

// newLenientSubstitutions is newSubstitutions with rules_k8s's rules.
func newLenientSubstitutions(substitutions map[string]string, lookup plan.Lookup) *substitutionSet {
	set, _ := newSet(substitutions, lookup, plan.ExpandKnown, manifest.ParseLenient)
	return set
}

type expandFunc func(string, plan.Lookup) (string, []string)

func newSet(
	substitutions map[string]string, lookup plan.Lookup, expand expandFunc, parse manifest.ParseFunc,
) (set *substitutionSet, missing []string) {
	set = &substitutionSet{parse: parse}
	tokenize := func(key string) (string, bool) {
		value, found := lookup(key)
		set.values = append(set.values, value)
		return fmt.Sprintf("%s%db", tokenPrefix, len(set.values)-1), found
	}
	// Where keys overlap the longest wins, and a replacement is not read again.
	keys := slices.SortedFunc(maps.Keys(substitutions), func(a, b string) int {
		return cmp.Or(len(b)-len(a), strings.Compare(a, b))
	})
	var pairs []string
	for _, key := range keys {
		replacement, lacking := expand(substitutions[key], tokenize)
		pairs, missing = append(pairs, key, replacement), append(missing, lacking...)
	}
	if len(pairs) > 0 {
		set.replacer = strings.NewReplacer(pairs...)
	}
	slices.Sort(missing)
	return set, slices.Compact(missing)
}

// Parse is manifest.Parse with the substitutions applied.
func (s *substitutionSet) Parse(file string, data []byte) ([]manifest.Object, error) {
	if s.replacer == nil {
		return s.parse(file, data)
	}
	text, err := manifest.CleanText(file, data)
	if err != nil {
		return nil, err
	}
	replaced := quotedToken.ReplaceAllString(s.replacer.Replace(string(text)), "${1}q")
	objects, err := s.parse(file, []byte(replaced))
	if err != nil {
		return nil, err
	}
	for i, object := range objects {
		filled := filler{s, object.GVK()}.fill(object.Content, nil)
		if objects[i], err = manifest.NewObject(filled, object.Source); err != nil {
			return nil, err
		}
	}
	return objects, nil
}

// ApplyToObjects substitutes within the strings of objects that a renderer has
// already made.
func (s *substitutionSet) ApplyToObjects(objects []manifest.Object) ([]manifest.Object, error) {
	if s.replacer == nil {
		return objects, nil
	}
	for i, object := range objects {
		replaced := manifest.MapStrings(object.Content, func(text string) string { return s.restore(s.replacer.Replace(text)) })
		var err error
		if objects[i], err = manifest.NewObject(replaced, object.Source); err != nil {
			return nil, err
		}
	}
	return objects, nil
}

func (s *substitutionSet) restore(text string) string {
	return token.ReplaceAllStringFunc(text, func(match string) string {
		if index, _ := strconv.Atoi(match[len(tokenPrefix) : len(match)-1]); index < len(s.values) {
			return s.values[index]
		}
		return match
	})
}

// filler puts the values back into one object.
type filler struct {
	*substitutionSet
	gvk schema.GroupVersionKind
}

func (f filler) fill(value any, path []string) any {
	switch value := value.(type) {
	case string:
		bare := strings.HasSuffix(value, "b") && token.FindString(value) == value
		if bare && !f.wantsString(path) {
			return scalar(f.restore(value))
		}
		return f.restore(value)
	case []any:
		for i, element := range value {
			value[i] = f.fill(element, path)
		}
	case map[string]any:
		filled := make(map[string]any, len(value))
		for key, child := range value {
			filled[f.restore(key)] = f.fill(child, append(path, key))
		}
		return filled
	}
	return value
}

// wantsString knows the built-in kinds by their types, and in custom resources
// the fields that are strings by convention.
func (f filler) wantsString(path []string) bool {
	if isStringField(f.gvk, path) {
		return true
	}
	last := path[len(path)-1]
	if len(path) > 1 {
		parent := path[len(path)-2]
		if slices.Contains([]string{"labels", "annotations", "matchLabels", "nodeSelector", "env"}, parent) {
			return true
		}
	}
	return slices.Contains([]string{"name", "namespace", "image", "tag", "args", "command"}, last)
}

// scalar reads a number or a boolean only where it would be written back the same.
func scalar(text string) any {
	if number, err := strconv.ParseInt(text, 10, 64); err == nil && strconv.FormatInt(number, 10) == text {
		return number
	}
	if number, err := strconv.ParseFloat(text, 64); err == nil && decimal.MatchString(text) {
		return number
	}
	if text == "true" || text == "false" {
		return text == "true"
	}
	return text
}

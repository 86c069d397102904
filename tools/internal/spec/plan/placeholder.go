package plan

import (
	"regexp"
	"slices"
	"strings"
)

// Keep in step with k8s/private/placeholders.bzl.
var pattern = regexp.MustCompile(`[\\${]?\{[A-Za-z_][A-Za-z0-9_.-]*\}`)

// Lookup returns a key's value.
type Lookup func(key string) (value string, found bool)

// ExpandPlaceholders replaces each {KEY} in text and lists the keys that lookup lacks.
// Values are not expanded in turn.
//
// \{KEY} stands for the text {KEY}. An unknown ${KEY} or {{KEY}} is somebody
// else's syntax, a shell's or a template's, and stays as it is.
func ExpandPlaceholders(text string, lookup Lookup) (expanded string, missing []string) {
	expanded = pattern.ReplaceAllStringFunc(text, func(match string) string {
		open := strings.LastIndexByte(match, '{')
		prefix, key := match[:open], match[open+1:len(match)-1]
		if prefix == `\` {
			return match[open:]
		}
		if value, found := lookup(key); found && prefix != "{" {
			return prefix + value
		}
		if prefix == "" && !slices.Contains(missing, key) {
			missing = append(missing, key)
		}
		return match
	})
	return expanded, missing
}

// HasPlaceholders reports whether text has any.
func HasPlaceholders(text string) bool { return pattern.MatchString(text) }

// parseStatus reads one of Bazel's workspace status files: a key, a space and a
// value on each line.
func parseStatus(text string) map[string]string {
	values := map[string]string{}
	for line := range strings.Lines(text) {
		if key, value, _ := strings.Cut(strings.TrimRight(line, "\r\n"), " "); key != "" {
			values[key] = value
		}
	}
	return values
}

package manifest

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"

	yamlv2 "go.yaml.in/yaml/v2"
	yamlv3 "go.yaml.in/yaml/v3"
)

var (
	linePrefix = regexp.MustCompile(`^line (\d+): `)
	// The parser counts lines from 0 in these messages, and from 1 in all others.
	zeroBased      = regexp.MustCompile(`^did not find expected (key|'-' indicator|',' or|node content|<document start>)`)
	secretKind     = regexp.MustCompile(`kind["']?\s*:\s*["']?Secret`)
	conflictMarker = regexp.MustCompile(`(?m)^<<<<<<< `)
	unknownAnchor  = regexp.MustCompile(`^unknown anchor '(.*)' referenced`)
	notFinite      = regexp.MustCompile(`(?i)[\s\[,][-+]?\.(inf|nan)\b`)
	quotesAValue   = regexp.MustCompile("^(unknown anchor|invalid map key|unsupported map key|cannot decode|anchor) .*|^(invalid map key):.*")
)

// syntaxError moves the parser's complaint to the line of the file, and adds
// the usual cause where the parser's words hide it.
func syntaxError(file string, c chunk, err error) error {
	message := strings.TrimPrefix(err.Error(), "yaml: ")
	lines := bytes.Split(bytes.TrimSuffix(c.text, []byte("\n")), []byte("\n"))
	index := c.content - c.start
	if match := linePrefix.FindStringSubmatch(message); match != nil {
		message = message[len(match[0]):]
		index, _ = strconv.Atoi(match[1])
		if !zeroBased.MatchString(message) {
			index--
		}
		index = min(max(index, 0), len(lines)-1)
	} else if found := slices.IndexFunc(lines, culprit(message)); found >= 0 {
		index = found
	}
	if secretKind.Match(c.text) {
		message = quotesAValue.ReplaceAllString(message, "$1$2 (quote values that start with *, & or {)")
	}
	line := lines[index]
	switch {
	case bytes.HasPrefix(bytes.TrimLeft(line, " "), []byte("\t")):
		message += "; indent with spaces, not tabs"
	case conflictMarker.Match(c.text):
		index = slices.IndexFunc(lines, conflictMarker.Match)
		message = "a merge conflict starts here; resolve it"
	case bytes.HasPrefix(line, []byte("```")):
		message += "; remove the Markdown fence"
	case containsAny(line, oddSpaces) || containsAny(lines[max(index-1, 0)], oddSpaces):
		message += "; this line or the one above has a no-break or wide space, so type plain ones"
	case strings.HasPrefix(message, "unknown anchor"):
		message += "; an anchor is known only within its own document"
	case bytes.Contains(line, []byte("%{")):
		message += "; is a key missing from `substitutions`?"
	case strings.Contains(message, "map key") && bytes.Contains(c.text, []byte("{{")):
		message += "; a {{template}} is not filled in here"
	}
	return Source{File: file, Line: c.start + index}.Errorf("malformed YAML: %s", message)
}

// culprit returns a test for the line that a message without a line is about.
func culprit(message string) func(line []byte) bool {
	anchor := unknownAnchor.FindStringSubmatch(message)
	return func(line []byte) bool {
		switch {
		case anchor != nil:
			return bytes.Contains(line, []byte("*"+anchor[1]))
		case strings.HasPrefix(message, "control characters"):
			return bytes.ContainsFunc(line, func(r rune) bool { return r != '\t' && unicode.IsControl(r) })
		default:
			return strings.HasPrefix(message, "json: unsupported value") && notFinite.Match(line)
		}
	}
}

// oddBreaks end a line for the parser, but not for editors.
const oddBreaks = "\u0085\u2028\u2029"

// trailingContent catches what the parser would silently drop: it stops reading
// at the end of a first node that is in flow style or indented, and at a directive or a marker.
func trailingContent(c chunk) error {
	if c.isOneBlockMap() {
		return nil
	}
	decoder := yamlv2.NewDecoder(bytes.NewReader(c.text))
	for count := 0; ; count++ {
		var value any
		if err := decoder.Decode(&value); errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		if count > 0 && value != nil {
			return errors.New("a --- follows a Unicode line separator; put it on a line of its own")
		}
	}
}

// isOneBlockMap reports whether the parser surely reads a chunk to its end, as one map or as an error.
func (c chunk) isOneBlockMap() bool {
	first := bytes.SplitN(c.text, []byte("\n"), c.content-c.start+2)[c.content-c.start]
	mayEndEarly := bytes.HasPrefix(c.text, []byte("%")) || bytes.Contains(c.text, []byte("\n%")) ||
		bytes.Contains(c.text, []byte("\n...")) || containsAny(c.text, oddBreaks)
	return startsWithKey(first) && !mayEndEarly
}

// startsWithKey reports whether a line surely opens a map that is not indented.
func startsWithKey(line []byte) bool {
	key, rest, found := bytes.Cut(line, []byte(":"))
	return found && (len(rest) == 0 || rest[0] == ' ') && len(key) > 0 &&
		!bytes.ContainsFunc(key, func(r rune) bool { return !unicode.IsLetter(r) })
}

// at returns the place of a node of the chunk's tree.
func (c chunk) at(file string, node *yamlv3.Node) Source {
	return Source{File: file, Line: c.start + node.Line - 1}
}

// tree parses a chunk again, for the positions that JSON data lacks. It
// returns nil if that fails.
func (c chunk) tree() *yamlv3.Node {
	var root yamlv3.Node
	if yamlv3.Unmarshal(c.text, &root) != nil || len(root.Content) == 0 {
		return nil
	}
	return root.Content[0]
}

func duplicateKey(file string, c chunk) error {
	first, second := findDuplicate(c.tree())
	if second == nil {
		return nil
	}
	hint := ""
	if second.Value == "apiVersion" || second.Value == "kind" {
		hint = "; is a --- missing between two objects?"
	} else if first.Value != second.Value {
		hint = fmt.Sprintf(", since YAML reads %s as the same; quote both", first.Value)
	}
	return c.at(file, second).Errorf(
		"the key %q is already set on line %d%s", second.Value, c.start+first.Line-1, hint)
}

func findDuplicate(node *yamlv3.Node) (first, second *yamlv3.Node) {
	if node == nil {
		return nil, nil
	}
	seen := map[string]*yamlv3.Node{}
	for i, child := range node.Content {
		if node.Kind == yamlv3.MappingNode && i%2 == 0 && child.Kind == yamlv3.ScalarNode && !isMerge(child) {
			name := keyName(child)
			if earlier := seen[name]; earlier != nil {
				return earlier, child
			}
			seen[name] = child
		}
		if first, second = findDuplicate(child); second != nil {
			return first, second
		}
	}
	return nil, nil
}

// lineIndex finds values in a tree. It has the keys of each map that it has been through.
type lineIndex map[*yamlv3.Node]map[string]*yamlv3.Node

// lineOf returns the line of the value at a path of keys and indexes, or of the
// nearest value above it.
func (x lineIndex) lineOf(node *yamlv3.Node, path []any) int {
	for _, step := range path {
		var child *yamlv3.Node
		if i, isIndex := step.(int); isIndex && node.Kind == yamlv3.SequenceNode && i < len(node.Content) {
			child = node.Content[i]
		} else if key, isKey := step.(string); isKey && node.Kind == yamlv3.MappingNode {
			child = x.values(node)[key]
		}
		if child == nil {
			break
		}
		node = child
	}
	return node.Line
}

func (x lineIndex) values(mapping *yamlv3.Node) map[string]*yamlv3.Node {
	if x[mapping] == nil {
		x[mapping] = map[string]*yamlv3.Node{}
		for pair := range slices.Chunk(mapping.Content, 2) {
			x[mapping][pair[0].Value] = pair[1]
		}
	}
	return x[mapping]
}

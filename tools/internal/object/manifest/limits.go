package manifest

import (
	"bytes"
	"errors"
	"fmt"
	"slices"

	yamlv3 "go.yaml.in/yaml/v3"

	"rules_k8s_stack/tools/internal/base/limits"
)

var errTooMany = fmt.Errorf("there are more objects than the limit of %d; split them among several units", limits.Objects)

// CheckAliases refuses YAML whose aliases would grow beyond the limit, or without end.
// Text that a library is to parse goes through it first. Other faults are left to the parser.
func CheckAliases(file string, text []byte) error {
	if !mayHaveAliases(text) {
		return nil
	}
	return checkChunks(file, splitYAML(text))
}

// checkChunks applies the limits that must hold before anything is decoded.
func checkChunks(file string, chunks []chunk) error {
	if len(chunks) > limits.Objects {
		return Source{File: file, Line: chunks[limits.Objects].content}.Errorf("%w", errTooMany)
	}
	var growth expansion
	for _, c := range chunks {
		if !mayHaveAliases(c.text) {
			continue
		}
		if tree := c.tree(); tree != nil {
			growth.sizes = map[*yamlv3.Node]int{}
			if _, err := growth.measure(tree); err != nil {
				return c.at(file, growth.alias).Errorf("%w", err)
			}
		}
	}
	return nil
}

// mayHaveAliases spares most files a second parse: in them, no * is followed by the same byte as an &.
func mayHaveAliases(text []byte) bool {
	if bytes.IndexByte(text, '&') < 0 || bytes.IndexByte(text, '*') < 0 {
		return false
	}
	var startsAnchor [256]bool
	for i := 1; i < len(text); i++ {
		switch before, b := text[i-1], text[i]; {
		case before == '&' && b > ' ':
			startsAnchor[b] = true
		case before == '*' && startsAnchor[b]:
			return true
		}
	}
	return false
}

// expansion adds up what aliases stand for, without expanding them.
type expansion struct {
	// sizes contains the anchored nodes that have been measured to their end.
	sizes map[*yamlv3.Node]int
	added int
	// alias is the last one met.
	alias *yamlv3.Node
}

// valueOverhead is about what a value takes in memory beside its text.
const valueOverhead = 32

func (e *expansion) measure(node *yamlv3.Node) (int, error) {
	if node.Kind == yamlv3.AliasNode {
		size, complete := e.sizes[node.Alias]
		e.alias, e.added = node, e.added+size
		if !complete {
			return 0, errors.New("an alias is inside the value that it stands for")
		}
		if e.added > limits.AliasGrowth {
			return 0, fmt.Errorf("aliases expand to more than the limit of %d MiB; repeat less, or split the file",
				limits.AliasGrowth>>20)
		}
		return size, nil
	}
	total := valueOverhead + len(node.Value)
	for _, child := range node.Content {
		size, err := e.measure(child)
		if err != nil {
			return 0, err
		}
		total += size
	}
	if node.Anchor != "" {
		e.sizes[node] = total
	}
	return total, nil
}

// deeperThan reports whether JSON data has more levels of maps and lists.
func deeperThan(levels int, value any) bool {
	switch value := value.(type) {
	case []any:
		return levels == 0 || slices.ContainsFunc(value, func(element any) bool { return deeperThan(levels-1, element) })
	case map[string]any:
		if levels == 0 {
			return true
		}
		for _, child := range value {
			if deeperThan(levels-1, child) {
				return true
			}
		}
	}
	return false
}

// joinProblems is errors.Join for a list that a wrong file could make endless.
func joinProblems(problems []error) error {
	const most = 100
	problems = slices.DeleteFunc(problems, func(err error) bool { return err == nil })
	if extra := len(problems) - most; extra > 0 {
		problems = append(problems[:most], fmt.Errorf("and %d more", extra))
	}
	return errors.Join(problems...)
}

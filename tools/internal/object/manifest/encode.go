package manifest

import (
	"bufio"
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"strings"

	yamlv2 "go.yaml.in/yaml/v2"
)

// mergeKey, unless quoted, merges its value into the map that has it.
const mergeKey = "<<"

// YAML encodes JSON data with sorted keys, quoting every string that YAML 1.1
// would read as something else.
func YAML(value any) (string, error) {
	text, err := yamlv2.Marshal(value)
	if err != nil || !bytes.Contains(text, []byte(mergeKey+":")) {
		return string(text), err
	}
	// The encoder leaves this key bare, and has no way to ask for quotes. No text contains its own hash.
	standIn := mergeKey + Hash(text)
	text, err = yamlv2.Marshal(renameKey(value, mergeKey, standIn))
	return strings.ReplaceAll(string(text), standIn, `"`+mergeKey+`"`), err
}

// renameKey returns a copy of JSON data in which a key has another name, at any depth.
func renameKey(value any, from, to string) any {
	switch value := value.(type) {
	case []any:
		elements := make([]any, len(value))
		for i, element := range value {
			elements[i] = renameKey(element, from, to)
		}
		return elements
	case map[string]any:
		fields := make(map[string]any, len(value))
		for key, child := range value {
			if key == from {
				key = to
			}
			fields[key] = renameKey(child, from, to)
		}
		return fields
	default:
		return value
	}
}

// WriteYAML writes objects as a YAML stream.
func WriteYAML(w io.Writer, objects []Object) error {
	out := bufio.NewWriter(w)
	for i, object := range objects {
		text, err := YAML(object.Content)
		if err != nil {
			return object.Errorf("encoding as YAML: %w", err)
		}
		if i > 0 {
			text = "---\n" + text
		}
		if _, err := out.WriteString(text); err != nil {
			return err
		}
	}
	return out.Flush()
}

// writeJSON writes objects as one JSON array.
func writeJSON(w io.Writer, objects []Object) error {
	encoder := json.NewEncoder(w)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	return encoder.Encode(Contents(objects))
}

// Write writes objects in the format that a user named: "yaml" or "json".
func Write(w io.Writer, format string, objects []Object) error {
	switch format {
	case "yaml", "text":
		return WriteYAML(w, objects)
	case "json":
		return writeJSON(w, objects)
	default:
		return fmt.Errorf("unknown output format %q; use yaml or json", format)
	}
}

// Contents returns the objects' contents, not copies.
func Contents(objects []Object) []map[string]any {
	contents := make([]map[string]any, len(objects))
	for i, object := range objects {
		contents[i] = object.Content
	}
	return contents
}

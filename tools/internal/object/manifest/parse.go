package manifest

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"strings"

	kjson "sigs.k8s.io/json"
	"sigs.k8s.io/yaml"

	"rules_k8s_stack/tools/internal/base/limits"
	"rules_k8s_stack/tools/internal/base/parallel"
)

// Document is one top-level value of a file, as JSON data.
type Document struct {
	Value  any
	Source Source
	chunk  chunk
}

// Parse returns every object in a YAML or JSON stream. file names it in errors.
func Parse(file string, data []byte) ([]Object, error) {
	documents, err := ParseDocuments(file, data)
	if err != nil {
		return nil, err
	}
	return Objects(documents)
}

// ParseDocuments decodes a YAML or JSON stream as kubectl does (YAML 1.1), but
// refuses a key that is written twice.
func ParseDocuments(file string, data []byte) ([]Document, error) {
	text, err := CleanText(file, data)
	if err != nil {
		return nil, err
	}
	text = joinSurrogates(text)
	var jsonErr error
	if startsLikeJSON(text) {
		var chunks []chunk
		if chunks, jsonErr = splitJSON(file, text); jsonErr == nil {
			return decodeAll(file, chunks, decodeJSON)
		}
	}
	// YAML's flow style starts like JSON, so JSON's complaint counts only for a .json file.
	chunks := splitYAML(text)
	decodeTogether(chunks)
	documents, err := decodeAll(file, chunks, decodeYAML)
	if err != nil && jsonErr != nil && strings.HasSuffix(file, ".json") {
		return nil, jsonErr
	}
	return documents, err
}

func startsLikeJSON(text []byte) bool {
	start := bytes.TrimSpace(text)
	return len(start) > 0 && (start[0] == '{' || start[0] == '[')
}

func decodeAll(file string, chunks []chunk, decode func(string, chunk) (any, error)) ([]Document, error) {
	if err := checkChunks(file, chunks); err != nil {
		return nil, err
	}
	documents := make([]Document, len(chunks))
	problems := make([]error, len(chunks))
	parallel.Each(len(chunks), func(i int) {
		documents[i] = Document{Source: Source{File: file, Line: chunks[i].content}, chunk: chunks[i]}
		documents[i].Value, problems[i] = decode(file, chunks[i])
		if deeperThan(limits.Nesting, documents[i].Value) {
			documents[i].Value, problems[i] = nil, documents[i].Source.Errorf("%w", limits.ErrNesting)
		}
	})
	return documents, joinProblems(problems)
}

func splitJSON(file string, text []byte) ([]chunk, error) {
	var chunks []chunk
	decoder := json.NewDecoder(bytes.NewReader(text))
	line, counted := 1, 0
	lineAt := func(offset int) int {
		line += bytes.Count(text[counted:max(offset, counted)], []byte("\n"))
		counted = max(offset, counted)
		return line
	}
	for len(chunks) <= limits.Objects { // One too many is enough for a refusal.
		var raw json.RawMessage
		err := decoder.Decode(&raw)
		if errors.Is(err, io.EOF) {
			return chunks, nil
		}
		if err != nil {
			offset := len(text) - 1
			if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
				offset = min(int(syntax.Offset)-1, offset)
			}
			return nil, Source{File: file, Line: lineAt(offset)}.Errorf("malformed JSON: %w", err)
		}
		start := lineAt(int(decoder.InputOffset()) - len(raw))
		chunks = append(chunks, chunk{text: raw, start: start, content: start})
	}
	return chunks, nil
}

func decodeJSON(file string, c chunk) (any, error) {
	var value any
	duplicates, err := kjson.UnmarshalStrict(c.text, &value, kjson.DisallowDuplicateFields)
	if err == nil && len(duplicates) > 0 {
		if placed := duplicateKey(file, c); placed != nil {
			return nil, placed
		}
		err = duplicates[0]
	}
	if err != nil {
		return nil, Source{File: file, Line: c.content}.Errorf("malformed JSON: %w", err)
	}
	return value, nil
}

func decodeYAML(file string, c chunk) (any, error) {
	if c.decoded != nil {
		return c.decoded, oddIndentation(file, c)
	}
	if value, ok := decodePlain(c.text); ok && !deeperThan(limits.Nesting, value) && trailingContent(c) == nil {
		return value, oddIndentation(file, c)
	}
	data, err := yaml.YAMLToJSONStrict(c.text)
	if err != nil && strings.Contains(err.Error(), "already set in map") {
		if err := duplicateKey(file, c); err != nil {
			return nil, err
		}
		// The strict parser also objects to overriding a merged key, which is legal.
		if data, err = yaml.YAMLToJSON(c.text); err == nil {
			if err := overriddenByMerge(file, c); err != nil {
				return nil, err
			}
		}
	}
	if err == nil {
		err = trailingContent(c)
	}
	if err != nil {
		return nil, syntaxError(file, c, err)
	}
	var value any
	if err := DecodeJSON(data, &value); err != nil {
		return nil, Source{File: file, Line: c.content}.Errorf("malformed YAML: %w", err)
	}
	// To the parser, 80 and "80" are two keys, of which JSON then keeps either.
	if hasScalarKey(value) {
		if err := duplicateKey(file, c); err != nil {
			return nil, err
		}
	}
	return value, oddIndentation(file, c)
}

// DecodeJSON is json.Unmarshal with whole numbers kept as int64.
func DecodeJSON(data []byte, into any) error {
	return kjson.UnmarshalCaseSensitivePreserveInts(data, into)
}

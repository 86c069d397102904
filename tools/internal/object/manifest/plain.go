package manifest

import (
	"bytes"
	"runtime"
	"slices"
	"unicode/utf8"

	yamlv2 "go.yaml.in/yaml/v2"

	"rules_k8s_stack/tools/internal/base/limits"
	"rules_k8s_stack/tools/internal/base/parallel"
)

// decodeTogether sets decoded on the chunks that are small and simple. It gives many to one parser,
// since a new one allocates more for its buffers than for such a document.
func decodeTogether(chunks []chunk) {
	const smallText, mostInBatch = 16 << 10, 64
	if len(chunks) < 2 || len(chunks) > limits.Objects {
		return
	}
	batches := slices.Collect(slices.Chunk(chunks, min(mostInBatch, 1+len(chunks)/runtime.GOMAXPROCS(0))))
	parallel.Each(len(batches), func(i int) {
		var stream bytes.Buffer
		var simple []*chunk
		for j := range batches[i] {
			if c := &batches[i][j]; len(c.text) <= smallText && c.isOneBlockMap() && !mayHaveAliases(c.text) {
				if !isMarker(c.text, "---") {
					stream.WriteString("---\n")
				}
				stream.Write(c.text)
				simple = append(simple, c)
			}
		}
		decoder := yamlv2.NewDecoder(&stream)
		decoder.SetStrict(true)
		for _, c := range simple {
			var value any
			if decoder.Decode(&value) != nil {
				return // The rest are decoded one by one, which tells whose fault it is.
			}
			if value, ok := asJSON(value); ok {
				c.decoded = value
			}
		}
	})
}

// decodePlain spares most YAML the way through JSON text, which takes a third of the time. It gives
// up on a fault, and on any value that JSON might change: a fraction, binary data, a key that is no string.
func decodePlain(text []byte) (_ any, ok bool) {
	var value any
	if yamlv2.UnmarshalStrict(text, &value) != nil {
		return nil, false
	}
	return asJSON(value)
}

func asJSON(value any) (_ any, ok bool) {
	switch typed := value.(type) {
	case nil, bool:
		return value, true
	case string:
		return value, utf8.ValidString(typed)
	case int:
		return int64(typed), true
	case []any:
		for i, element := range typed {
			if typed[i], ok = asJSON(element); !ok {
				return nil, false
			}
		}
		return value, true
	case map[any]any:
		fields := make(map[string]any, len(typed))
		for key, child := range typed {
			name, isText := key.(string)
			if fields[name], ok = asJSON(child); !ok || !isText || !utf8.ValidString(name) {
				return nil, false
			}
		}
		return fields, true
	default:
		return nil, false
	}
}

package manifest

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"sync"
)

// Hash returns a short digest of JSON data, the same for equal data. Digests are stored, so
// it must stay that of the line that a json.Encoder writes.
func Hash(value any) string {
	text := hashBuffers.Get().(*[]byte)
	defer hashBuffers.Put(text)
	*text = append(appendJSON((*text)[:0], value), '\n')
	sum := sha256.Sum256(*text)
	return hex.EncodeToString(sum[:12])
}

var hashBuffers = sync.Pool{New: func() any { return new([]byte) }}

// appendJSON walks maps and lists itself, since json.Marshal is several times slower at that.
func appendJSON(text []byte, value any) []byte {
	switch value := value.(type) {
	case string:
		if !needsEscapes(value) {
			return appendQuoted(text, value)
		}
	case int64:
		return strconv.AppendInt(text, value, 10)
	case bool:
		return strconv.AppendBool(text, value)
	case []any:
		if len(value) > 0 {
			text = append(text, '[')
			for _, element := range value {
				text = append(appendJSON(text, element), ',')
			}
			return append(text[:len(text)-1], ']')
		}
	case map[string]any:
		keys := make([]string, 0, 8)
		for key := range value {
			keys = append(keys, key)
		}
		if slices.Sort(keys); len(keys) > 0 && !slices.ContainsFunc(keys, needsEscapes) {
			text = append(text, '{')
			for _, key := range keys {
				text = append(appendJSON(append(appendQuoted(text, key), ':'), value[key]), ',')
			}
			return append(text[:len(text)-1], '}')
		}
	}
	encoded, err := json.Marshal(value)
	if err != nil {
		panic(fmt.Sprintf("hashing data that is not JSON: %v", err))
	}
	return append(text, encoded...)
}

func appendQuoted(text []byte, plain string) []byte {
	return append(append(append(text, '"'), plain...), '"')
}

func needsEscapes(text string) bool {
	for i := range len(text) {
		if b := text[i]; b < ' ' || b > '~' || b == '"' || b == '\\' || b == '<' || b == '>' || b == '&' {
			return true
		}
	}
	return false
}

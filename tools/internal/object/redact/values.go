package redact

import (
	"encoding/base64"
	"fmt"
	"strings"

	"rules_k8s_stack/tools/internal/object/manifest"
)

// minLength spares words so short that masking them would garble every message
// and, by the gaps, give them away.
const minLength = 4

// minLengthInManifests is higher, since "postgres" is a user name in a Secret and
// an image elsewhere.
const minLengthInManifests = 10

// minLineInManifests is higher still, since files share their short lines.
const minLineInManifests = 16

// valuesOf returns the scalars of a Secret that are not known to be harmless.
func valuesOf(secret map[string]any) (values []string) {
	// These are hidden, but their words stand in every other object too.
	secret = manifest.With(secret, nil, "metadata", "managedFields")
	for key, value := range manifest.Map(secret, "metadata", "annotations") {
		if _, isText := value.(string); isText {
			secret = manifest.With(secret, nil, "metadata", "annotations", key)
		}
	}
	harmless.filter(secret, nil, func(value, _ any) any {
		values = append(values, scalars(value)...)
		return nil
	})
	return values
}

func scalars(value any) (found []string) {
	switch value := value.(type) {
	case nil:
	case []any:
		for _, element := range value {
			found = append(found, scalars(element)...)
		}
	case map[string]any:
		for key, child := range value {
			if found = append(found, scalars(child)...); !validKey.MatchString(key) {
				found = append(found, key)
			}
		}
	default:
		found = []string{fmt.Sprint(value)}
	}
	return found
}

// spellings maps each text to look for, with its white space collapsed, to whether it is
// masked in manifests too. Escapes are not among them: those are undone in what is searched.
type spellings map[string]bool

// learn adds a value, which may be in base64. A random one is no common word, however short.
func (s spellings) learn(value string, random bool) {
	add := func(text string, minInManifests int) {
		text = strings.TrimSpace(text)
		if collapsed := (view{text: text}).decode(spaces).text; len(text) >= minLength && len(collapsed) >= prefixLength {
			s[collapsed] = s[collapsed] || random || len(text) >= minInManifests
		}
	}
	addWithEmbedded := func(text string, minInManifests int) {
		add(text, minInManifests)
		if text = strings.TrimSpace(text); len(text) >= minInManifests {
			for _, spelling := range withinBase64(text) {
				s[spelling] = true
			}
		}
	}
	// A kubeconfig has its key in base64, and may be in base64 itself.
	forms := []string{value, base64.StdEncoding.EncodeToString([]byte(value))}
	if decoded, err := base64.StdEncoding.DecodeString(value); err == nil {
		add(forms[1], minLengthInManifests)
		forms[1] = string(decoded)
	}
	for _, text := range forms {
		addWithEmbedded(text, minLengthInManifests)
		// Logs come a line at a time, a tail may begin in the middle of a key file, and YAML indents one.
		for line := range strings.FieldsFuncSeq(text, func(r rune) bool { return r == '\n' || r == '\r' }) {
			if line != text {
				addWithEmbedded(line, minLineInManifests)
			}
		}
	}
}

// withinBase64 returns what a value comes to inside a longer text in base64, such as the
// "user:password" of a header. That depends on where it starts in a group of three bytes.
func withinBase64(value string) (spellings []string) {
	for offset := range 3 {
		encoded := base64.RawStdEncoding.EncodeToString(append(make([]byte, offset), value...))
		// The characters at either end may contain bits of the neighbours too.
		spellings = append(spellings, encoded[(offset*8+5)/6:(offset+len(value))*8/6])
	}
	return spellings
}

package render

import (
	"bytes"
	"encoding/base64"
	"unicode/utf8"

	"rules_k8s_stack/tools/internal/base/files"
	"rules_k8s_stack/tools/internal/object/manifest"
	"rules_k8s_stack/tools/internal/spec/configref"
	"rules_k8s_stack/tools/internal/spec/plan"
)

// maxConfigMapSize is the API server's limit on the values together. Keys don't count, nor
// does the base64 in which binaryData travels.
const maxConfigMapSize = 1 << 20

// The encodings of a compressed ConfigMap.
const (
	// GzipBase64 is operator-registry's: the stored bytes are themselves base64 text.
	GzipBase64 = "gzip+base64"
	Gzip       = "gzip"
)

// plainConfigMap returns the ConfigMap before compression.
func plainConfigMap(recipe plan.ConfigMap, locate plan.Locator) (manifest.Object, error) {
	values, err := gather(recipe, locate)
	if err != nil {
		return manifest.Object{}, err
	}
	object := recipe.Object("ConfigMap")
	if recipe.HashSuffix {
		object.Content = manifest.With(object.Content, "true", "metadata", "annotations", configref.HashSuffixAnnotation)
	}
	data, binary := map[string]any{}, map[string]any{}
	for key, value := range values {
		if isText(value.content) {
			data[key] = string(value.content)
		} else {
			binary[key] = base64.StdEncoding.EncodeToString(value.content)
		}
	}
	for field, values := range map[string]map[string]any{"data": data, "binaryData": binary} {
		if len(values) > 0 {
			object.Content[field] = values
		}
	}
	return object, nil
}

// isText leaves out the characters that JSON passes as they are and YAML refuses or
// changes, since the server reads an apply as YAML.
func isText(content []byte) bool {
	return utf8.Valid(content) && !bytes.ContainsFunc(content, func(r rune) bool {
		return r == 0 || (r >= 0x7f && r <= 0x9f) || r == 0xfffe || r == 0xffff
	})
}

// packConfigMap compresses what plainConfigMap returned if the recipe says so, and refuses one that the server would.
func packConfigMap(object manifest.Object, recipe plan.ConfigMap) (manifest.Object, error) {
	values := map[string][]byte{}
	for key, text := range manifest.StringMap(object.Content, "binaryData") {
		values[key], _ = base64.StdEncoding.DecodeString(text) // plainConfigMap has encoded it.
	}
	for key, text := range manifest.StringMap(object.Content, "data") {
		values[key] = []byte(text)
	}
	plain := size(values)
	if recipe.Encoding == "" && plain <= maxConfigMapSize {
		return object, nil
	}

	for key, value := range values {
		values[key] = compress(value, recipe.Encoding)
	}
	const advice = "split it, or put the files in an image or a volume"
	switch packed := size(values); {
	case recipe.Encoding == "" && packed <= maxConfigMapSize:
		return object, object.Errorf("its data is %d bytes, over the limit of %d; "+
			"with `compress = \"gzip\"` it would be %d bytes", plain, maxConfigMapSize, packed)
	case recipe.Encoding == "":
		return object, object.Errorf("its data is %d bytes, over the limit of %d, "+
			"and would still be %d bytes compressed; %s", plain, maxConfigMapSize, packed, advice)
	case packed > maxConfigMapSize:
		return object, object.Errorf("its data is %d bytes, and %d bytes as %s, over the limit of %d; %s",
			plain, packed, recipe.Encoding, maxConfigMapSize, advice)
	}
	binary := map[string]any{}
	for key, value := range values {
		binary[key] = base64.StdEncoding.EncodeToString(value)
	}
	object.Content = manifest.With(manifest.With(object.Content, nil, "data"), binary, "binaryData")
	object.Content = manifest.With(object.Content, recipe.Encoding, "metadata", "annotations", recipe.EncodingAnnotation)
	return object, nil
}

func size(values map[string][]byte) (total int) {
	for _, value := range values {
		total += len(value)
	}
	return total
}

func compress(value []byte, encoding string) []byte {
	packed := files.Compress(value, files.Small)
	if encoding == Gzip {
		return packed
	}
	return base64.StdEncoding.AppendEncode(nil, packed)
}

// Package secret gives the Secrets of k8s_secret their values. A build knows only
// where those will come from, and leaves a marker in their place.
package secret

import (
	"rules_k8s_stack/tools/internal/object/manifest"
	"rules_k8s_stack/tools/internal/spec/secretsource"
)

// sourcesAnnotation takes the marker's place once the values are there. An edit of a
// SOPS file changes it, and so shows even where no key is at hand.
const sourcesAnnotation = "k8s-stack/sources"

// WithValues returns a marked Secret with its data, which is in base64.
func WithValues(object manifest.Object, data map[string]string) manifest.Object {
	sources := object.Annotation(secretsource.MarkerAnnotation)
	content := manifest.With(object.Content, sources, "metadata", "annotations", sourcesAnnotation)
	content = manifest.With(content, nil, "metadata", "annotations", secretsource.MarkerAnnotation)
	for key, value := range data {
		content = manifest.With(content, value, "data", key)
	}
	object.Content = content
	return object
}

package helm

import (
	"regexp"
	"slices"
	"strings"

	"sigs.k8s.io/yaml"

	"rules_k8s_stack/tools/internal/object/hook"
	"rules_k8s_stack/tools/internal/object/manifest"
)

// separator is Helm's, which unlike YAML's needs no line break after it: templates
// trim that away all the time.
var separator = regexp.MustCompile(`(?m)^---[ \t]*`)

// parseOutput reads what a template printed. Unlike manifest.Parse it lets the last
// of two equal keys win, as published charts rely on.
func parseOutput(file, text string) ([]manifest.Object, error) {
	source := manifest.Source{File: file}
	var documents []manifest.Document
	parts, err := splitOutput(text)
	if err != nil {
		return nil, source.Errorf("its output is not valid YAML: %w; look for a value that needs `quote`, or a wrong `indent`", err)
	}
	for _, part := range parts {
		document := manifest.Document{Source: source}
		data, err := yaml.YAMLToJSON([]byte(part))
		if err == nil {
			err = manifest.DecodeJSON(data, &document.Value)
		}
		if err != nil {
			return nil, source.Errorf("its output is not valid YAML: %s, counting from the start of the printed document; "+
				"look for a value that needs `quote`, or a wrong `indent`", strings.TrimPrefix(err.Error(), "yaml: "))
		}
		documents = append(documents, document)
	}
	return manifest.Objects(documents)
}

// splitOutput cuts a template's output where Helm does, and then also between the
// documents of which a parser would read only the first.
func splitOutput(text string) (documents []string, err error) {
	for _, part := range separator.Split(strings.TrimLeft(text, " \t\r\n"), -1) {
		standard, err := manifest.Standardize("the printed document", []byte(strings.TrimLeft(part, " \t\r\n")+finalNewline(part)))
		if err != nil {
			return nil, err
		}
		documents = append(documents, strings.SplitAfter(string(standard), "\n---\n")...)
	}
	return documents, nil
}

// finalNewline returns what Helm adds to a document, which a last block scalar keeps.
func finalNewline(text string) string {
	if strings.HasSuffix(text, "\n") {
		return ""
	}
	return "\n"
}

var (
	testEvents = []string{"test", "test-success"}
	hookEvents = append([]string{
		"pre-install", "post-install", "pre-upgrade", "post-upgrade", "pre-delete", "post-delete", "pre-rollback", "post-rollback",
	}, testEvents...)
)

// skips reports whether an object is a hook that the options leave out, or one for
// an event that Helm doesn't know and so drops. A misspelt one stays, for validation to report.
func (r *renderer) skips(object manifest.Object) bool {
	events, isHook := object.Annotations()["helm.sh/hook"]
	if !isHook {
		return false
	}
	if hook.CheckSpelling(object) != nil {
		return r.SkipHooks
	}
	for event := range strings.SplitSeq(strings.ToLower(events), ",") {
		event = strings.TrimSpace(event)
		if !slices.Contains(hookEvents, event) || (r.SkipTests && slices.Contains(testEvents, event)) {
			return true
		}
	}
	return r.SkipHooks
}

package jsonnet

import (
	"fmt"
	"slices"
	"strings"

	"rules_k8s_stack/tools/internal/object/manifest"
)

// inlineEnvironment is Tanka's Environment object, which contains its objects in `data`.
type inlineEnvironment struct {
	content map[string]any
	at      string
}

func isInlineEnvironment(content map[string]any) bool {
	return content["kind"] == "Environment" && strings.HasPrefix(manifest.String(content, "apiVersion"), "tanka.dev/")
}

// enter collects the objects of the only inline environment, or of the one named.
func (f *flattener) enter(name string) {
	environments := f.environments
	var names []string
	for _, environment := range environments {
		names = append(names, manifest.String(environment.content, "metadata", "name"))
	}
	chosen := 0
	if len(names) > 1 {
		if chosen = indexOfName(names, name); chosen < 0 {
			f.problems = append(f.problems, &EnvironmentError{Want: WantName, Err: fmt.Errorf(
				"%s: the environment's name, %q, must match exactly one of the program's Tanka environments: %s",
				f.file, name, strings.Join(names, ", "))})
			return
		}
	}
	environment, first := environments[chosen], len(f.objects)
	f.visit(environment.content["data"], environment.at+".data")
	if len(f.environments) > len(environments) {
		f.problems = append(f.problems,
			f.source(f.environments[len(environments)].at).Errorf("one Tanka environment cannot contain another"))
	}
	for _, object := range f.objects[first:] {
		environment.applyDefaults(object)
	}
}

// indexOfName finds the one match of a whole name or else of a last part, as in environments/prod.
func indexOfName(names []string, name string) int {
	for _, matches := range []func(string) bool{
		func(candidate string) bool { return candidate == name },
		func(candidate string) bool { return strings.HasSuffix(candidate, "/"+name) },
	} {
		if i := slices.IndexFunc(names, matches); i >= 0 && !slices.ContainsFunc(names[i+1:], matches) {
			return i
		}
	}
	return -1
}

func (e inlineEnvironment) applyDefaults(object manifest.Object) {
	if object.Annotation("tanka.dev/namespaced") != "false" {
		defaultNamespace(object, manifest.String(e.content, "spec", "namespace"))
	}
	metadata := manifest.Map(object.Content, "metadata")
	for _, field := range []string{"labels", "annotations"} {
		for key, value := range manifest.StringMap(e.content, "spec", "resourceDefaults", field) {
			if metadata[field] == nil {
				metadata[field] = map[string]any{}
			}
			if entries := manifest.Map(metadata, field); entries[key] == nil {
				entries[key] = value
			}
		}
	}
}

// defaultNamespace gives an object a namespace, unless it has one or is known to need none.
func defaultNamespace(object manifest.Object, namespace string) {
	namespaced, known := manifest.BuiltinScope(object.GroupKind())
	metadata := manifest.Map(object.Content, "metadata")
	if metadata != nil && namespace != "" && object.Namespace() == "" && (namespaced || !known) {
		metadata["namespace"] = namespace
	}
}

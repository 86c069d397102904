package kustomize

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"rules_k8s_stack/tools/internal/object/manifest"
)

const (
	web      = `{apiVersion: apps/v1, kind: Deployment, metadata: {name: web, labels: {tier: front}}, spec: {template: {spec: {containers: [{name: a, image: a}, {name: b, image: b}]}}}}`
	settings = `{apiVersion: v1, kind: ConfigMap, metadata: {name: web}, data: {flag: "on", id: "0123", size: "1e3"}}`
)

func mustParse(t *testing.T, documents ...string) []manifest.Object {
	t.Helper()
	objects, err := manifest.Parse("objects.yaml", []byte(strings.Join(documents, "\n---\n")))
	if err != nil {
		t.Fatal(err)
	}
	return objects
}

func apply(t *testing.T, text string) ([]manifest.Object, error) {
	t.Helper()
	patches, err := ParsePatches("patch.yaml", []byte(text))
	if err != nil {
		return nil, err
	}
	return ApplyPatches(mustParse(t, web, settings), patches, "shop")
}

func TestPatches(t *testing.T) {
	for name, test := range map[string]struct {
		patch string
		want  []string
	}{
		"merges a list by its key": {
			`{apiVersion: apps/v1, kind: Deployment, metadata: {name: web, namespace: shop}, spec: {template: {spec: {containers: [{name: a, image: c}]}}}}`,
			[]string{strings.Replace(web, "image: a", "image: c", 1), settings},
		},
		"keeps strings and removes nulls": {
			`{apiVersion: v1, kind: ConfigMap, metadata: {name: web}, data: {size: null, flag: "no"}}`,
			[]string{web, `{apiVersion: v1, kind: ConfigMap, metadata: {name: web}, data: {flag: "no", id: "0123"}}`},
		},
		"deletes": {`{apiVersion: v1, kind: ConfigMap, metadata: {name: web}, $patch: delete}`, []string{web}},
		"runs operations": {
			`{target: {kind: ConfigMap}, patch: [{op: replace, path: /data/id, value: "yes"}]}`,
			[]string{web, strings.Replace(settings, "0123", "yes", 1)},
		},
		"merges into a selection": {
			"target: {labelSelector: tier=front}\npatch: |\n  spec: {replicas: 3}",
			[]string{strings.Replace(web, "spec: {", "spec: {replicas: 3, ", 1), settings},
		},
	} {
		t.Run(name, func(t *testing.T) {
			got, err := apply(t, test.patch)
			if err != nil {
				t.Fatal(err)
			}
			if diff := cmp.Diff(manifest.Contents(mustParse(t, test.want...)), manifest.Contents(got)); diff != "" {
				t.Error(diff)
			}
		})
	}
}

func TestMistakes(t *testing.T) {
	for patch, want := range map[string]string{
		`{apiVersion: v1, kind: ConfigMap, metadata: {name: w}}`:              "patch.yaml:1: the patch matches no object",
		`[{op: remove, path: /data}]`:                                         "`target` and `patch`",
		`{target: {kidn: ConfigMap}, patch: []}`:                              `unknown field "kidn"`,
		`{target: {kind: ConfigMap}, patch: [{op: remove, path: /data/not}]}`: "patching ConfigMap web",
	} {
		if _, err := apply(t, patch); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q in it", patch, err, want)
		}
	}
}

package hook

import (
	"slices"
	"strings"
	"testing"

	helm "helm.sh/helm/v4/pkg/release/v1/util"

	"rules_k8s_stack/tools/internal/object/manifest"
)

func object(kind string, annotations map[string]any) manifest.Object {
	return manifest.Object{Content: map[string]any{
		"apiVersion": "v1", "kind": kind, "metadata": map[string]any{"name": "same", "annotations": annotations},
	}}
}

func TestKindsGoInHelmsOrder(t *testing.T) {
	// Lists are taken apart when they are read.
	kinds := slices.DeleteFunc(slices.Clone(helm.InstallOrder), func(kind string) bool { return strings.HasSuffix(kind, "List") })
	kinds = append(kinds, "Certificate", "Widget")
	for i, kind := range kinds[1:] {
		if Compare(object(kinds[i], nil), object(kind, nil)) >= 0 {
			t.Errorf("%s doesn't come before %s", kinds[i], kind)
		}
	}
}

func TestAnEmptyPolicyIsNotTheDefault(t *testing.T) {
	if !Deletes(object("ConfigMap", nil), BeforeCreation) {
		t.Error("a hook without a policy is not replaced")
	}
	if Deletes(object("ConfigMap", map[string]any{policyAnnotation: ""}), BeforeCreation) {
		t.Error("a hook with an empty policy is replaced")
	}
}

func TestMisspeltEvents(t *testing.T) {
	for events, meant := range map[string]string{
		"pre-install, Post-Upgrade": "", "crd-install": "", "test-success": "", "test-failure": "", "PreSync": "", "": "",

		"pre-instal":               "pre-install",
		"pre-install,post_upgrade": "post-upgrade",
		"crd-install,preinstall":   "pre-install",
		"pre-uninstall":            "pre-delete",
		"pre-install pre-upgrade":  "pre-install,pre-upgrade",
	} {
		err := CheckSpelling(object("Job", map[string]any{eventsAnnotation: events}))
		if (err == nil) != (meant == "") || (err != nil && !strings.HasSuffix(err.Error(), `did you mean "`+meant+`"?`)) {
			t.Errorf("%q: got %v, want the suggestion %q", events, err, meant)
		}
	}
}

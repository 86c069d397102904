package load

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"rules_k8s_stack/tools/internal/spec/bundle"
	"rules_k8s_stack/tools/internal/spec/plan"
)

func TestABundleGetsNoProgramRun(t *testing.T) {
	for name, node := range map[string]plan.Node{
		"a resolver":   {Compat: plan.NodeCompat{RunsProgram: true}},
		"a kubeconfig": {Pins: plan.Destination{Kubeconfig: &plan.File{Short: "kubeconfig"}}},
	} {
		node.Label, node.Kind = "//:app", plan.Unit
		text, err := json.Marshal(plan.Plan{Versioned: plan.Versioned{Version: plan.Version}, Root: node.Label, Nodes: []plan.Node{node}})
		if err != nil {
			t.Fatal(err)
		}
		unpacked := &bundle.Unpacked{Index: bundle.Index{Workspace: "_main"}, Tree: t.TempDir()}
		if err := os.WriteFile(filepath.Join(unpacked.Tree, "plan.json"), text, 0o600); err != nil {
			t.Fatal(err)
		}
		source, err := FromBundle(unpacked, Bundled{Environment: bundle.Environment{Plan: plan.File{Short: "../plan.json"}}})
		if err != nil {
			t.Fatal(err)
		}
		if _, err := Load(t.Context(), source, Options{Offline: true}); err == nil || !strings.Contains(err.Error(), "which is not allowed") {
			t.Errorf("%s: got %v", name, err)
		}
	}
}

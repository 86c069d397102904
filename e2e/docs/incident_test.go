package docs

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"rules_k8s_stack/e2e/fakebazel"
	"rules_k8s_stack/e2e/testcluster"
)

const incidentSources = `
-- BUILD.bazel --
load("@rules_k8s_stack//k8s:defs.bzl", "k8s_bundle", "k8s_environment", "k8s_object", "k8s_stack")

k8s_environment(name = "prod", namespace = "prod", protected = True)

k8s_object(name = "prices", template = "prices.yaml")

k8s_object(name = "api", template = "api.yaml")

k8s_stack(name = "api_stack", objects = [":api"])

k8s_stack(name = "shop", objects = [":prices"], deps = [":api_stack"])

k8s_bundle(name = "release", target = ":shop", environments = [":prod"])

k8s_bundle(name = "hotfix", target = ":api_stack", environments = [":prod"])
-- prices.yaml --
{apiVersion: v1, kind: ConfigMap, metadata: {name: prices}, data: {teapot: "20"}}
-- api.yaml --
apiVersion: apps/v1
kind: Deployment
metadata: {name: api}
spec:
  selector: {matchLabels: {app: api}}
  template:
    metadata: {labels: {app: api}}
    spec:
      terminationGracePeriodSeconds: 1
      containers:
      - name: api
        image: IMAGE
        command: [sh, -c, 'SCRIPT']
        readinessProbe: {exec: {command: [test, -e, /tmp/up]}, periodSeconds: 1, timeoutSeconds: 10}
`

// TestIncident follows the runbook on the real node, in a directory that has only bundles.
func TestIncident(t *testing.T) {
	cluster, home := testcluster.Real(t), t.TempDir()
	for _, bundle := range []struct{ name, target, script string }{
		{"good", "release", "touch /tmp/up; sleep 1d"},
		{"bad", "release", "echo cannot read the price list; sleep 1d"},
		{"next", "release", "echo more features; sleep 1d"},
		{"fix", "hotfix", "echo serving the fix; touch /tmp/up; sleep 1d"},
	} {
		w := fakebazel.New(t)
		w.Write(t, strings.NewReplacer("IMAGE", cluster.Busybox(t), "SCRIPT", bundle.script).Replace(incidentSources))
		must(t, w.Build("//:"+bundle.target))
		data, err := os.ReadFile(filepath.Join(w.Bin(), bundle.target+".bundle.tar.gz"))
		must(t, err)
		must(t, os.WriteFile(filepath.Join(home, bundle.name+".bundle.tar.gz"), data, 0o644))
	}
	path := filepath.Dir(testcluster.Binary(t, "applier")) + string(os.PathListSeparator) + os.Getenv("PATH")
	s := &shell{
		dir: home, state: filepath.Join(t.TempDir(), "state"),
		env: append(os.Environ(), "KUBECONFIG="+cluster.Kubeconfig, "PATH="+path, "TMPDIR="+t.TempDir()),
	}
	s.replay(t, block{lines: []string{
		"$ K8S_STACK_AUTHOR=pipeline applier apply --bundle good.bundle.tar.gz --yes --create-namespace",
		"$ K8S_STACK_AUTHOR=pipeline applier apply --bundle bad.bundle.tar.gz --yes --timeout=3s",
		"$ echo $?",
		"2",
		// On a busy machine the pod may not have started by then.
		"$ for i in $(seq 300); do applier logs --id shop -n prod | grep 'price list' && break; sleep 1; done",
	}})
	for _, b := range readPage(t, "docs/guides/incident.md").blocks {
		if b.language == "console" {
			s.replay(t, b)
		}
	}
	s.replay(t, block{lines: []string{
		"$ applier apply --bundle good.bundle.tar.gz --yes",
		"warning: …//:api_stack…",
	}})
}

package docs

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"rules_k8s_stack/e2e/testbazel"
	"rules_k8s_stack/e2e/testcluster"
)

// caption is the first line of a block that shows a file, or more of one.
var caption = regexp.MustCompile(`^(?:#|//) (\S+?)(, continued)?$`)

func TestTutorial(t *testing.T) {
	home := t.TempDir()
	must(t, os.Symlink(testbazel.Checkout(t), filepath.Join(home, "rules_k8s_stack")))
	w := testbazel.New(t)
	w.Dir = filepath.Join(home, "shop") // The reader makes it.
	s := newShell(t, w, home)
	t.Cleanup(func() { s.run(t, "devcluster down .cluster") })

	deploy, release := readPage(t, "docs/tutorial/first-deploy.md"), readPage(t, "docs/tutorial/first-release.md")
	for _, b := range slices.Concat(deploy.blocks, release.blocks) {
		if b.language == "console" {
			s.replay(t, b)
			continue
		}
		if b.language == "text" {
			s.running.expect(t, b.text())
			continue
		}
		match := caption.FindStringSubmatch(b.lines[0])
		if match == nil {
			t.Fatalf("a block is neither commands nor a file:\n%s", b.text())
		}
		text := b.text()
		if match[2] != "" {
			text = w.Read(t, match[1]) + text
		}
		w.Write(t, "-- "+match[1]+" --\n"+text)
	}
}

// readmeSources are the files that the README's BUILD file names.
const readmeSources = `
-- db.yaml --
apiVersion: apps/v1
kind: StatefulSet
metadata: {name: db}
spec:
  selector: {matchLabels: {app: db}}
  template:
    metadata: {labels: {app: db}}
    spec: {containers: [{name: db, image: "postgres:17"}]}
-- api.yaml --
apiVersion: apps/v1
kind: Deployment
metadata: {name: api}
spec:
  selector: {matchLabels: {app: api}}
  template:
    metadata: {labels: {app: api}}
    spec: {containers: [{name: api, image: shop/api}]}
-- server/BUILD.bazel --
load("@rules_k8s_stack//image:defs.bzl", "scratch_image")

scratch_image(name = "image", files = {"main": "/server"}, visibility = ["//visibility:public"])
-- server/main --
a program
`

func TestReadme(t *testing.T) {
	cluster := testcluster.Shared(t)
	w := testbazel.New(t)
	w.Env = append(w.Env, "KUBECONFIG="+cluster.Kubeconfig)
	w.Write(t, readmeSources)
	s := newShell(t, w, w.Dir)

	for _, b := range readPage(t, "README.md").blocks {
		switch b.language {
		case "starlark":
			w.Write(t, "-- BUILD.bazel --\n"+strings.ReplaceAll(b.text(), "registry.example", cluster.Registry))
		case "console":
			s.replay(t, b)
		default:
			for _, line := range b.lines {
				// The first is TestDemo's, and the second is what runs this.
				command, _, _ := strings.Cut(line, "#")
				if !slices.Contains([]string{"./dev demo", "./dev test"}, strings.TrimSpace(command)) {
					t.Errorf("nothing runs: %s", line)
				}
			}
		}
	}
}

// TestDemo runs what `./dev demo` does once it has the programs, on a copy of the example.
func TestDemo(t *testing.T) {
	w := testbazel.Example(t, "shop")
	root := t.TempDir()
	must(t, os.Mkdir(filepath.Join(root, "examples"), 0o755))
	must(t, os.Symlink(w.Dir, filepath.Join(root, "examples", "shop")))
	newShell(t, w, root).replay(t, block{lines: []string{
		"$ '" + filepath.Join(testbazel.Checkout(t), "scripts", "demo.sh") + "'",
		"apply: 14 created …",
		"deployment.apps/frontend …",
		"For sale: kettle, teapot, toaster",
		"Thank you. Your teapot is order 1, and number 1 in the queue for shipping.",
		"Served by frontend-…, catalog-…, database-0, orders-…, database-0, queue-…",
		"apply: 14 unchanged …",
		"+…warn…",
		"The cluster stops now.…",
	}})
}

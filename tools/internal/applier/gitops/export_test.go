package gitops

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"rules_k8s_stack/tools/internal/object/manifest"
)

func configMaps(names ...string) (objects []manifest.Object) {
	for _, name := range names {
		objects = append(objects, manifest.Object{Content: map[string]any{
			"apiVersion": "v1", "kind": "ConfigMap", "metadata": map[string]any{"name": name, "namespace": "dev"},
		}})
	}
	return objects
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// earlierExport returns a copy of a directory that format 1 wrote.
func earlierExport(t *testing.T) Directory {
	d := Directory{Path: t.TempDir(), Owner: "shop"}
	must(t, os.CopyFS(d.Path, os.DirFS("testdata/version1")))
	return d
}

func contents(t *testing.T, d Directory) map[string]string {
	entries, err := os.ReadDir(d.Path)
	must(t, err)
	files := map[string]string{}
	for _, entry := range entries {
		data, err := os.ReadFile(filepath.Join(d.Path, entry.Name()))
		must(t, err)
		files[entry.Name()] = string(data)
	}
	return files
}

func put(t *testing.T, d Directory, name, text string) {
	must(t, os.WriteFile(filepath.Join(d.Path, name), []byte(text), 0o644))
}

func expectWrite(t *testing.T, d Directory, objects []manifest.Object, want string) {
	t.Helper()
	files, err := d.Write(objects)
	if must(t, err); fmt.Sprint(files) != want {
		t.Errorf("got %v, want %s", files, want)
	}
}

func TestOnlyItsOwnFilesAreRemoved(t *testing.T) {
	d := earlierExport(t)
	theirs := map[string]string{
		"README.md": "notes", "binary.yaml": "\xff\x00", "copy.yaml": contents(t, d)["dev_configmap_old.yaml"],
	}
	for name, text := range theirs {
		put(t, d, name, text)
	}
	expectWrite(t, d, configMaps("new"),
		"[{dev_configmap_new.yaml created} {kustomization.yaml configured} {dev_configmap_old.yaml pruned}]")
	after := contents(t, d)
	delete(after, "dev_configmap_new.yaml")
	delete(after, kustomization)
	if diff := cmp.Diff(theirs, after); diff != "" {
		t.Error(diff)
	}
}

func TestACheckoutWithCRLFIsUnchanged(t *testing.T) {
	d := earlierExport(t)
	for name, text := range contents(t, d) {
		put(t, d, name, "\ufeff"+strings.ReplaceAll(text, "\n", "\r\n"))
	}
	expectWrite(t, d, configMaps("old"), "[{dev_configmap_old.yaml unchanged} {kustomization.yaml unchanged}]")
}

func TestARefusalChangesNothing(t *testing.T) {
	for _, c := range []struct {
		name, want string
		arrange    func(*Directory)
	}{
		{"another owner", "contains the export of shop", func(d *Directory) { d.Owner = "other" }},
		{"a kustomization by hand", "no export wrote it", func(d *Directory) { d.Adopt = true; put(t, *d, kustomization, "resources: []\n") }},
		{"one under another name", "no export wrote it", func(d *Directory) { put(t, *d, "kustomization.yml", "resources: []\n") }},
		{"a link", "no export wrote it", func(d *Directory) {
			must(t, os.Symlink("dev_configmap_old.yaml", filepath.Join(d.Path, "dev_configmap_b.yaml")))
		}},
		{"a later format", "upgrade rules_k8s_stack", func(d *Directory) { put(t, *d, "x.yaml", markPrefix+`{"version":2}`) }},
	} {
		d := earlierExport(t)
		c.arrange(&d)
		before := contents(t, d)
		if _, err := d.Write(configMaps("a", "b")); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s: got %v, want %q", c.name, err, c.want)
		}
		if diff := cmp.Diff(before, contents(t, d)); diff != "" {
			t.Errorf("%s: %s", c.name, diff)
		}
	}
}

func TestFileNamesArePortableAndDistinct(t *testing.T) {
	r := rand.New(rand.NewPCG(3, 4))
	pieces := []string{"a", "A", "_", "-", ":", "/", "..", "+", "é", strings.Repeat("x", 120)}
	word := func() (text string) {
		for range r.IntN(4) {
			text += pieces[r.IntN(len(pieces))]
		}
		return text
	}
	portable, seen := regexp.MustCompile(`^[a-z0-9._+-]{1,200}$`), map[string]manifest.ID{}
	for range 20000 {
		id := manifest.ID{Group: []string{"", "example.com"}[r.IntN(2)], Kind: "Role", Namespace: word(), Name: word()}
		name := fileName(id)
		if other, taken := seen[name]; (taken && other != id) || !portable.MatchString(name) {
			t.Fatalf("%q is the name of %#v, and of %#v", name, id, other)
		}
		seen[name] = id
	}
}

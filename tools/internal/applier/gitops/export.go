// Package gitops keeps a directory that contains one file an object and a
// kustomization.yaml, for Flux or Argo CD to apply. It changes and removes only the
// files that it wrote.
package gitops

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"rules_k8s_stack/tools/internal/applier/event"
	"rules_k8s_stack/tools/internal/base/files"
	"rules_k8s_stack/tools/internal/object/manifest"
)

const kustomization = "kustomization.yaml"

// Directory is where one owner's objects are exported.
type Directory struct {
	Path string
	// Owner names what is exported. It keeps two exports from removing each other's files.
	Owner string
	// Adopt takes over the files of another owner's export.
	Adopt bool
}

// Update is what it takes to bring a directory to some objects.
type Update struct {
	// Files contains the objects' files, then the kustomization, then those to be removed.
	Files []event.File

	path     string
	contents map[string]string
}

// Write makes the directory contain these objects, listed in this order, and no others.
func (d Directory) Write(objects []manifest.Object) ([]event.File, error) {
	update, err := d.Prepare(objects)
	if err != nil {
		return nil, err
	}
	return update.Files, update.Commit()
}

// Prepare does all of Write that can refuse, and changes nothing.
func (d Directory) Prepare(objects []manifest.Object) (*Update, error) {
	names, contents, err := d.render(objects)
	if err != nil {
		return nil, err
	}
	found, err := readDirectory(d.Path)
	if err != nil {
		return nil, err
	}
	if err := d.checkOwnership(names, found); err != nil {
		return nil, err
	}
	update := &Update{path: d.Path, contents: contents}
	for _, name := range names {
		action := event.Created
		if old, exists := found[name]; exists && old.text == contents[name] {
			action = event.Unchanged
		} else if exists {
			action = event.Configured
		}
		update.Files = append(update.Files, event.File{Name: name, Action: action})
	}
	for _, name := range slices.Sorted(maps.Keys(found)) {
		if _, wanted := contents[name]; !wanted && found[name].exported {
			update.Files = append(update.Files, event.File{Name: name, Action: event.Pruned})
		}
	}
	return update, nil
}

// Commit carries the update out. The order of Files means that wherever it stops,
// the kustomization lists only files that exist.
func (u *Update) Commit() error {
	if err := os.MkdirAll(u.path, 0o755); err != nil {
		return err
	}
	for _, file := range u.Files {
		var err error
		if path := filepath.Join(u.path, file.Name); file.Action == event.Pruned {
			err = os.Remove(path)
		} else if file.Action.Changes() {
			err = files.Replace(path, []byte(u.contents[file.Name]))
		}
		if err != nil {
			return fmt.Errorf("%w; export again to finish", err)
		}
	}
	return nil
}

func (d Directory) render(objects []manifest.Object) (names []string, contents map[string]string, err error) {
	names, contents = []string{}, map[string]string{}
	for _, object := range objects {
		name := fileName(object.ID())
		if object.Name() == "" {
			return nil, nil, object.Errorf("it has only a generateName, which kustomize refuses; give it a name")
		}
		if _, repeated := contents[name]; repeated {
			return nil, nil, object.Errorf("it is declared twice")
		}
		text, err := manifest.YAML(object.Content)
		if err != nil {
			return nil, nil, object.Errorf("encoding as YAML: %w", err)
		}
		names, contents[name] = append(names, name), header(d.Owner, name)+text
	}
	text, err := manifest.YAML(map[string]any{
		"apiVersion": "kustomize.config.k8s.io/v1beta1", "kind": "Kustomization", "resources": names,
	})
	contents[kustomization] = header(d.Owner, kustomization) + text
	return append(names, kustomization), contents, err
}

func (d Directory) checkOwnership(names []string, found map[string]existing) error {
	for _, name := range slices.Sorted(maps.Keys(found)) {
		if file := found[name]; file.exported && file.owner != d.Owner && !d.Adopt {
			return fmt.Errorf("%s contains the export of %s, which that of %s would replace; "+
				"choose another directory, or pass --adopt",
				d.Path, cmp.Or(file.owner, "plain manifests"), cmp.Or(d.Owner, "plain manifests"))
		}
	}
	var problems []error
	// Kustomize refuses a directory that has more than one of its three names.
	for _, name := range slices.Concat(names, []string{"kustomization.yml", "Kustomization"}) {
		if file, exists := found[name]; exists && !file.exported {
			problems = append(problems, fmt.Errorf("%s already exists, and no export wrote it; "+
				"move it, or export into a directory of its own",
				filepath.Join(d.Path, name)))
		}
	}
	return errors.Join(problems...)
}

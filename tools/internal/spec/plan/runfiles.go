package plan

import (
	"fmt"
	"net/url"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bazelbuild/rules_go/go/runfiles"
)

// InAction locates files for a build action, which runs in the execution root.
func InAction(file File) string { return file.Path }

// Runfiles is the runfiles tree or manifest of a runnable target.
type Runfiles struct {
	// One of tree and files is set. The library cannot open a tree: it would prefer any manifest that the environment names.
	tree      string
	files     *runfiles.Runfiles
	workspace string
	// manifestOnly is set if there is no tree, as on Windows and with --noenable_runfiles.
	manifestOnly bool
}

// RunfilesBeside finds the runfiles of an executable. The executable's own come before
// those that the environment names, which may be an unrelated parent's.
func RunfilesBeside(executable, workspace string) (*Runfiles, error) {
	executable, err := filepath.Abs(executable)
	if err != nil {
		return nil, err
	}
	const marker = ".runfiles" + string(filepath.Separator)
	tree := executable + ".runfiles"
	if manifest := tree + "_manifest"; exists(manifest) {
		return openManifest(workspace, manifest)
	}
	// A tree that was copied elsewhere is good, and the manifest within it stale.
	if manifest := filepath.Join(tree, "MANIFEST"); exists(manifest) && !isFilled(tree, workspace) {
		return openManifest(workspace, manifest)
	}
	if exists(tree) {
		return RunfilesIn(tree, workspace)
	}
	if i := strings.LastIndex(executable, marker); i >= 0 {
		return RunfilesIn(executable[:i+len(marker)-1], workspace)
	}
	return InheritedRunfiles(workspace)
}

// RunfilesIn opens a directory that is laid out as runfiles are.
func RunfilesIn(directory, workspace string) (*Runfiles, error) {
	tree, err := filepath.Abs(directory)
	return &Runfiles{tree: tree, workspace: workspace}, err
}

// InheritedRunfiles opens the runfiles that the environment names.
func InheritedRunfiles(workspace string) (*Runfiles, error) {
	if manifest := os.Getenv("RUNFILES_MANIFEST_FILE"); exists(manifest) {
		return openManifest(workspace, manifest)
	}
	for _, variable := range []string{"RUNFILES_DIR", "TEST_SRCDIR"} {
		if tree := os.Getenv(variable); exists(tree) {
			return RunfilesIn(tree, workspace)
		}
	}
	return open(workspace)
}

func openManifest(workspace, manifest string) (*Runfiles, error) {
	found, err := open(workspace, runfiles.ManifestFile(manifest))
	if err != nil {
		return nil, err
	}
	tree := strings.TrimSuffix(strings.TrimSuffix(manifest, "MANIFEST"), "_manifest")
	found.manifestOnly = !isFilled(tree, workspace)
	return found, nil
}

// isFilled tells a tree from the empty directory that Bazel makes where it links no runfiles.
func isFilled(tree, workspace string) bool {
	entries, _ := os.ReadDir(tree) // What cannot be read is of no use either.
	return slices.ContainsFunc(entries, func(entry os.DirEntry) bool {
		if entry.Name() != workspace {
			return entry.IsDir()
		}
		files, _ := os.ReadDir(filepath.Join(tree, workspace))
		return len(files) > 0
	})
}

func open(workspace string, options ...runfiles.Option) (*Runfiles, error) {
	files, err := runfiles.New(append(options, runfiles.SourceRepo(""))...)
	if err != nil {
		return nil, fmt.Errorf("finding the target's runfiles: %w; start it with `bazel run`", err)
	}
	return &Runfiles{files: files, workspace: workspace}, nil
}

func exists(name string) bool {
	_, err := os.Stat(name)
	return err == nil
}

// Locate is a plan.Locator. For a file that is not there it returns the runfiles
// path, so that whoever opens it reports that name.
func (r *Runfiles) Locate(file File) string {
	if strings.HasPrefix(file.Path, "bazel-out/") {
		if found := r.locate(file.ByPath()); exists(found) {
			return found
		}
	}
	return r.locate(file)
}

func (r *Runfiles) locate(file File) string {
	name := path.Join(r.workspace, file.Short)
	if !filepath.IsLocal(name) {
		// A bundle's plan may come from anywhere, and must not lead out of its tree.
		name = "outside-" + url.QueryEscape(name)
	}
	if r.files == nil {
		return filepath.Join(r.tree, filepath.FromSlash(name))
	}
	if found, err := r.files.Rlocation(name); err == nil {
		return found
	}
	return name
}

// Environ returns this process's environment, changed so that a child's
// InheritedRunfiles finds these runfiles.
func (r *Runfiles) Environ() []string {
	var kept []string
	for _, entry := range os.Environ() {
		name, _, _ := strings.Cut(entry, "=")
		if !strings.HasPrefix(name, "RUNFILES_") && name != "JAVA_RUNFILES" && name != "PYTHON_RUNFILES" {
			kept = append(kept, entry)
		}
	}
	if r.files == nil {
		return append(kept, "RUNFILES_DIR="+r.tree, "JAVA_RUNFILES="+r.tree)
	}
	if r.manifestOnly {
		kept = append(kept, "RUNFILES_MANIFEST_ONLY=1") // Java's library reads the manifest only then.
	}
	return append(kept, r.files.Env()...)
}

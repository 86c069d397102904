package cli

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
)

// userPath reads a relative path from where the user stands, though `bazel run`
// starts in the runfiles. A path that exists only there, as $(location) gives, stays.
func userPath(path string) string {
	directory := os.Getenv("BUILD_WORKING_DIRECTORY")
	if directory == "" || path == "" || path == "-" || filepath.IsAbs(path) {
		return path
	}
	_, missingThere := os.Stat(filepath.Join(directory, path))
	if _, missingHere := os.Stat(path); missingThere != nil && missingHere == nil {
		return path
	}
	return filepath.Join(directory, path)
}

// anchorKubeconfigs does the same for the files that $KUBECONFIG lists.
func anchorKubeconfigs() error {
	paths := filepath.SplitList(os.Getenv("KUBECONFIG"))
	if len(paths) == 0 {
		return nil
	}
	for i, path := range paths {
		paths[i] = userPath(path)
	}
	return os.Setenv("KUBECONFIG", strings.Join(paths, string(filepath.ListSeparator)))
}

// outputPath is userPath for what a run writes, which must never go into the runfiles.
func outputPath(path string) string {
	if filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(os.Getenv("BUILD_WORKING_DIRECTORY"), path)
}

// pathFlag is a file's path. An empty one, from an unset variable, must not pass for no flag.
type pathFlag string

func (p *pathFlag) String() string { return string(*p) }
func (p *pathFlag) Type() string   { return "file" }

func (p *pathFlag) Set(value string) error {
	if value == "" || value == "-" {
		return errors.New("it takes a file's path")
	}
	*p = pathFlag(value)
	return nil
}

// pathsValue collects the files of a repeated flag, from where the user stands.
type pathsValue []string

func (p *pathsValue) Set(path string) error { *p = append(*p, userPath(path)); return nil }

func (p *pathsValue) String() string { return strings.Join(*p, ",") }

func (p *pathsValue) Type() string { return "file" }

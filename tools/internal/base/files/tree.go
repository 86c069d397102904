package files

import (
	"errors"
	"io/fs"
	"iter"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
)

// This file walks directories through symbolic links, of which Bazel's sandboxes
// and runfiles are made. filepath.WalkDir follows none.

// ErrIrregular is for a pipe, a socket or a device below the root of a Tree.
var ErrIrregular = errors.New("it is a pipe, a socket or a device; move it out of the directory")

// Tree is a directory, or a single file.
type Tree struct {
	// Name is what the caller calls the root, with slashes. Path is where it is on disk.
	Name, Path string
	// SkipHidden leaves out what is below the root and starts with a dot.
	SkipHidden bool
}

// Entry is a file of a Tree, or the place of an error.
type Entry struct {
	Name, Path string
	IsRoot     bool
	// IsDir is set only beside an error, for a directory that cannot be listed.
	IsDir bool
}

// Files yields each file, a directory's entries in the order of their names. The caller may
// go on after an error, such as a broken link. A link to a directory above it is passed over.
func (t Tree) Files() iter.Seq2[Entry, error] {
	return func(yield func(Entry, error) bool) {
		t.walk(Entry{Name: t.Name, Path: t.Path, IsRoot: true}, nil, yield)
	}
}

func (t Tree) walk(at Entry, ancestors []fs.FileInfo, yield func(Entry, error) bool) (more bool) {
	info, err := os.Stat(at.Path)
	// The root may be a pipe, as with a shell's <(...). One that nobody named may never be written to.
	if err == nil && !at.IsRoot && !info.IsDir() && !info.Mode().IsRegular() {
		err = &fs.PathError{Op: "read", Path: at.Path, Err: ErrIrregular}
	}
	if err != nil || !info.IsDir() {
		return yield(at, err)
	}
	if slices.ContainsFunc(ancestors, func(above fs.FileInfo) bool { return os.SameFile(above, info) }) {
		return true
	}
	children, err := os.ReadDir(at.Path)
	if err != nil {
		at.IsDir = true
		return yield(at, err)
	}
	for _, child := range children {
		if t.SkipHidden && strings.HasPrefix(child.Name(), ".") {
			continue
		}
		below := Entry{Name: path.Join(at.Name, child.Name()), Path: filepath.Join(at.Path, child.Name())}
		if !t.walk(below, append(ancestors, info), yield) {
			return false
		}
	}
	return true
}

// Package limits bounds what an input may cost. docs/reference/limits.md lists the limits.
package limits

import (
	"fmt"
	"io"
	"io/fs"
	"os"
)

// The limits on users' files. All are far above what a cluster would accept.
const (
	// FileSize is in bytes.
	FileSize = 64 << 20
	// Objects counts the objects of a unit, and the documents of a file.
	Objects = 100_000
	// Nesting counts the maps and lists around a value.
	Nesting = 500
	// AliasGrowth is how many bytes YAML's aliases may add to a file.
	AliasGrowth = 32 << 20
)

// ErrFileSize is for a file or a stream that is larger than FileSize.
var ErrFileSize = fmt.Errorf("it is over the limit of %d MiB for one file; split it, or leave it out", FileSize>>20)

// ErrNesting is for data that is deeper than Nesting.
var ErrNesting = fmt.Errorf("maps and lists are nested deeper than the limit of %d levels", Nesting)

// ReadFile is os.ReadFile for a file of at most FileSize.
func ReadFile(path string) ([]byte, error) {
	info, err := os.Stat(path)
	if err == nil && info.Size() > FileSize {
		return nil, &fs.PathError{Op: "read", Path: path, Err: ErrFileSize}
	}
	if err != nil || info.Mode().IsRegular() {
		return os.ReadFile(path)
	}
	// A pipe or a device has no size, and may have no end.
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	data, err := io.ReadAll(io.LimitReader(file, FileSize+1))
	if len(data) > FileSize {
		return nil, &fs.PathError{Op: "read", Path: path, Err: ErrFileSize}
	}
	return data, err
}

// ReadAll is io.ReadAll for a stream of at most FileSize.
func ReadAll(stream io.Reader) ([]byte, error) {
	data, err := io.ReadAll(io.LimitReader(stream, FileSize+1))
	if len(data) > FileSize {
		return nil, ErrFileSize
	}
	return data, err
}

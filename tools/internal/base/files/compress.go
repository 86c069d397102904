// Package files walks, replaces and compresses files, and expands what is stored within limits.
package files

import (
	"bytes"
	"compress/gzip"
	"encoding/json"
)

// Level trades time for size.
type Level int

// The levels.
const (
	Fast  Level = gzip.BestSpeed
	Small Level = gzip.BestCompression
)

// Compress writes no name or time into the header, so that builds are reproducible.
func Compress(data []byte, level Level) []byte {
	var packed bytes.Buffer
	// The level is valid, and a buffer takes every write.
	writer, _ := gzip.NewWriterLevel(&packed, int(level))
	_, _ = writer.Write(data)
	_ = writer.Close()
	return packed.Bytes()
}

// CompressJSON compresses a value as one line of JSON.
func CompressJSON(value any, level Level) ([]byte, error) {
	text, err := json.Marshal(value)
	if err != nil {
		return nil, err
	}
	return Compress(append(text, '\n'), level), nil
}

package manifest

import (
	"bytes"
	"slices"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// CleanText turns a file as editors and shells save it (a byte order mark,
// UTF-16, CRLF, no final newline) into plain UTF-8 lines. The result may share data's memory.
func CleanText(file string, data []byte) (text []byte, err error) {
	// No byte order mark starts with ASCII, and the decoder would make a copy in any case.
	if text = slices.Clip(data); len(data) > 0 && data[0] >= utf8.RuneSelf {
		if text, _, err = transform.Bytes(unicode.BOMOverride(transform.Nop), data); err != nil {
			return nil, Source{File: file}.Errorf("decoding the text: %w", err)
		}
	}
	if !utf8.Valid(text) || bytes.IndexByte(text, 0) >= 0 {
		return nil, Source{File: file, Line: firstUnreadableLine(text)}.Errorf("the text is not UTF-8; save the file as UTF-8")
	}
	// Concatenated files carry their marks along.
	for _, lineEnd := range [][]byte{[]byte("\r\n"), []byte("\r"), []byte("\n\ufeff")} {
		if bytes.Contains(text, lineEnd) { // ReplaceAll would make a copy in any case.
			text = bytes.ReplaceAll(text, lineEnd, []byte("\n"))
		}
	}
	if !bytes.HasSuffix(text, []byte("\n")) {
		text = append(text, '\n')
	}
	return text, nil
}

func firstUnreadableLine(text []byte) int {
	number := 0
	for line := range bytes.Lines(text) {
		number++
		if !utf8.Valid(line) || bytes.IndexByte(line, 0) >= 0 {
			break
		}
	}
	return number
}

// chunk is the text of one YAML document.
type chunk struct {
	text []byte
	// offset is where splitYAML found text in the stream.
	offset int
	// start is the line of the file on which text begins, and content the first
	// line that is neither blank, a comment nor a marker.
	start, content int
	// decoded is the value, if decodeTogether has found it.
	decoded any
}

// splitYAML cuts a stream at its document markers and drops documents that
// contain only comments. YAML forbids a marker inside any scalar, so lines suffice.
func splitYAML(text []byte) []chunk {
	var chunks []chunk
	current, from, offset, number := chunk{start: 1}, 0, 0, 0
	cut := func(end, nextFrom, nextStart int) {
		if current.content != 0 {
			current.text, current.offset = text[from:end], from
			chunks = append(chunks, current)
		}
		current, from = chunk{start: nextStart}, nextFrom
	}
	for line := range bytes.Lines(text) {
		number++
		rest := line
		switch {
		case isMarker(line, "---"):
			cut(offset, offset, number)
			rest = line[3:]
		case isMarker(line, "...") && isBlank(line[3:]):
			cut(offset, offset+len(line), number+1)
			rest = nil
		case current.content == 0 && (bytes.HasPrefix(line, []byte("%YAML")) || bytes.HasPrefix(line, []byte("%TAG"))):
			rest = nil
		}
		if current.content == 0 && !isBlank(rest) {
			current.content = number
		}
		offset += len(line)
	}
	cut(offset, offset, number)
	return chunks
}

func isMarker(line []byte, marker string) bool {
	rest, found := bytes.CutPrefix(line, []byte(marker))
	return found && (len(rest) == 0 || rest[0] == '\n' || rest[0] == ' ' || rest[0] == '\t')
}

func isBlank(line []byte) bool {
	line = bytes.TrimSpace(line)
	return len(line) == 0 || line[0] == '#'
}

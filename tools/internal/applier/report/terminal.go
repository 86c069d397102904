package report

import (
	"fmt"
	"io"
	"os"
	"strings"
	"unicode"

	"golang.org/x/term"
)

// SGR codes.
const (
	plain  = ""
	bold   = "1"
	faint  = "2"
	red    = "31"
	green  = "32"
	yellow = "33"
	cyan   = "36"
)

// palette is whether a stream takes colour.
type palette bool

func paletteFor(stream io.Writer, color string) palette {
	automatic := isTerminal(stream) && os.Getenv("NO_COLOR") == "" && os.Getenv("TERM") != "dumb"
	return palette(color == "always" || (color != "never" && automatic))
}

func (p palette) paint(code, text string) string {
	if !p || code == plain || text == "" {
		return text
	}
	return "\x1b[" + code + "m" + text + "\x1b[0m"
}

// printable keeps text from a cluster from sending commands to the terminal.
func printable(text string) string {
	return strings.Map(func(r rune) rune {
		if isCommand(r) {
			return unicode.ReplacementChar
		}
		return r
	}, text)
}

// printableJSON escapes the commands that JSON allows in a string, and so loses nothing.
func printableJSON(document string) string {
	var escaped strings.Builder
	for _, r := range document {
		if isCommand(r) {
			fmt.Fprintf(&escaped, `\u%04x`, r)
		} else {
			escaped.WriteRune(r)
		}
	}
	return escaped.String()
}

func isCommand(r rune) bool {
	return (unicode.IsControl(r) && r != '\n' && r != '\t') || unicode.Is(unicode.Bidi_Control, r)
}

// fit makes text one line of at most width characters. Zero is no limit.
func fit(text string, width int) string {
	runes := []rune(strings.NewReplacer("\n", " ", "\t", " ").Replace(text))
	if width == 0 || len(runes) <= width {
		return string(runes)
	}
	return string(runes[:max(width-1, 0)]) + "…"
}

func oneLine(text string) string { return fit(printable(text), 0) }

// screen is the area at the bottom of a terminal that is redrawn.
type screen struct {
	file     *os.File
	drawn    int
	animated bool
}

func (s *screen) size() (width, height int) {
	if width, height, err := term.GetSize(int(s.file.Fd())); err == nil && width > 0 {
		return width, height
	}
	return 80, 24
}

// width leaves the last column free, since some terminals wrap on reaching it.
func (s *screen) width() int {
	width, _ := s.size()
	return width - 1
}

func (s *screen) height() int {
	_, height := s.size()
	return max(height-2, 1)
}

func (s *screen) erase() {
	if s != nil && s.drawn > 0 {
		s.draw(nil)
	}
}

func (s *screen) draw(lines []string) {
	var frame strings.Builder
	if s.drawn > 0 {
		fmt.Fprintf(&frame, "\x1b[%dA\r\x1b[J", s.drawn)
	}
	// With wrapping off, a line that is too wide after all cannot upset the count.
	for _, line := range lines {
		frame.WriteString("\x1b[?7l" + line + "\x1b[?7h\n")
	}
	s.drawn = len(lines)
	_, _ = s.file.WriteString(frame.String())
}

// elide shortens text in the middle, since a label's end tells the most.
func elide(text string, width int) string {
	runes := []rune(text)
	if len(runes) <= width || width < 3 {
		return text
	}
	head := width / 3
	return string(runes[:head]) + "…" + string(runes[len(runes)-(width-head-1):])
}

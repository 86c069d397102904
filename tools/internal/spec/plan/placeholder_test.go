package plan

import (
	"strings"
	"testing"
)

func TestExpand(t *testing.T) {
	lookup := func(key string) (string, bool) { return "<{b}>", key == "a" }
	for text, want := range map[string]string{
		"x-{a}{a}":            "x-<{b}><{b}>|",
		"{b}{c.d}{b}":         "{b}{c.d}{b}|b c.d",
		`\{a} \{b}`:           "{a} {b}|",
		"${a} ${HOME}":        "$<{b}> ${HOME}|",
		`{{a}} {{pod}} {"a"}`: `{{a}} {{pod}} {"a"}|`,
	} {
		if got, missing := ExpandPlaceholders(text, lookup); got+"|"+strings.Join(missing, " ") != want {
			t.Errorf("%s: got %s and %v, want %s", text, got, missing, want)
		}
	}
}

func TestParseStatusKeepsSpacesInValues(t *testing.T) {
	if got := parseStatus("A b c\r\nEMPTY\n\n"); got["A"] != "b c" || len(got) != 2 {
		t.Errorf("got %q", got)
	}
}

package plan

import (
	"strings"
	"testing"
)

func FuzzExpand(f *testing.F) {
	for _, seed := range []string{"{a}", `\{a} ${b} {{c}} {d.e-f}{a}`, "{", "{é}", "A one\r\nB\n"} {
		f.Add(seed, "{a}")
	}
	f.Fuzz(func(t *testing.T, text, value string) {
		if strings.Contains(text, "\x00") {
			return
		}
		// A value is text, whatever it looks like: it goes where a marker would.
		marked, _ := ExpandPlaceholders(text, func(string) (string, bool) { return "\x00", true })
		filled, missing := ExpandPlaceholders(text, func(string) (string, bool) { return value, true })
		if want := strings.ReplaceAll(marked, "\x00", value); filled != want || len(missing) > 0 {
			t.Errorf("got %q, missing %q; want %q", filled, missing, want)
		}
		left, missing := ExpandPlaceholders(text, In(nil))
		if left != text && !strings.Contains(text, `\{`) {
			t.Errorf("with no values it became %q", left)
		}
		for _, key := range missing {
			if !strings.Contains(text, "{"+key+"}") {
				t.Errorf("%q is missing, but not used", key)
			}
		}
		for key, value := range parseStatus(text) {
			if key == "" || strings.ContainsAny(key, " \n") || strings.Contains(value, "\n") {
				t.Errorf("the status has %q = %q", key, value)
			}
		}
	})
}

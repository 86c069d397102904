package redact

import (
	"reflect"
	"strings"
	"testing"

	"sigs.k8s.io/yaml"

	"rules_k8s_stack/e2e/must"
	"rules_k8s_stack/tools/internal/object/manifest"
)

func parse(text string) (content map[string]any) {
	must.Succeed(yaml.Unmarshal([]byte(text), &content))
	return content
}

func TestOfASecretOnlyWhatIsHarmlessShows(t *testing.T) {
	const head = "apiVersion: v1\nkind: Secret\n"
	for _, text := range []string{
		head + "stringdata: {pw: LEAKword}",
		head + "spec: {stringData: {pw: LEAKword}}",
		head + "pw: LEAKword",
		head + "stringData: LEAKword",
		head + "stringData: [{name: pw, value: LEAKword}]",
		head + "stringData: {pw=LEAKword}",
		head + "type: {stringData: {pw: LEAKword}}",
		head + "metadata: {stringData: {pw: LEAKword}}",
		head + "metadata: {labels: {stringData: {pw: LEAKword}}}",
		head + "metadata: {annotations: {stringData: {pw: LEAKword}}}",
		head + "metadata: {ownerReferences: [{name: a, stringData: {pw: LEAKword}}]}",
		"apiVersion: v1\nkind: secret\nstringData: {pw: LEAKword}",
		"apiVersion: core/v1\nkind: Secret\nstringData: {pw: LEAKword}",
	} {
		secret := parse(text)
		if shown := must.Get(manifest.YAML(Object(secret))); strings.Contains(shown, "LEAK") {
			t.Errorf("%s\nshows as\n%s", text, shown)
		}
		if quoted := NewScrubber([]manifest.Object{{Content: secret}}).Text("bad: pw=LEAKword"); strings.Contains(quoted, "LEAK") {
			t.Errorf("%s\nis quoted as %q", text, quoted)
		}
		if !reflect.DeepEqual(secret, parse(text)) {
			t.Errorf("masking changed %s", text)
		}
	}

	const harmless = head + "type: Opaque\nimmutable: true\n" +
		"metadata: {name: s, labels: {app: web}, finalizers: [a], ownerReferences: [{name: a}]}\n"
	if got := Object(parse(harmless + "stringdata: {pw: x}")); !reflect.DeepEqual(got, parse(harmless+"stringdata: {pw: '***'}")) {
		t.Errorf("got %v", got)
	}
}

func TestAPairShowsWhichRepeatedValueChanged(t *testing.T) {
	scrubber := NewScrubber([]manifest.Object{secretWith("old-password"), secretWith("new-password"), secretWith("123456789012")})
	for _, c := range []struct{ before, after, wantBefore, wantAfter string }{
		{"a: pw=old-password", "a: pw=new-password", "a: pw=*** (before)", "a: pw=*** (after)"},
		{"{a: old-password, b: 1}", "{a: old-password, b: 2}", "{a: '***', b: 1}", "{a: '***', b: 2}"},
		{"a: [old-password, '123456789012']", "a: [new-password, '123456789012']", "a: ['*** (before)', '***']", "a: ['*** (after)', '***']"},
		{"a: [old-password, new-password]", "a: [new-password, old-password]", "a: ['*** (before)', '*** (before)']", "a: ['*** (after)', '*** (after)']"},
		{"", "{old-password: 1, new-password: 2}", "", "{'***': 2, '****': 1}"},
	} {
		before, after := scrubber.Pair(parse(c.before), parse(c.after))
		if !reflect.DeepEqual(before, parse(c.wantBefore)) || !reflect.DeepEqual(after, parse(c.wantAfter)) {
			t.Errorf("%s to %s shows as %v to %v", c.before, c.after, before, after)
		}
	}
}

func TestHowShortAValueMayBe(t *testing.T) {
	for _, c := range []struct {
		value, repeated       string
		inText, inOtherObject bool
	}{
		{"abc", "abc", false, false},
		{"abcd", "abcd", true, false},
		{"abcdefghi", "abcdefghi", true, false},
		{"abcdefghij", "abcdefghij", true, true},
		{"first line\nabc", "abc", false, false},
		{"first line\nabcd", "abcd", true, false},
		{"first line\nabcdefghijklmno", "abcdefghijklmno", true, false},
		{"first line\nabcdefghijklmnop", "abcdefghijklmnop", true, true},
		{"an-objects-name", "an-objects-name", false, false},
	} {
		scrubber := NewScrubber([]manifest.Object{secretWith(c.value), {Content: parse("metadata: {name: an-objects-name}")}})
		text, other := scrubber.Text("<"+c.repeated+">"), scrubber.Object(map[string]any{"copy": "<" + c.repeated + ">"})["copy"]
		if (text == "<***>") != c.inText || (other == "<***>") != c.inOtherObject {
			t.Errorf("of %q, a text shows %q and another object %q", c.value, text, other)
		}
	}
}

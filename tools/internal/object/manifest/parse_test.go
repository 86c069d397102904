package manifest

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/text/encoding/unicode"
)

const clean = `apiVersion: v1
kind: ConfigMap
metadata:
  name: a
data:
  text: |
    grüße
    --- not a marker
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: b
`

func mustParse(t *testing.T, text string) []Object {
	t.Helper()
	objects, err := Parse("f.yaml", []byte(text))
	if err != nil {
		t.Fatal(err)
	}
	return objects
}

func TestFilesAsPeopleSaveThem(t *testing.T) {
	want := Contents(mustParse(t, clean))
	utf16, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(strings.ReplaceAll(clean, "\n", "\r\n"))
	var array bytes.Buffer
	if err := writeJSON(&array, mustParse(t, clean)); err != nil {
		t.Fatal(err)
	}
	for name, text := range map[string]string{
		"byte order mark":  "\ufeff" + clean,
		"concatenated":     strings.ReplaceAll(clean, "\n---\n", "\n---\n\ufeff"),
		"CRLF":             strings.ReplaceAll(clean, "\n", "\r\n"),
		"UTF-16":           utf16,
		"no final newline": strings.TrimSuffix(clean, "\n"),
		"empty documents":  "%YAML 1.1\n---\n# nothing\n---\nnull\n--- # here\n" + clean + "...\n---\n",
		"end markers":      strings.ReplaceAll(clean, "\n---\n", "\n...\n"),
		"JSON array":       strings.ReplaceAll(array.String(), "  ", "\t"),
		"JSON stream":      strings.ReplaceAll(strings.Trim(array.String(), "[]\n"), "\n  },", "\n  }"),
		"merge keys":       strings.Replace(clean, "  name: b", "  <<: {name: overridden}\n  name: b", 1),
	} {
		if diff := cmp.Diff(want, Contents(mustParse(t, text))); diff != "" {
			t.Errorf("%s: %s", name, diff)
		}
	}
}

func TestListsAreFlattenedWithTheirLines(t *testing.T) {
	var got []string
	for _, object := range mustParse(t, `# comment
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleList
items:
  - metadata: {name: untyped}
  - apiVersion: v1
    kind: List
    items:
      - {apiVersion: example.com/v1, kind: Basket, metadata: {name: kept}, items: [1]}
---
{apiVersion: example.com/v1, kind: AllowList, metadata: {name: no-items}}
`) {
		got = append(got, fmt.Sprint(object.Source, " ", object.ID()))
	}
	diff := cmp.Diff([]string{"f.yaml:5 Role untyped", "f.yaml:9 Basket kept", "f.yaml:11 AllowList no-items"}, got)
	if diff != "" {
		t.Error(diff)
	}
}

func TestErrorsNameTheLineAndTheCause(t *testing.T) {
	const head = "# one\n---\napiVersion: v1\nkind: ConfigMap\n"
	for text, want := range map[string]string{
		head + "metadata:\n\tname: a\n":                       "f.yaml:6: malformed YAML: found character that cannot start any token; indent with spaces",
		head + "metadata:\n  name: a\n - b\n":                 "f.yaml:7: malformed YAML: did not find expected key",
		head + "metadata: {name: a}\nkind: Secret\n":          `f.yaml:6: the key "kind" is already set on line 4; is a --- missing`,
		head + "metadata: {name: 12}\n":                       "f.yaml:3: name is a number; quote it",
		head + "metadata: {name: a, labels: {v: 1.0}}\n":      `f.yaml:3: ConfigMap a: metadata.labels["v"] is a number; quote it`,
		head + "metadata: {name: a}\ndata: {x: %{y}}\n":       "is a key missing from `substitutions`?",
		head + "metadata: {name: \xff}\n":                     "f.yaml:5: the text is not UTF-8",
		head + "data: {'<<': a,\n  '<<': b}\n":                `f.yaml:6: the key "<<" is already set on line 5`,
		"just text\n":                                         "f.yaml:1: expected a Kubernetes object, found a string",
		"{kind: A, apiVersion: v1}\n{kind: B}\n":              "f.yaml:2: malformed YAML",
		"  kind: A\n  apiVersion: v1\nmetadata: {name: a}\n":  "f.yaml:3: malformed YAML",
		"{\"kind\": \"A\",\n \"kind\": \"B\", \"a\": null}\n": `f.yaml:2: the key "kind" is already set on line 1`,
	} {
		if _, err := Parse("f.yaml", []byte(text)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %s", text, err, want)
		}
	}
	if _, err := Parse("f.json", []byte("{\n\"a\": [1,\n\"b\": }")); err == nil ||
		!strings.HasPrefix(err.Error(), "f.json:3: malformed JSON") {
		t.Errorf("got %v", err)
	}
}

func randomValue(r *rand.Rand, depth int) any {
	awkward := []string{
		"yes", "no", "on", "~", "null", "0755", "0x1F", "1e3", "72225e2", "1_000", "=", "1:20",
		"", " a", "a\n---\nb\n", "# c", "a: b", "é\u2028", "2001-01-01", "*x", "...", "<<", "<<: a",
	}
	switch kind := r.IntN(6); {
	case kind == 0:
		return int64(r.Uint64())
	case kind == 1:
		return r.IntN(2) == 0
	case kind == 2 && depth > 0:
		return []any{randomValue(r, depth-1), randomValue(r, depth-1)}
	case kind == 3 && depth > 0:
		return map[string]any{awkward[r.IntN(len(awkward))]: randomValue(r, depth-1), "k": randomValue(r, depth-1)}
	default:
		return awkward[r.IntN(len(awkward))]
	}
}

func TestWhatIsWrittenReadsBackTheSame(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	for range 300 {
		object := Object{Content: map[string]any{
			"apiVersion": "x/v1", "kind": "K", "metadata": map[string]any{"name": "n"}, "spec": randomValue(r, 4),
		}}
		for _, format := range []string{"yaml", "json"} {
			var text bytes.Buffer
			if err := Write(&text, format, []Object{object, object}); err != nil {
				t.Fatal(err)
			}
			if diff := cmp.Diff(Contents([]Object{object, object}), Contents(mustParse(t, text.String()))); diff != "" {
				t.Fatalf("%s\n%s", &text, diff)
			}
		}
	}
}

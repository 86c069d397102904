package manifest

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"math/rand/v2"
	"reflect"
	"testing"

	"sigs.k8s.io/yaml"
)

func randomData(r *rand.Rand, depth int) any {
	text := func() string { return []string{"", "a", "b", "Z"}[r.IntN(4)] + string([]byte{byte(r.IntN(256))}) }
	switch kind := r.IntN(4); {
	case kind == 0 && depth > 0:
		list := []any{}
		for range r.IntN(4) {
			list = append(list, randomData(r, depth-1))
		}
		return list
	case kind == 1 && depth > 0:
		fields := map[string]any{}
		for range r.IntN(12) {
			fields[text()] = randomData(r, depth-1)
		}
		return fields
	case kind == 2:
		return text()
	default:
		others := []any{nil, true, int64(-7), 1.5, 1e21, "é\u2028", []any(nil), map[string]any(nil), []string{"x"}, []byte("x")}
		return others[r.IntN(len(others))]
	}
}

func TestHashIsThatOfTheStandardEncoding(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	for range 20_000 {
		value, hash := randomData(r, 3), sha256.New()
		if err := json.NewEncoder(hash).Encode(value); err != nil {
			t.Fatal(err)
		}
		if got, want := Hash(value), hex.EncodeToString(hash.Sum(nil)[:12]); got != want {
			t.Fatalf("%#v: got %s, want %s", value, got, want)
		}
	}
}

func TestPlainYAMLIsReadAsKubectlReadsIt(t *testing.T) {
	values := []string{
		"a", `"<é>\0"`, "''", "~", "yes", "off", "1", "-0", "0x1f", "017", "1_000", "1.0", "1.5", "1e3", ".inf", "9223372036854775807",
		"9223372036854775808", "2001-01-01", "!!timestamp 2001-01-01", "!!binary /w==", "!!binary YQ==", "!!float 1", "!!str 1",
		"[]", "{}", "[1, [a]]", "{a: 1, a: 2}", "[&x {a: [1]}, *x]", "[&x {a: 1}, {<<: *x, b: 2}]",
	}
	taken := 0
	for _, key := range values {
		for _, value := range values {
			text := []byte("? " + key + "\n: " + value + "\n")
			got, ok := decodePlain(text)
			if !ok {
				continue
			}
			taken++
			var want any
			data, err := yaml.YAMLToJSONStrict(text)
			if err != nil || DecodeJSON(data, &want) != nil || !reflect.DeepEqual(got, want) {
				t.Errorf("%q: got %#v, want %#v (%v)", text, got, want, err)
			}
		}
	}
	if taken < 50 {
		t.Errorf("only %d documents took the short way", taken)
	}
}

func TestDocumentsAreReadTogetherAsTheyAreAlone(t *testing.T) {
	lines := []string{
		"---", "---", "---", "a: 1", "a: 1", "b: [x, {y: z}]", "c: |+", "  text", "", "# note", "--- # note", "...", "%YAML 1.1",
		"d: 'open", "e: [", "f: &x 1", "g: *x", "h: 1.5", "  i: 2", "- j", "--- k", "? l", "<<: {m: 1}", "n: a\u2028---\u2028o: 1",
	}
	r, taken := rand.New(rand.NewPCG(3, 4)), 0
	for range 3000 {
		var text []byte
		for range 16 {
			text = append(append(text, lines[r.IntN(1+r.IntN(len(lines)))]...), '\n')
		}
		together := splitYAML(text)
		decodeTogether(together)
		for i, alone := range splitYAML(text) {
			if got := together[i].decoded; got != nil {
				taken++
				if want, err := decodeYAML("f.yaml", alone); err != nil || !reflect.DeepEqual(got, want) {
					t.Fatalf("document %d of %q: got %#v, want %#v (%v)", i, text, got, want, err)
				}
			}
		}
	}
	if taken < 1000 {
		t.Errorf("only %d documents were read together", taken)
	}
}

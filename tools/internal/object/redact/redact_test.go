package redact

import (
	"encoding/base64"
	"encoding/pem"
	"math/rand/v2"
	"strings"
	"testing"

	"rules_k8s_stack/tools/internal/object/manifest"
)

func TestAValueIsMaskedAnywhereInBase64(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	word := func(length int) string {
		letters := make([]byte, length)
		for i := range letters {
			letters[i] = byte('!' + random.IntN(94))
		}
		return string(letters)
	}
	for range 300 {
		before, value, after := word(random.IntN(7)), word(10+random.IntN(30)), word(random.IntN(7))
		secret := manifest.Object{
			Content: map[string]any{"apiVersion": "v1", "kind": "Secret", "stringData": map[string]any{"key": value}},
		}
		masked := NewScrubber([]manifest.Object{secret}).Text(base64.StdEncoding.EncodeToString([]byte(before + value + after)))
		// What is left encodes the neighbours, and at most a few bits of the value at each end.
		if left := strings.TrimRight(strings.Replace(masked, Mask, "", 1), "="); len(left) > (len(before)+len(after))*8/6+3 {
			t.Fatalf("%q between %q and %q shows as %s", value, before, after, masked)
		}
	}
}

func TestAKeyFileIsMaskedInsideABase64Kubeconfig(t *testing.T) {
	encode := func(text string) string { return base64.StdEncoding.EncodeToString([]byte(text)) }
	der := make([]byte, 2400)
	_, _ = rand.NewChaCha8([32]byte{}).Read(der)
	key := string(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: der}))
	secrets := map[string]manifest.Object{
		"data":       secretWith(key),
		"stringData": {Content: map[string]any{"apiVersion": "v1", "kind": "Secret", "stringData": map[string]any{"key": key}}},
	}
	forms := map[string]string{"as it is": key, "in base64": encode(key), "indented": strings.ReplaceAll(key, "\n", "\n  ")}
	for field, secret := range secrets {
		scrubber := NewScrubber([]manifest.Object{secret})
		for name, form := range forms {
			for offset := range 3 {
				file := encode(strings.Repeat("#", offset) + "\nkey: " + form + "\nuser: admin\n")
				shown := scrubber.Object(map[string]any{"kind": "ConfigMap", "binaryData": map[string]any{"config": file}})
				// What is left encodes the neighbours and the indentation.
				for _, left := range strings.Split(manifest.String(shown, "binaryData", "config"), Mask) {
					if len(left) > 24 {
						t.Fatalf("a key in %s, %s and after %d bytes, shows as %s", field, name, offset, left)
					}
				}
			}
		}
	}
}

func TestValuesThatStartAlikeAreEachFound(t *testing.T) {
	var secrets []manifest.Object
	for _, value := range []string{"pass", "passport", "password", "password-one", "password-one-more", "password-two"} {
		secrets = append(secrets, secretWith(value))
	}
	scrubber := NewScrubber(secrets)
	const text = "pas passive password-on password-one-mo password-zero password-two"
	if got, want := scrubber.Text(text), "pas ***ive ***-on ***-mo ***-zero ***"; got != want {
		t.Errorf("as text: got %q, want %q", got, want)
	}
	if got, want := scrubber.Manifest(text), "pas passive password-on ***-mo password-zero ***"; got != want {
		t.Errorf("in a manifest: got %q, want %q", got, want)
	}
}

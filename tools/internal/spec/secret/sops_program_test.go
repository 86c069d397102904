package secret

import (
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"rules_k8s_stack/e2e/must"
	"rules_k8s_stack/tools/internal/spec/plan"
	"rules_k8s_stack/tools/internal/spec/secretsource"
)

const ageRecipient = "age14jxv6vwqs7vp8czs0z283yarvt80807hsdmv9mf2tzlkdf7y8ugq8d4wn7"

func run(t *testing.T, program string, args ...string) string {
	t.Helper()
	output, err := exec.Command(program, args...).Output()
	if exit, failed := errors.AsType[*exec.ExitError](err); failed {
		t.Fatalf("%s: %v\n%s", program, err, exit.Stderr)
	} else if err != nil {
		t.Fatal(err)
	}
	return string(output)
}

func write(t *testing.T, name, text string) (path string) {
	t.Helper()
	path = filepath.Join(t.TempDir(), name)
	if err := os.WriteFile(path, []byte(text), 0o700); err != nil {
		t.Fatal(err)
	}
	return path
}

// withEmptyKeyring leaves the test no key of any kind.
func withEmptyKeyring(t *testing.T) {
	withKey(t, "")
	t.Setenv("HOME", t.TempDir())
	// The agent's socket is in there, and its path must be short.
	keyring := must.Get(os.MkdirTemp("", "gpg"))
	t.Setenv("GNUPGHOME", keyring)
	gpgconf := must.Get(exec.LookPath("gpgconf"))
	t.Cleanup(func() {
		run(t, gpgconf, "--homedir", keyring, "--kill", "all")
		must.Succeed(os.RemoveAll(keyring))
	})
}

func withPGPKey(t *testing.T) (fingerprint string) {
	withEmptyKeyring(t)
	run(t, "gpg", "--batch", "--passphrase", "", "--quick-generate-key", "test@example.com", "future-default")
	return regexp.MustCompile(`(?m)^fpr:+(\w+)`).FindStringSubmatch(run(t, "gpg", "--list-keys", "--with-colons"))[1]
}

func encrypt(t *testing.T, path string, flags ...string) string {
	t.Helper()
	return run(t, "sops", append(flags, "--encrypt", path)...)
}

func decryptText(name, text string) (map[string]string, error) {
	file, err := secretsource.ParseSOPS(name, []byte(text))
	if err != nil {
		return nil, err
	}
	values, err := decrypt(context.Background(), file)
	return byPath(file, values), err
}

// Each file has both kinds of key, and only sops can open it with the one at hand.
func TestSOPSGivesTheValuesThatAgeDoes(t *testing.T) {
	fingerprint := withPGPKey(t)
	awkward := must.Get(json.Marshal(map[string]any{
		"indented": "\n  a\n b\n\n", "tab": "\ta\nb", "spaces": " a \n", "crlf": "a\r\nb\r\n", "control": "\x00\x1b\u2028😀",
		"number": "007", "word": "no", "null": "~", "date": "2024-05-06",
		"large": 12345678901234, "small": 1e-9, "unknown": "\ufffd",
	}))
	onlyEncrypted := []string{"--config", write(t, "config.yaml", "creation_rules: [{mac_only_encrypted: true}]")}
	for _, test := range []struct {
		path  string
		flags []string
	}{
		{path: "testdata/plain/values.yaml"},
		{path: "testdata/plain/values.yaml", flags: onlyEncrypted},
		{path: "testdata/plain/values.json"},
		{path: "testdata/plain/values.env"},
		{path: "testdata/plain/key.pem"},
		{path: write(t, "keystore", "\xff\x00\xfe\r\n")},
		{path: write(t, "bytes.yaml", "db: {key: !!binary /wD+}\nlarge: 9007199254740993")},
		{path: write(t, "awkward.json", string(awkward))},
	} {
		name := filepath.Base(test.path)
		text := encrypt(t, test.path, append(test.flags, "--pgp", fingerprint, "--age", ageRecipient)...)
		want, err := open(t, name, text)
		if err != nil || len(want) == 0 {
			t.Fatal(name, want, err)
		}
		for _, leaf := range must.Get(secretsource.ParseSOPS(name, []byte(text))).Leaves {
			if leaf.InList {
				want[leaf.Path()] = ""
			}
		}
		for saved, text := range map[string]string{
			"as written": text, "on Windows": "\ufeff" + strings.ReplaceAll(text, "\n", "\r\n"),
		} {
			got, err := decryptText(name, text)
			if diff := cmp.Diff(want, got); err != nil || diff != "" {
				t.Errorf("%s %s: %v\n%s", name, saved, err, diff)
			}
		}
	}
}

func TestSOPSOpensOtherKindsOfKey(t *testing.T) {
	fingerprint := withPGPKey(t)
	// This Vault's ciphertext is its plaintext.
	vault := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var in struct{ Plaintext, Ciphertext string }
		_ = json.NewDecoder(r.Body).Decode(&in)
		_ = json.NewEncoder(w).Encode(map[string]any{
			"data": map[string]string{"ciphertext": in.Plaintext, "plaintext": in.Ciphertext},
		})
	}))
	defer vault.Close()
	t.Setenv("VAULT_TOKEN", "test")
	// A relative path starts where the user ran Bazel.
	t.Setenv("BUILD_WORKING_DIRECTORY", "testdata")
	t.Setenv("SOPS_AGE_KEY_CMD", "cat key.txt")
	groups := "creation_rules: [{key_groups: [{pgp: [" + fingerprint + "]}, {age: [" + ageRecipient + "]}]}]"
	for name, flags := range map[string][]string{
		"PGP":                 {"--pgp", fingerprint},
		"Vault":               {"--hc-vault-transit", vault.URL + "/v1/transit/keys/test"},
		"key groups":          {"--config", write(t, "config.yaml", groups)},
		"age, from a command": {"--age", ageRecipient},
	} {
		got, err := decryptText("values.env", encrypt(t, "testdata/plain/values.env", flags...))
		if err != nil || got["PASSWORD"] != "hunter2=MARKER" {
			t.Errorf("%s: got %q, %v", name, got, err)
		}
	}
}

func TestSOPSFailsWithACauseAndNoValue(t *testing.T) {
	text := encrypt(t, "testdata/plain/values.yaml", "--pgp", withPGPKey(t))
	replace := func(pattern, with string) string {
		return regexp.MustCompile("(?m)"+pattern).ReplaceAllString(text, with)
	}
	withoutSOPS := func(t *testing.T) { t.Setenv("PATH", t.TempDir()) }
	withScript := func(script string) func(*testing.T) {
		return func(t *testing.T) { t.Setenv("PATH", filepath.Dir(write(t, "sops", "#!/bin/sh\n"+script))) }
	}
	for name, test := range map[string]struct {
		text   string
		setUp  func(*testing.T)
		want   string
		absent bool
	}{
		"no sops":       {text, withoutSOPS, "its keys (pgp) need the program sops, which is not on PATH", true},
		"no key":        {text, withEmptyKeyring, "No secret key", true},
		"no age key":    {fixture(t, "values.yaml"), nil, "no age key on this machine decrypts it", true},
		"age, no sops":  {fixture(t, "values.yaml"), withScript("exit 126"), "no age key on this machine decrypts it", true},
		"dropped key":   {replace(`^port: .*\n`, ""), nil, "MAC doesn't match", false},
		"plain value":   {replace(`^port: .*`, "port: MARKER"), nil, "is not encrypted", false},
		"another type":  {replace(`^(password: .*)type:str`, "${1}type:int"), nil, "a value is damaged", false},
		"bad metadata":  {replace(`lastmodified: .*`, "lastmodified: never"), nil, `parsing time "never"`, false},
		"broken shim":   {text, withScript("echo no version is set >&2; exit 126"), "no version is set", false},
		"unknown fault": {text, withScript("echo MARKER; echo MARKER >&2; exit 4"), "exit status 4", false},
		"other output":  {text, withScript("echo '{\"MARKER\": 1}'"), "not JSON with the file's keys", false},
	} {
		t.Run(name, func(t *testing.T) {
			path, temporary := write(t, "db.yaml", test.text), t.TempDir()
			if test.setUp != nil {
				test.setUp(t)
			}
			t.Setenv("TMPDIR", temporary)
			sources := plan.SecretSources{SOPS: sopsFile("db.yaml"), SOPSKeys: map[string]string{"a": "password"}}
			values, err := Read(context.Background(), sources, func(plan.File) string { return path })
			if test.absent && err == nil {
				err = values.Absent["a"]
			} else if test.absent {
				t.Errorf("got %v, want a value that is only absent", err)
			}
			if err == nil || !strings.HasPrefix(err.Error(), "db.yaml: ") || !strings.Contains(err.Error(), test.want) {
				t.Fatalf("got %v, want the file's name and %q", err, test.want)
			}
			if regexp.MustCompile(`MARKER|[0-9A-F]{128}`).MatchString(err.Error()) {
				t.Errorf("it shows a value, or the MAC: %v", err)
			}
			if left := must.Get(os.ReadDir(temporary)); len(left) > 0 {
				t.Errorf("it left %v", left)
			}
		})
	}
}

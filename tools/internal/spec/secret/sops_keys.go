package secret

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"filippo.io/age"
	"filippo.io/age/armor"

	"rules_k8s_stack/tools/internal/object/manifest"
	"rules_k8s_stack/tools/internal/spec/secretsource"
)

// ageKeys are private age keys.
type ageKeys []age.Identity

// findAgeKeys looks where SOPS does: in $SOPS_AGE_KEY, in the file $SOPS_AGE_KEY_FILE, and in
// sops/age/keys.txt of the user's configuration. A relative path starts at dir.
func findAgeKeys(dir string) (ageKeys, error) {
	keys, err := parseAgeKeys("$SOPS_AGE_KEY", []byte(os.Getenv("SOPS_AGE_KEY")))
	if err != nil {
		return nil, err
	}
	named := os.Getenv("SOPS_AGE_KEY_FILE")
	if named != "" && !filepath.IsAbs(named) {
		named = filepath.Join(dir, named)
	}
	for _, path := range []string{named, usersKeyFile()} {
		data, err := os.ReadFile(path)
		if path == "" || (path != named && errors.Is(err, fs.ErrNotExist)) {
			continue
		}
		if err != nil {
			return nil, fmt.Errorf("reading the age keys: %w", err)
		}
		more, err := parseAgeKeys(path, data)
		if err != nil {
			return nil, err
		}
		keys = append(keys, more...)
	}
	return keys, nil
}

func usersKeyFile() string {
	platforms, _ := os.UserConfigDir() // Without a home there is no such file.
	if dir := cmp.Or(os.Getenv("XDG_CONFIG_HOME"), platforms); dir != "" {
		return filepath.Join(dir, "sops", "age", "keys.txt")
	}
	return ""
}

// parseAgeKeys reads keys as age-keygen writes them. It passes over those that need a plugin.
func parseAgeKeys(place string, data []byte) (keys ageKeys, err error) {
	if data, err = manifest.CleanText(place, data); err != nil {
		return nil, err
	}
	for i, line := range strings.Split(string(data), "\n") {
		line, _, _ = strings.Cut(line, "#")
		for word := range strings.FieldsSeq(line) {
			if strings.HasPrefix(word, "AGE-PLUGIN-") {
				continue
			}
			found, err := age.ParseIdentities(strings.NewReader(word))
			if err != nil {
				return nil, fmt.Errorf("%s: line %d is not a private age key, which starts with AGE-SECRET-KEY-", place, i+1)
			}
			keys = append(keys, found...)
		}
	}
	return keys, nil
}

// dataKeyByAge opens a file's data key with the age keys at hand.
func dataKeyByAge(dir string, entries []secretsource.AgeEntry) ([]byte, error) {
	keys, err := findAgeKeys(dir)
	if err != nil {
		return nil, err
	}
	return keys.unwrap(entries)
}

func (k ageKeys) unwrap(entries []secretsource.AgeEntry) ([]byte, error) {
	var recipients []string
	for _, entry := range entries {
		if plain, err := age.Decrypt(armor.NewReader(strings.NewReader(entry.Encrypted)), k...); err == nil {
			return io.ReadAll(plain)
		}
		recipients = append(recipients, entry.Recipient)
	}
	return nil, absentError{fmt.Errorf("no age key on this machine decrypts it; put the private key of %s in $SOPS_AGE_KEY, "+
		"or its file's path in $SOPS_AGE_KEY_FILE", strings.Join(recipients, " or "))}
}

// allNative reports whether every recipient is age's own, and none an SSH key or a plugin's.
func allNative(entries []secretsource.AgeEntry) bool {
	return !slices.ContainsFunc(entries, func(entry secretsource.AgeEntry) bool {
		_, err := age.ParseRecipients(strings.NewReader(entry.Recipient))
		return err != nil
	})
}

package secret

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	utiljson "k8s.io/apimachinery/pkg/util/json"

	"rules_k8s_stack/tools/internal/spec/secretsource"
)

// sopsTimeout leaves time to type a passphrase, or to touch a token.
const sopsTimeout = 5 * time.Minute

// The exit codes of sops, and those of a wrapper script that cannot find it.
const (
	exitGeneric       = 1
	exitBadConfig     = 5
	exitDamagedMAC    = 24
	exitDamagedValue  = 25
	exitMACMismatch   = 51
	exitNoConfig      = 61
	exitNotExecutable = 126
	exitNotFound      = 127
	exitNoKey         = 128
)

var errOtherOutput = errors.New("what sops printed is not JSON with the file's keys; " +
	"check that `sops decrypt` prints the file and nothing else")

// decryptWithSOPS has the user's sops decrypt a file. Values in lists are left empty, since no key takes one.
func decryptWithSOPS(ctx context.Context, dir string, file *secretsource.SOPSFile) ([]sopsValue, error) {
	// Its YAML is not exact: a text that starts with a tab comes out as null.
	output, err := runSOPS(ctx, dir, file, "--output-type", "json")
	if err != nil {
		return nil, err
	}
	var tree map[string]any
	if utiljson.Unmarshal(output, &tree) != nil {
		return nil, errOtherOutput
	}
	values := make([]sopsValue, len(file.Leaves))
	for i, leaf := range file.Leaves {
		if leaf.InList {
			continue
		}
		plain, found, _ := unstructured.NestedFieldNoCopy(tree, leaf.Keys...)
		if !found {
			return nil, errOtherOutput
		}
		text, _ := spell(plain)
		// JSON puts this character in place of bytes that are not UTF-8. A single value is printed as it is.
		if strings.ContainsRune(text, utf8.RuneError) {
			exact, err := runSOPS(ctx, dir, file, "--extract", `["`+strings.Join(leaf.Keys, `"]["`)+`"]`)
			if err != nil {
				return nil, err
			}
			plain = string(exact)
		}
		values[i] = newSOPSValue(file, plain, wasEncrypted(leaf, text))
	}
	return values, nil
}

// wasEncrypted doesn't trust the form alone: sops passes on what only looks encrypted, under a key that it leaves plain.
func wasEncrypted(leaf secretsource.Leaf, decrypted string) bool {
	stored, _ := leaf.Value.(string)
	return sealedForm.MatchString(stored) && stored != decrypted
}

// runSOPS returns what `sops --decrypt` prints, which touches no disk.
func runSOPS(ctx context.Context, dir string, file *secretsource.SOPSFile, flags ...string) ([]byte, error) {
	program, err := exec.LookPath("sops")
	if err != nil {
		return nil, absentError{
			fmt.Errorf("its keys (%s) need the program sops, which is not on PATH; install it", kindsOfKey(file)),
		}
	}
	// A copy has no byte order mark, and cannot change after we have read it. Not every sops reads stdin.
	path, err := writeTemporary(file.Text)
	if err != nil {
		return nil, fmt.Errorf("copying it for sops: %w", err)
	}
	defer os.Remove(path)

	ctx, cancel := context.WithTimeout(ctx, sopsTimeout)
	defer cancel()
	command := exec.CommandContext(ctx, program, append(flags, "--decrypt", "--input-type", string(file.Format), path)...)
	var stdout, stderr bytes.Buffer
	command.Dir, command.Stdout, command.Stderr = dir, &stdout, &stderr
	command.WaitDelay = time.Second // An agent that it starts may keep the pipes open.
	err = command.Run()
	switch exit, exited := errors.AsType[*exec.ExitError](err); {
	case err == nil || errors.Is(err, exec.ErrWaitDelay):
		return stdout.Bytes(), nil
	case ctx.Err() != nil:
		return nil, fmt.Errorf("sops did not finish in %s; it may be waiting for a passphrase, or for a key service", sopsTimeout)
	case exited:
		return nil, explainExit(exit, strings.ReplaceAll(stderr.String(), path, file.Name))
	default:
		return nil, fmt.Errorf("running sops: %w", err)
	}
}

func kindsOfKey(file *secretsource.SOPSFile) string {
	kinds := file.Metadata.OtherKeys
	if !allNative(file.Metadata.Age) {
		kinds = append(slices.Clip(kinds), "age through SSH or a plugin")
	}
	return cmp.Or(strings.Join(kinds, ", "), "unknown")
}

func writeTemporary(text []byte) (path string, _ error) {
	file, err := os.CreateTemp("", "k8s-stack-sops-")
	if err != nil {
		return "", err
	}
	_, err = file.Write(text)
	if err = errors.Join(err, file.Close()); err != nil {
		return "", errors.Join(err, os.Remove(file.Name()))
	}
	return filepath.Abs(file.Name())
}

// explainExit quotes sops only where that has stopped before it had the key. Later it may
// print a value, or the MAC, from which values can be guessed.
func explainExit(exit *exec.ExitError, stderr string) error {
	quoted := "\n    " + strings.ReplaceAll(strings.TrimSpace(stderr), "\n", "\n    ")
	switch exit.ExitCode() {
	case exitNoKey:
		return absentError{errors.New("sops found no key that decrypts it:" + quoted)}
	case exitGeneric, exitBadConfig, exitNoConfig, exitNotExecutable, exitNotFound:
		return fmt.Errorf("sops failed with %w:%s", exit, quoted)
	case exitMACMismatch, exitDamagedMAC:
		return errMAC
	case exitDamagedValue:
		return errDamagedValue
	default:
		return fmt.Errorf("sops failed with %w; its message may quote a value, so run `sops decrypt` on the file to read it", exit)
	}
}

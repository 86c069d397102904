package testrules

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"rules_k8s_stack/tools/internal/base/files"
	"rules_k8s_stack/tools/internal/object/manifest"
	"rules_k8s_stack/tools/internal/spec/plan"
)

// notRendered starts the output of a target that lacks a variable for want of an environment.
const notRendered = "# Not rendered.\n"

var digest = regexp.MustCompile(`@sha256:[0-9a-f]{64}`)

// CompareGolden fails if the file differs from the render, and then returns a diff too.
func CompareGolden(test *plan.Golden, locate plan.Locator) (diff string, err error) {
	rendered, err := readRender(test, locate)
	if err != nil {
		return "", err
	}
	update := "  bazel run " + test.Label + ".update"
	if test.File == nil {
		return "", fmt.Errorf("%s does not exist. To create it:\n%s", test.Path, update)
	}
	saved, err := os.ReadFile(locate(*test.File))
	if err != nil {
		return "", err
	}
	if saved, err = manifest.CleanText(test.Path, saved); err != nil {
		return "", fmt.Errorf("%w\nTo write it again:\n%s", err, update)
	}
	if sameText(saved, rendered) {
		return "", nil
	}
	return unified(test.Path, saved, rendered), fmt.Errorf("the render differs from %s. If that is intended:\n%s", test.Path, update)
}

// UpdateGolden writes the render to the file in a workspace, unless CompareGolden would pass.
func UpdateGolden(test *plan.Golden, locate plan.Locator, workspace string) (changed bool, err error) {
	rendered, err := readRender(test, locate)
	if err != nil {
		return false, err
	}
	path := filepath.Join(workspace, test.Path)
	saved, err := os.ReadFile(path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return false, err
	}
	if clean, unreadable := manifest.CleanText(path, saved); err == nil && unreadable == nil && sameText(clean, rendered) {
		return false, nil
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return false, err
	}
	return true, files.Replace(path, rendered)
}

func readRender(test *plan.Golden, locate plan.Locator) ([]byte, error) {
	rendered, err := os.ReadFile(locate(test.Rendered))
	if err != nil {
		return nil, err
	}
	// A file with only this comment would pass whatever the manifests said.
	if reason, incomplete := strings.CutPrefix(string(rendered), notRendered); incomplete {
		return nil, fmt.Errorf("%s cannot be rendered at build time, so there is nothing to compare; give it an `environment`:\n%s", test.Label, strings.TrimSpace(reason))
	}
	if test.IgnoreDigests {
		rendered = digest.ReplaceAll(rendered, []byte("@sha256:DIGEST"))
	}
	return rendered, nil
}

// sameText overlooks a last line break that an editor dropped or doubled.
func sameText(a, b []byte) bool {
	return bytes.Equal(bytes.TrimRight(a, "\n"), bytes.TrimRight(b, "\n"))
}

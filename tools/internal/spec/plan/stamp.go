package plan

import (
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"slices"

	"rules_k8s_stack/tools/internal/base/limits"
	"rules_k8s_stack/tools/internal/object/manifest"
)

// This file copies the workspace status keys that a target uses into a small
// file, so that a change to any other key reruns nothing further.

// ExtractStamps returns a stamps file with those of keys that the status files contain.
func ExtractStamps(statusFiles, keys []string) ([]byte, error) {
	values, err := ReadStatus(statusFiles)
	if err != nil {
		return nil, err
	}
	maps.DeleteFunc(values, func(key, _ string) bool { return !slices.Contains(keys, key) })
	return json.Marshal(values)
}

// ReadStatus merges status files; the later value of a key wins.
func ReadStatus(statusFiles []string) (map[string]string, error) {
	values := map[string]string{}
	for _, file := range statusFiles {
		text, err := limits.ReadFile(file)
		if err != nil {
			return nil, err
		}
		// A status command may print any bytes, so what is not UTF-8 is taken as it is.
		if clean, err := manifest.CleanText(file, text); err == nil {
			text = clean
		}
		maps.Copy(values, parseStatus(string(text)))
	}
	return values, nil
}

// ExpandStamps fills in an attribute from a unit's `stamp_srcs` alone.
func ExpandStamps(attribute, text string, stampSrcs []string) (string, error) {
	values, err := ReadStatus(stampSrcs)
	if err != nil {
		return "", err
	}
	expanded, missing := ExpandPlaceholders(text, In(values))
	if len(missing) > 0 {
		return "", fmt.Errorf("%s uses {%s}, which has no value; add it to a file of `stamp_srcs`", attribute, missing[0])
	}
	return expanded, nil
}

// ReadStamps merges stamps files.
func ReadStamps(files []string) (map[string]string, error) {
	values := map[string]string{}
	for _, file := range files {
		data, err := os.ReadFile(file)
		if err != nil {
			return nil, err
		}
		if err := json.Unmarshal(data, &values); err != nil {
			return nil, fmt.Errorf("reading %s: %w", file, err)
		}
	}
	return values, nil
}

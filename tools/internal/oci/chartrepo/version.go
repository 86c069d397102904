package chartrepo

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/Masterminds/semver/v3"
)

// choose picks a version as Helm does: the one that is spelled like the constraint, or else the
// newest that fits. A prerelease fits only a constraint that names one.
func choose(published []string, constraint string) (string, error) {
	if constraint != "" && slices.Contains(published, constraint) {
		return constraint, nil
	}
	wanted, err := semver.NewConstraint(cmp.Or(constraint, "*"))
	if err != nil {
		return "", fmt.Errorf("`version` is %q, which is neither a version nor a range such as ^1.2 or \">=1.2 <2\"", constraint)
	}
	var versions []*semver.Version
	for _, text := range slices.Compact(slices.Sorted(slices.Values(published))) {
		if version, err := semver.NewVersion(text); err == nil {
			versions = append(versions, version)
		}
	}
	// Versions that differ only in build metadata are equal, and the server's order must not decide.
	slices.SortFunc(versions, func(a, b *semver.Version) int {
		return cmp.Or(b.Compare(a), strings.Compare(b.Original(), a.Original()))
	})
	if i := slices.IndexFunc(versions, wanted.Check); i >= 0 {
		return versions[i].Original(), nil
	}
	var newest []string
	for _, version := range versions[:min(len(versions), 5)] {
		newest = append(newest, version.Original())
	}
	return "", fmt.Errorf("no version matches %q; the newest are: %s",
		cmp.Or(constraint, "*"), cmp.Or(strings.Join(newest, ", "), "none"))
}

// isExact reports whether a constraint is one whole version.
func isExact(constraint string) bool {
	_, err := semver.StrictNewVersion(strings.TrimPrefix(constraint, "v"))
	return err == nil
}

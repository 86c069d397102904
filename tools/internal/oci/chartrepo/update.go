package chartrepo

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"rules_k8s_stack/tools/internal/spec/lockfile"
)

// Change is one chart's entry before and after an update.
type Change lockfile.Change[Locked]

// Report is what an update has done.
type Report struct {
	// Changes is sorted by name, and leaves out what stayed the same.
	Changes []Change
	// Rebuilt is set if the old file could not be read, as after a merge conflict.
	Rebuilt bool
}

// Update locks each declared chart to the newest version that fits. If only names any charts,
// the others keep their entries, unless those are missing or stale. On failure the file is untouched.
func Update(ctx context.Context, lockFile string, declared map[string]Declaration, only []string) (Report, error) {
	names := slices.Sorted(maps.Keys(declared))
	for _, name := range only {
		if !slices.Contains(names, name) {
			return Report{}, fmt.Errorf("no chart is declared as %q; there are: %s", name, strings.Join(names, ", "))
		}
	}
	c := newClient()
	done, err := lockFormat.Update(lockFile, names, func(name string, old Locked) (Locked, error) {
		if len(only) > 0 && !slices.Contains(only, name) && old.Declaration == declared[name] && lockfile.IsDigest(old.Digest) {
			return old, nil
		}
		locked, err := c.resolve(ctx, declared[name])
		if err != nil {
			return Locked{}, fmt.Errorf("chart %s: %w", name, err)
		}
		return locked, nil
	})
	report := Report{Rebuilt: done.Rebuilt}
	for _, change := range done.Changes {
		report.Changes = append(report.Changes, Change(change))
	}
	return report, err
}

func (c Change) String() string {
	switch {
	case c.Old == nil:
		return fmt.Sprintf("%s: added at %s", c.Name, c.New.Version)
	case c.New == nil:
		return c.Name + ": removed"
	case c.Old.Version != c.New.Version:
		return fmt.Sprintf("%s: %s -> %s", c.Name, c.Old.Version, c.New.Version)
	case c.Old.Digest != c.New.Digest:
		return fmt.Sprintf("%s: WARNING: %s has different content than before (%s -> %s); find out why before you commit this",
			c.Name, c.New.Version, c.Old.Digest, c.New.Digest)
	default:
		return fmt.Sprintf("%s: still %s", c.Name, c.New.Version)
	}
}

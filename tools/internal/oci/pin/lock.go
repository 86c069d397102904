package pin

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"rules_k8s_stack/tools/internal/spec/lockfile"
	"rules_k8s_stack/tools/internal/spec/plan"
)

// This file keeps the file that pins third-party tags to digests. It uses no
// network itself, since the resolver reads the file too.

type entry struct {
	Digest string `json:"digest"`
}

var format = lockfile.Format[entry]{Version: 1, Field: "images"}

// ReadLock returns the digests by tag in full.
func ReadLock(file string) (map[string]string, error) {
	entries, err := format.Read(file)
	if err != nil {
		return nil, err
	}
	digests := make(map[string]string, len(entries))
	for _, tag := range slices.Sorted(maps.Keys(entries)) {
		if digests[tag] = entries[tag].Digest; !lockfile.IsDigest(digests[tag]) {
			return nil, fmt.Errorf("%w: %s has the digest %q", lockfile.ErrUnreadable, tag, digests[tag])
		}
	}
	return digests, nil
}

// WantedInLock returns the tags that a lock should contain, each with a place where it is used.
func WantedInLock(update *plan.ImageLockUpdate, locate plan.Locator) (map[string]string, error) {
	wanted, used := map[string]string{}, false
	for _, instance := range update.Instances {
		if instance.Rendered == nil {
			continue
		}
		unit := plan.ShortLabel(instance.Label)
		rendered, err := plan.Read[plan.Rendered](locate(*instance.Rendered))
		if err != nil {
			return nil, err
		}
		if rendered.Incomplete != "" {
			return nil, fmt.Errorf("the images of %s are not known: %s\nList its environments in the lock's `environments`",
				unit, rendered.Incomplete)
		}
		if rendered.ThirdParty.Lock != update.Label {
			continue
		}
		used = true
		for _, use := range rendered.ThirdParty.Tags {
			if wanted[use.Tag] == "" {
				wanted[use.Tag] = fmt.Sprintf("%s, %s", unit, use.Source)
			}
		}
	}
	if !used {
		return nil, fmt.Errorf("no unit in `targets` uses this lock; "+
			"set `image_lock = %q` on a unit, or on an environment that `environments` lists", update.Label)
	}
	return wanted, nil
}

// LockSelection says which entries an update looks up again. Missing ones always are.
type LockSelection struct {
	All bool
	// References are tags in any spelling, or repositories for all of their tags.
	References []string
}

// UpdateLock makes the file contain exactly the wanted tags, and returns a line for each change.
func UpdateLock(
	file string, wanted map[string]string, selection LockSelection, lookUp func(tag string) (digest string, err error),
) ([]string, error) {
	tags := slices.Sorted(maps.Keys(wanted))
	selected, err := selection.of(tags)
	if err != nil {
		return nil, err
	}
	report, err := format.Update(file, tags, func(tag string, old entry) (entry, error) {
		if !selected[tag] && lockfile.IsDigest(old.Digest) {
			return old, nil
		}
		digest, err := lookUp(tag)
		if err != nil {
			return entry{}, fmt.Errorf("%s (%s): %w", tag, wanted[tag], err)
		}
		return entry{Digest: digest}, nil
	})
	var lines []string
	if report.Rebuilt {
		lines = append(lines, "the lock file could not be read, so every image is pinned again")
	}
	for _, change := range report.Changes {
		switch {
		case change.Old == nil:
			lines = append(lines, fmt.Sprintf("%s: added at %s", change.Name, change.New.Digest))
		case change.New == nil:
			lines = append(lines, change.Name+": removed")
		default:
			lines = append(lines, fmt.Sprintf("%s: %s -> %s", change.Name, change.Old.Digest, change.New.Digest))
		}
	}
	return lines, err
}

func (s LockSelection) of(tags []string) (map[string]bool, error) {
	selected := map[string]bool{}
	for _, tag := range tags {
		selected[tag] = s.All
	}
	for _, reference := range s.References {
		full, found := fullTag(reference), false
		anyTag := full != "" && full == fullTag(reference+":latest")
		for _, tag := range tags {
			if tag == full || anyTag && strings.HasPrefix(tag, strings.TrimSuffix(full, "latest")) {
				selected[tag], found = true, true
			}
		}
		if !found {
			return nil, fmt.Errorf("no target uses %q; they use: %s", reference, strings.Join(tags, ", "))
		}
	}
	return selected, nil
}

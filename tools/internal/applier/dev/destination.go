package dev

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
)

// Destination is where one target of the graph goes.
type Destination struct{ Server, Namespace, Environment, Registry string }

// Destinations holds those of a build, by the targets' labels.
type Destinations map[string]Destination

// Keep refuses a build that sends a target elsewhere than an earlier build did, or a new target to a
// namespace that none has used. Otherwise it remembers the new targets.
func (known Destinations) Keep(build Destinations) error {
	if len(known) > 0 {
		used := slices.Collect(maps.Values(known))
		for _, label := range slices.Sorted(maps.Keys(build)) {
			now := build[label]
			if before, found := known[label]; found && before != now {
				return moved(label, before.contrast(now))
			}
			if !slices.ContainsFunc(used, func(d Destination) bool { return d.Server == now.Server && d.Namespace == now.Namespace }) {
				return moved(label, fmt.Sprintf("namespace %q of %s, where nothing went before", now.Namespace, now.Server))
			}
		}
	}
	maps.Copy(known, build)
	return nil
}

func moved(label, where string) error {
	return fmt.Errorf("%s would now go to %s, so dev has stopped; if that is intended, start dev again", label, where)
}

func (d Destination) contrast(now Destination) string {
	say := func(what, now, before string) string {
		if now == before {
			return ""
		}
		return fmt.Sprintf("the %s %q, and not %q", what, now, before)
	}
	return cmp.Or(say("cluster", now.Server, d.Server), say("namespace", now.Namespace, d.Namespace),
		say("environment", now.Environment, d.Environment), say("registry", now.Registry, d.Registry))
}

package health

import (
	"cmp"
	"maps"
	"regexp"
	"slices"

	"rules_k8s_stack/tools/internal/object/manifest"
)

// weight ranks signs. Only the weightiest that an object has are heard, so that a
// controller's own summary beats our reading of the details.
type weight int

const (
	// unclear is a sign that the controller has spoken, in words that we don't know.
	unclear weight = iota
	// faint is said of a part of the object, or in a field that may mean something else.
	faint
	// telling is about one aspect of the object.
	telling
	// decisive sums the object up, or contradicts any summary.
	decisive
)

// sign is one thing that a status says for or against readiness.
type sign struct {
	weight weight
	good   bool
	// broken is set if it tells of a fault, and not just of work under way.
	broken bool
	text   string
	// dated is set if it names the generation that it describes.
	dated bool
}

// weigh finds an object ready if none of its weightiest signs is against it.
func weigh(signs []sign) Verdict {
	top := slices.MaxFunc(signs, func(a, b sign) int { return cmp.Compare(a.weight, b.weight) })
	if top.weight == unclear {
		return Verdict{State: Ready, Guess: "no rule knows what it means that " + top.text}
	}
	for _, s := range signs {
		if s.weight == top.weight && !s.good {
			return Verdict{State: Waiting, Reason: s.text}
		}
	}
	return Verdict{State: Ready}
}

// maxDepth reaches status.clusters.NAME.component, and the like.
const maxDepth = 3

var (
	// attachments are where the Gateway API, and policies in its style, report.
	attachments = set("parents ancestors listeners")
	// bygones name the parts of a status that are not about the present.
	bygones = set("history histories last previous old events")
)

// readStatus applies the general rules.
func readStatus(live *manifest.Object, status map[string]any) []sign {
	return slices.Concat(readLevel(live, status), readCounts(live, status),
		readVersions(live, status), readParts(live, status, "", maxDepth))
}

func readLevel(live *manifest.Object, fields map[string]any) []sign {
	conditions := slices.DeleteFunc(conditionsIn(live, fields), func(c condition) bool { return lacksIdleBackend(live, c) })
	return append(readConditions(conditions), readFields(fields)...)
}

// readParts reads the objects within a status as statuses of their own.
func readParts(live *manifest.Object, fields map[string]any, prefix string, depth int) (signs []sign) {
	if depth == 0 {
		return nil
	}
	for _, key := range slices.Sorted(maps.Keys(fields)) {
		if key == "conditions" || bygones.hasAny(split(key)) {
			continue
		}
		parts := manifest.Maps(fields, key)
		if part := manifest.Map(fields, key); part != nil {
			parts = append(parts, part)
		}
		for _, part := range parts {
			if isSuperseded(live, part, parts) {
				continue
			}
			name := prefix + key
			if own := cmp.Or(manifest.String(part, "name"), manifest.String(part, "parentRef", "name"),
				manifest.String(part, "ancestorRef", "name")); own != "" {
				name += "[" + own + "]"
			}
			if own := readLevel(live, part); len(own) > 0 {
				signs = append(signs, summarize(own, name, attachments[key]))
			} else {
				signs = append(signs, readParts(live, part, name+".", depth-1)...)
			}
		}
	}
	return signs
}

// isSuperseded is true of what a controller said of a parent that the object no longer names.
func isSuperseded(live *manifest.Object, part map[string]any, parts []map[string]any) bool {
	isCurrent := func(part map[string]any) bool {
		return slices.ContainsFunc(conditionsIn(live, part), condition.isCurrent)
	}
	return part["controllerName"] != nil && !isCurrent(part) && slices.ContainsFunc(parts, func(other map[string]any) bool {
		return scalar(other["controllerName"]) == scalar(part["controllerName"]) && isCurrent(other)
	})
}

// summarize makes one sign of those of a part.
func summarize(signs []sign, name string, isAttachment bool) sign {
	verdict := weigh(signs)
	summary := sign{weight: faint, good: verdict.State == Ready, text: name + ": " + verdict.Reason}
	summary.dated = slices.ContainsFunc(signs, func(s sign) bool { return s.dated })
	switch {
	case verdict.Guess != "":
		summary.weight, summary.text = unclear, name+": "+signs[0].text
	case isAttachment && !summary.good:
		summary.weight = decisive
	case !summary.good && slices.ContainsFunc(signs, func(s sign) bool { return s.broken }):
		summary.weight = telling
	}
	return summary
}

var objectName = regexp.MustCompile(`[a-z0-9-]+`)

// lacksIdleBackend is true of a route's complaint about a Service to which it sends nothing. A
// canary's route names the candidate's Service, which may exist only during an experiment.
func lacksIdleBackend(live *manifest.Object, c condition) bool {
	if c.kind != "ResolvedRefs" || c.reason != "BackendNotFound" {
		return false
	}
	named := objectName.FindAllString(c.message, -1)
	for _, rule := range manifest.Maps(live.Content, "spec", "rules") {
		for _, backend := range manifest.Maps(rule, "backendRefs") {
			if backend["weight"] == int64(0) && slices.Contains(named, manifest.String(backend, "name")) {
				return true
			}
		}
	}
	return false
}

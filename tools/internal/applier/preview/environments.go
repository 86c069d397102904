package preview

import (
	"reflect"
	"slices"

	"rules_k8s_stack/tools/internal/applier/event"
	"rules_k8s_stack/tools/internal/applier/load"
	"rules_k8s_stack/tools/internal/object/diff"
	"rules_k8s_stack/tools/internal/object/manifest"
	"rules_k8s_stack/tools/internal/object/redact"
	"rules_k8s_stack/tools/internal/spec/graph"
)

// Environments says how a target differs from its Base in another environment, apart from
// where the two are deployed. It needs no cluster.
type Environments struct {
	Target, Base *load.Target
	// Narrowed is set if flags select a part of Target. They cannot select what only Base has.
	Narrowed bool
	// Diffs asks for a unified diff as each outcome's Detail.
	Diffs bool
}

// Apply fills in the outcome for each object. The result must have the environments' names.
func (e Environments) Apply(result *event.Result) error {
	secrets := redact.Union(e.Base.Secrets, e.Target.Secrets)
	pairs := pairUp(deployed(e.Base, false), deployed(e.Target, e.Narrowed))
	moves := newMoves(pairs)
	for _, p := range pairs {
		if e.Narrowed && (p.target == nil || !e.Target.Writes(p.target.unit, p.target.object)) {
			continue
		}
		var before, after *manifest.Object
		shown, action := p.target, event.Configured
		switch {
		case p.base == nil:
			after, action = normalized(&p.target.object), event.Created
		case p.target == nil:
			before, shown, action = normalized(&p.base.object), p.base, event.Pruned
		default:
			after = normalized(&p.target.object)
			before = aligner{moves, p, secrets}.object(*normalized(&p.base.object), *after)
			if reflect.DeepEqual(before.Content, after.Content) {
				action = event.Unchanged
			}
		}
		outcome := shown.outcome(action)
		if e.Diffs && action.Changes() {
			var err error
			from, to := title(result.BaseEnvironment, p.base), title(result.Environment, p.target)
			if outcome.Detail, err = diff.Titled(secrets, from, to, before, after); err != nil {
				outcome = outcome.Fail(shown.unit.Errorf("%w", shown.object.Errorf("%w", err)))
			}
		}
		result.Objects = append(result.Objects, outcome)
	}
	return result.Failure()
}

func title(environment string, d *declaration) string {
	if d == nil {
		return environment + ": none"
	}
	return environment + ": " + d.object.ID().String()
}

// deployed returns the objects that a target writes, or with unselected all that it has, each once.
func deployed(t *load.Target, unselected bool) []declaration {
	seen := map[address]bool{}
	written := func(d declaration) bool { return t.Mode(d.unit) == graph.Write }
	all := declarations(t)
	// A shared object goes by a unit that is selected.
	candidates := slices.DeleteFunc(slices.Clone(all), func(d declaration) bool { return !written(d) })
	if unselected {
		candidates = append(candidates, all...)
	}
	return slices.DeleteFunc(candidates, func(d declaration) bool {
		repeated := seen[d.address()]
		seen[d.address()] = true
		return repeated
	})
}

package decide

import (
	"slices"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"rules_k8s_stack/tools/internal/object/manifest"
	"rules_k8s_stack/tools/internal/spec/graph"
)

// findLateStages marks those with a chart that looks up what the stages before it may yet change.
// A chart that could not be rendered has no other excuse.
func (d *decision) findLateStages() {
	changesBy := map[*graph.Stage]bool{}
	for _, stage := range d.Stages {
		follows := slices.ContainsFunc(stage.After, func(earlier *graph.Stage) bool { return changesBy[earlier] })
		for _, o := range where(stage.Owners, func(o *Owner) bool { return o.isChart() && o.Held == nil }) {
			if lookups := d.foreignLookups(o); follows && len(lookups) > 0 && !d.Policy.Finished[stage.Stage] {
				stage.Late, o.isLate = append(stage.Late, Lookups{o.Node, lookups}), true
				d.warn("%s looks up %s, so its manifests may change once its dependencies are deployed", o.Name(), lookups[0].Lookup)
			}
		}
		changesBy[stage.Stage] = (follows || stage.Busy != "") && !d.Policy.Finished[stage.Stage]
	}
	d.requireRenders()
}

// Lookups are those of a unit, with the answers on which its render rests.
type Lookups struct {
	Unit    *graph.Node
	Answers []manifest.Answer
}

// foreignLookups leaves out those of the chart's own objects.
func (d *decision) foreignLookups(o *Owner) []manifest.Answer {
	return where(o.Node.Request.Answers, func(answer manifest.Answer) bool {
		kind := schema.FromAPIVersionAndKind(answer.APIVersion, answer.Kind).GroupKind()
		return !slices.Contains(d.Declarers[o.Cluster.Key(idOf(kind, answer.Namespace, answer.Name))], o.Node)
	})
}

// isUnrendered reports whether a node is a chart that has failed on the cluster's answers, and so declares nothing yet.
func isUnrendered(node *graph.Node) bool { return node.IsUnit() && node.Rendered.Failure != "" }

func (d *decision) requireRenders() {
	for _, o := range d.Owners {
		// A delete needs only the hooks.
		excused := o.isLate || o.Held != nil || (d.Policy.Verb == Delete && (d.Policy.NoHooks || !o.Exists() || !o.leaving))
		if o.Node == nil || !isUnrendered(o.Node) || excused {
			continue
		}
		advice := ""
		if d.Policy.Verb == Delete {
			advice = "\n--no-hooks deletes it without rendering it"
		}
		d.Fail(o.Node.Errorf("%s%s", o.Node.Rendered.Failure, advice))
	}
}

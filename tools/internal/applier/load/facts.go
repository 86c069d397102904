package load

import (
	"context"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"rules_k8s_stack/tools/internal/object/manifest"
	"rules_k8s_stack/tools/internal/spec/graph"
	"rules_k8s_stack/tools/internal/spec/plan"
)

// chart is a helm_object on its way from the build's render to the one that is deployed.
type chart struct {
	*graph.Node
	// built rests on the facts that a build assumes. installed is the same on the cluster's, still as an install with markers.
	built, installed *plan.Rendered
	standing
}

// renderCharts gives charts what `helm upgrade --install` would: the cluster's facts, their revisions, and
// the answers to their lookups. Each step renders again only those charts that asked.
func (t *Target) renderCharts(ctx context.Context) error {
	if t.Placed {
		return nil
	}
	if t.charts == nil {
		for _, unit := range t.Units() {
			if t.Mode(unit) != graph.Ignore && !t.IsLent(unit) && unit.Rendered.IsChart() {
				t.charts = append(t.charts, &chart{Node: unit, built: unit.Rendered})
			}
		}
	}
	for _, c := range t.charts {
		c.Rendered, c.Request.Live, c.Request.Facts, c.Request.Revision, c.Request.Answers = c.built, false, nil, 0, nil
	}
	if err := t.correctFacts(ctx); err != nil {
		return err
	}
	return t.renderRevisions(ctx)
}

// correctFacts goes on until no answer is wrong, since one chart's CRDs may depend on another's.
func (t *Target) correctFacts(ctx context.Context) error {
	for round := 0; ; round++ {
		var wrong []*graph.Node
		for _, c := range t.charts {
			if c.installed = c.Rendered; !c.Rendered.Asked.OfCluster() {
				continue
			}
			facts, err := t.factsFor(ctx, c.Node)
			if err != nil {
				return err
			}
			if c.Rendered.Asked.Corrections(*facts).OfCluster() && !reflect.DeepEqual(facts, c.Request.Facts) {
				c.Request.Facts, wrong = facts, append(wrong, c.Node)
			} else if c.Rendered.Inputs != c.built.Inputs {
				t.options.Reporter.Note("%s renders differently for this cluster than it did in the build; %s",
					c.Name(), remedy(c.built.Asked.Corrections(*facts), facts))
			}
		}
		if len(wrong) == 0 {
			return nil
		} else if round == maxRounds {
			return wrong[0].Errorf("its chart and another keep adding and dropping each other's CRDs; declare those in `api_versions`")
		}
		if err := t.Source.Render(ctx, wrong, true); err != nil {
			return t.scrubber().Error(err)
		}
	}
}

// factsFor counts the CRDs that the run installs no later than a unit. The resolver adds the unit's own.
func (t *Target) factsFor(ctx context.Context, unit *graph.Node) (*plan.Facts, error) {
	client := t.Client(unit)
	if t.versions[client] == "" {
		version, err := client.Version(ctx)
		if err != nil {
			return nil, unit.Errorf("its chart asks for the version of Kubernetes: %w", err)
		}
		t.versions[client] = version
	}
	kinds := slices.Collect(maps.Keys(client.Kinds().Versions))
	own := slices.DeleteFunc(slices.Clone(t.Stages), func(stage *graph.Stage) bool { return !slices.Contains(stage.Units, unit) })
	for stage := range graph.Reach(func(stage *graph.Stage) []*graph.Stage { return stage.After }, own...) {
		for _, other := range stage.Units {
			if other != unit && t.Mode(other) == graph.Write && t.Client(other).Server == client.Server {
				kinds = append(kinds, manifest.DefinedKinds(other.Rendered.Objects)...)
			}
		}
	}
	return &plan.Facts{KubeVersion: t.versions[client], APIVersions: plan.APIVersionsOf(kinds)}, nil
}

// remedy names the attributes that give a build some corrected answers.
func remedy(corrected plan.Asked, facts *plan.Facts) string {
	var served, attributes []string
	needsVersion := corrected.KubeVersion != ""
	for _, name := range slices.Sorted(maps.Keys(corrected.APIVersions)) {
		if needsVersion = needsVersion || !corrected.APIVersions[name]; corrected.APIVersions[name] {
			served = append(served, strconv.Quote(name))
		}
	}
	if needsVersion {
		attributes = append(attributes, fmt.Sprintf("kube_version = %q", strings.TrimPrefix(facts.KubeVersion, "v")))
	}
	if len(corrected.AllAPIVersions) > 0 {
		attributes = append(attributes, "api_versions with all that `kubectl api-resources` lists")
	} else if len(served) > 0 {
		attributes = append(attributes, "api_versions = ["+strings.Join(served, ", ")+"]")
	}
	return strings.Join(attributes, " and ") + " would make them the same"
}

// WarnOfAssumptions is for output that leaves with no cluster asked.
func (t *Target) WarnOfAssumptions() {
	for _, unit := range t.Units() {
		if t.Mode(unit) != graph.Write {
			continue
		}
		asked := unit.Rendered.Asked
		var facts []string
		if asked.KubeVersion != "" {
			facts = append(facts, "is Kubernetes "+asked.KubeVersion)
		}
		missing := slices.DeleteFunc(slices.Sorted(maps.Keys(asked.APIVersions)), func(name string) bool { return asked.APIVersions[name] })
		if len(asked.AllAPIVersions) > 0 {
			facts = append(facts, "has only the built-in APIs")
		} else if len(missing) > 0 {
			facts = append(facts, "lacks "+strings.Join(missing, ", "))
		} else if len(asked.APIVersions) > 0 && asked.KubeVersion == "" {
			facts = append(facts, "has "+strings.Join(slices.Sorted(maps.Keys(asked.APIVersions)), ", "))
		}
		if len(facts) > 0 {
			t.options.Reporter.Warn("%s assumes that the cluster %s; if yours differs, set `kube_version` or `api_versions`",
				unit.Name(), strings.Join(facts, " and "))
		}
		if asked.Revision {
			t.options.Reporter.Warn("%s assumes a first install, and its chart renders an upgrade differently", unit.Name())
		}
	}
}

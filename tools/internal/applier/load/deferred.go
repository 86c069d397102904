package load

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"rules_k8s_stack/tools/internal/cluster/kube"
	"rules_k8s_stack/tools/internal/object/manifest"
	"rules_k8s_stack/tools/internal/spec/graph"
	"rules_k8s_stack/tools/internal/spec/secretsource"
)

// maxRounds bounds a chain of renders of which each needs an answer to the last.
const maxRounds = 20

// Markers returns an error that names each unit whose objects hold markers, or nil.
func (t *Target) Markers() error {
	var problems []error
	for _, unit := range t.Units() {
		if failure := unit.Rendered.Failure; failure != "" && t.Mode(unit) == graph.Write {
			problems = append(problems, unit.Errorf("its chart cannot be rendered without a cluster: %s", failure))
		} else if len(unit.Rendered.Deferred) > 0 && !unit.Request.Live && t.Mode(unit) == graph.Write {
			problems = append(problems, unit.Errorf("its chart calls %s, whose results are known only at deploy time, "+
				"so its manifests have placeholders for them",
				strings.Join(unit.Rendered.Deferred, ", ")))
		}
		for _, object := range unit.Objects {
			if secretsource.LacksValues(object) && t.Writes(unit, object) {
				problems = append(problems, unit.Errorf("%s gets its values at deploy time, so its manifest has none yet", object.ID()))
			}
		}
	}
	return errors.Join(problems...)
}

// renderLive renders units with the values in their records. The resolver reaches
// no cluster, so it says what the charts look up and is asked again with the answers.
func (t *Target) renderLive(ctx context.Context, charts []*chart) (err error) {
	var units []*graph.Node
	for _, c := range charts {
		if c.Request.Facts, err = t.factsFor(ctx, c.Node); err != nil {
			return err
		}
		c.Request.Live, c.Request.Generated, c.Request.Answers = true, c.generated, nil
		units = append(units, c.Node)
	}
	for round := 0; len(units) > 0; round++ {
		if round == maxRounds {
			return units[0].Errorf("its chart still makes new `lookup` calls after %d renders, such as %s; "+
				"look for a lookup whose arguments change with each render",
				round, units[0].Rendered.Unanswered[0])
		}
		if err := t.answerLookups(ctx, units); err != nil {
			return err
		}
		if err := t.Source.Render(ctx, units, true); err != nil {
			return t.scrubber().Error(err)
		}
		units = slices.DeleteFunc(slices.Clone(units), func(unit *graph.Node) bool { return len(unit.Rendered.Unanswered) == 0 })
	}
	return nil
}

// AnswersHold reports whether the cluster still answers a unit's lookups as it did for its render.
func (t *Target) AnswersHold(ctx context.Context, unit *graph.Node, answers []manifest.Answer) bool {
	client := t.Client(unit)
	return !slices.ContainsFunc(answers, func(answer manifest.Answer) bool {
		_, served := client.Kinds().Resource(schema.FromAPIVersionAndKind(answer.APIVersion, answer.Kind))
		if !served && client.Discover(ctx) != nil {
			return true
		}
		content, err := look(ctx, client, answer.Lookup)
		return (err != nil) != (answer.Error != "") || (err == nil && !reflect.DeepEqual(content, answer.Content))
	})
}

func (t *Target) answerLookups(ctx context.Context, units []*graph.Node) error {
	var group errgroup.Group
	for _, unit := range units {
		known := len(unit.Request.Answers)
		unit.Request.Answers = append(unit.Request.Answers, make([]manifest.Answer, len(unit.Rendered.Unanswered))...)
		for i, lookup := range unit.Rendered.Unanswered {
			answer, client := &unit.Request.Answers[known+i], t.Client(unit)
			group.Go(func() (err error) {
				answer.Lookup = lookup
				// The chart may have asked only for want of an earlier answer, so a failure is
				// left for the render that really needs this one.
				if answer.Content, err = look(ctx, client, lookup); err != nil {
					answer.Content, answer.Error = nil, client.Explain(err).Error()
				}
				return ctx.Err()
			})
		}
	}
	return group.Wait()
}

// look returns nil if there is no such object, or no such kind yet.
func look(ctx context.Context, client *kube.Client, lookup manifest.Lookup) (map[string]any, error) {
	gvk := schema.FromAPIVersionAndKind(lookup.APIVersion, lookup.Kind)
	resource, served := client.Kinds().Resource(gvk)
	if !served && client.Kinds().Down[gvk.Group] {
		return nil, fmt.Errorf("the server of the API group %s does not answer", gvk.Group)
	}
	ref := resource.At(manifest.ID{Namespace: lookup.Namespace, Name: lookup.Name})
	switch {
	case !served:
		return nil, nil
	case lookup.Name == "":
		objects, err := client.List(ctx, resource, ref.Namespace, "")
		items := []any{}
		for _, object := range objects {
			items = append(items, object.Content)
		}
		return map[string]any{"apiVersion": lookup.APIVersion, "kind": lookup.Kind + "List", "items": items}, err
	case resource.Namespaced && ref.Namespace == "":
		return nil, nil
	}
	object, err := client.Get(ctx, ref)
	if object == nil {
		return nil, err
	}
	return object.Content, err
}

package canary

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"rules_k8s_stack/tools/internal/base/fieldpath"
	"rules_k8s_stack/tools/internal/object/manifest"
	"rules_k8s_stack/tools/internal/spec/plan"
)

const (
	gatewayGroup = "gateway.networking.k8s.io"
	nginxCanary  = "nginx.ingress.kubernetes.io/canary"
)

// knownGroups spares people the group of a route that another target deploys.
var knownGroups = map[string]string{
	"HTTPRoute":      gatewayGroup,
	"GRPCRoute":      gatewayGroup,
	"VirtualService": "networking.istio.io",
	"Ingress":        "networking.k8s.io",
}

// Route is an object that splits the traffic.
type Route struct {
	ID   manifest.ID
	spec plan.Route
}

// Field is one place that takes a weight, and what it was before the experiment.
type Field struct {
	Object manifest.ID `json:"object"`
	Path   string      `json:"path"`
	// Candidate is set if it takes the candidate's weight, not the baseline's.
	Candidate bool `json:"candidate,omitempty"`
	// Text is set if the number is written as a string.
	Text bool `json:"text,omitempty"`
	// Before is nil if the field was absent.
	Before *int64 `json:"before,omitempty"`
}

func (c *Canary) findRoutes() error {
	for _, spec := range c.Spec.Routes {
		kind, group, hasGroup := strings.Cut(spec.Kind, ".")
		route := Route{spec: spec, ID: manifest.ID{
			Group:     cmp.Or(group, knownGroups[kind]),
			Kind:      kind,
			Namespace: cmp.Or(spec.Namespace, c.Workload.Namespace()),
			Name:      spec.Name,
		}}
		at := slices.IndexFunc(c.neighbours, func(object manifest.Object) bool {
			id := object.ID()
			return id.Kind == kind && id.Name == spec.Name && id.Namespace == route.ID.Namespace && (!hasGroup || id.Group == group)
		})
		switch {
		case at >= 0:
			route.ID = c.neighbours[at].ID()
			if _, err := c.Fields(route, c.neighbours[at]); err != nil {
				return c.neighbours[at].Source.Errorf("%w", err)
			}
		case route.ID.Group == "":
			return fmt.Errorf("routes: the target declares no %s; if another one deploys it, write its kind as %s.GROUP",
				route.ID, kind)
		}
		inUnit := slices.ContainsFunc(c.Unit.Objects, func(object manifest.Object) bool { return object.ID() == route.ID })
		if c.Spec.Directory != "" && !inUnit {
			return fmt.Errorf("routes: %s must be in %s, so that its weights can be exported", route.ID, c.Unit.Name())
		}
		c.Routes = append(c.Routes, route)
	}
	return nil
}

// Fields returns the places in a route, as it is at rest, that take the weights.
func (c *Canary) Fields(route Route, object manifest.Object) ([]Field, error) {
	baseline, candidate, err := c.paths(route, object)
	var fields []Field
	for i, path := range slices.Concat(baseline, candidate) {
		if err == nil {
			var found []Field
			found, err = fieldsAt(object, path, i >= len(baseline))
			fields = append(fields, found...)
		}
	}
	// A misspelt path would be made on the spot, and the candidate judged on no traffic.
	at := slices.IndexFunc(fields, func(field Field) bool { return field.Before == nil })
	if at >= 0 && route.spec.Candidate != "" {
		err = fmt.Errorf("it has no %s; check the spelling, and declare the weights for when no canary is running", fields[at].Path)
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", route.ID, err)
	}
	return fields, nil
}

func (c *Canary) paths(route Route, object manifest.Object) (baseline, candidate []string, err error) {
	switch {
	case route.spec.Candidate != "" && route.spec.Baseline != "":
		return []string{route.spec.Baseline}, []string{route.spec.Candidate}, nil
	case route.spec.Candidate != "":
		return nil, []string{route.spec.Candidate}, nil
	case route.ID.Kind == "Ingress":
		// Without it ingress-nginx ignores the weight, and the candidate would be judged on no traffic.
		if isCanary, _ := strconv.ParseBool(object.Annotation(nginxCanary)); !isCanary {
			return nil, nil, fmt.Errorf(`it lacks the annotation %s: "true"; `+
				`name the second Ingress, which leads to the candidate's Service`, nginxCanary)
		}
		return nil, []string{`metadata.annotations["nginx.ingress.kubernetes.io/canary-weight"]`}, nil
	case route.ID.Group != gatewayGroup:
		return nil, nil, errors.New("give its canary_route the field paths `baseline` and `candidate`")
	case c.Service == "":
		return nil, nil, fmt.Errorf("set `service` to the one that it routes to: %s", namesOf(c.services))
	}
	for i, rule := range manifest.Maps(object.Content, "spec", "rules") {
		backend := func(name string) int {
			return slices.IndexFunc(manifest.Maps(rule, "backendRefs"), func(ref map[string]any) bool {
				return ref["name"] == name
			})
		}
		if old, fresh := backend(c.Service), backend(CandidateName(c.Service)); old >= 0 && fresh >= 0 {
			const weight = "spec.rules[%d].backendRefs[%d].weight"
			baseline, candidate = append(baseline, fmt.Sprintf(weight, i, old)), append(candidate, fmt.Sprintf(weight, i, fresh))
		}
	}
	if len(candidate) == 0 {
		err = fmt.Errorf("no rule has both of the backends %s and %s; add the second, with `weight: 0`",
			c.Service, CandidateName(c.Service))
	}
	return baseline, candidate, err
}

func fieldsAt(object manifest.Object, text string, candidate bool) (fields []Field, err error) {
	path, err := fieldpath.Parse(text)
	if err != nil {
		return nil, err
	}
	filled, count := path.Set(object.Content, int64(0))
	if count == 0 {
		return nil, fmt.Errorf("%s leads to no field", text)
	}
	for _, match := range path.Get(filled) {
		field := Field{
			Object:    object.ID(),
			Path:      match.Path.String(),
			Candidate: candidate,
			Text:      match.Path.Top().String() == "metadata",
		}
		for _, before := range match.Path.Get(object.Content) {
			number, err := strconv.ParseInt(fmt.Sprint(before.Value), 10, 64)
			if err != nil {
				return nil, fmt.Errorf("%s is %s, not a weight", field.Path, manifest.Describe(before.Value))
			}
			_, field.Text = before.Value.(string)
			field.Before = &number
		}
		// Gateway API takes a missing weight for 1.
		if candidate &&
			((field.Before == nil && object.ID().Group == gatewayGroup) || (field.Before != nil && *field.Before != 0)) {
			return nil, fmt.Errorf("%s must be 0, since there is a candidate only while a canary runs", field.Path)
		}
		fields = append(fields, field)
	}
	return fields, nil
}

// WithWeight returns a route with the candidate's weight in those of fields that are its own.
func WithWeight(route manifest.Object, fields []Field, weight int) (manifest.Object, error) {
	return rewrite(route, fields, func(field Field) *int64 {
		if field.Candidate {
			return new(int64(weight))
		}
		return new(int64(100 - weight))
	})
}

// AtRest returns a route with its fields as they were before the experiment.
func AtRest(route manifest.Object, fields []Field) (manifest.Object, error) {
	return rewrite(route, fields, func(field Field) *int64 { return field.Before })
}

func rewrite(route manifest.Object, fields []Field, number func(Field) *int64) (manifest.Object, error) {
	var problems []error
	for _, field := range fields {
		if field.Object != route.ID() {
			continue
		}
		path, err := fieldpath.Parse(field.Path)
		count := 1
		switch value := number(field); {
		case err != nil:
			problems = append(problems, err)
		case value == nil:
			route.Content = path.Remove(route.Content)
		case field.Text:
			route.Content, count = path.Set(route.Content, strconv.FormatInt(*value, 10))
		default:
			route.Content, count = path.Set(route.Content, *value)
		}
		if count == 0 {
			problems = append(problems, fmt.Errorf("%s: %s is gone", route.ID(), field.Path))
		}
	}
	return route, errors.Join(problems...)
}

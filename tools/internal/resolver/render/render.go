// Package render turns a unit's recipe into objects with pinned images. It is a
// pure function of its inputs: no network, clock, randomness or cluster. The one
// exception is a chart that generates values, and only for a live request.
package render

import (
	"errors"
	"fmt"

	"rules_k8s_stack/tools/internal/object/claim"
	"rules_k8s_stack/tools/internal/object/manifest"
	"rules_k8s_stack/tools/internal/object/redact"
	"rules_k8s_stack/tools/internal/oci/pin"
	"rules_k8s_stack/tools/internal/spec/graph"
	"rules_k8s_stack/tools/internal/spec/plan"
)

// Unit renders one unit in one scope.
func Unit(request plan.Request, locate plan.Locator) (*plan.Rendered, error) {
	rendered, err := unit(request, locate)
	if !request.Strict && wantsEnvironment(err) {
		rendered, err = &plan.Rendered{Incomplete: err.Error()}, nil
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", request.Label, err)
	}
	rendered.Version = plan.Version
	return rendered, nil
}

// incompleteError is a renderer's failure that another environment might not have.
type incompleteError struct{ error }

func wantsEnvironment(err error) bool {
	if missing, ok := errors.AsType[*graph.MissingError](err); ok {
		return !missing.Fatal
	}
	_, incomplete := errors.AsType[*incompleteError](err)
	return incomplete
}

func unit(request plan.Request, locate plan.Locator) (_ *plan.Rendered, err error) {
	j, err := newJob(request, locate)
	if err != nil {
		return nil, err
	}
	if j.recipe.Compat != nil {
		return j.compat(j.recipe.Compat)
	}
	images, err := j.images()
	if err != nil {
		return nil, err
	}
	defer func() { err = redact.NewScrubber(nil, j.deferral.Sensitive...).Error(err) }()
	rendered, err := j.runRenderer(images)
	if rendered.Deferral = j.deferral; request.Live && len(j.deferral.Unanswered) > 0 {
		return &plan.Rendered{Deferral: j.deferral}, nil // Any error may be for want of an answer.
	}
	if err != nil {
		return nil, err
	}
	if rendered.ChartRender, rendered.Warnings, rendered.GuessedNamespace = j.chart, j.warnings, j.guessedNamespace; j.chart.Failure != "" {
		if !request.Live && request.Facts == nil {
			// With no cluster there is no telling which of its images the chart will use, so `push-images` takes all.
			rendered.Images, err = j.locateAll(images)
		}
		return rendered, err
	}
	if rendered.Objects, err = manifest.Unique(rendered.Objects); err != nil {
		return nil, err
	}
	if err := claim.MarkIgnored(rendered.Objects, j.recipe.IgnoreFields); err != nil {
		return nil, err
	}
	if rendered.Images, err = j.pin(rendered.Objects, images); err != nil {
		return nil, err
	}
	if rendered.ThirdParty, err = j.pinThirdParty(rendered.Objects); err != nil {
		return nil, err
	}
	if rendered.GuessedNamespace = j.guessedNamespace; rendered.IsChart() {
		rendered.Inputs = manifest.Hash([]any{rendered.Inputs, manifest.Contents(rendered.Objects)})
	}
	return rendered, j.packConfigMap(rendered.Objects)
}

// runRenderer calls the one that the recipe names. The result is never nil.
func (j *job) runRenderer(images []pin.Image) (rendered *plan.Rendered, err error) {
	rendered = &plan.Rendered{}
	switch {
	case j.recipe.YAML != nil:
		rendered.Objects, err = j.yaml(j.recipe.YAML)
	case j.recipe.Kustomize != nil:
		rendered.Objects, err = j.kustomize(j.recipe.Kustomize)
	case j.recipe.Jsonnet != nil:
		rendered.Objects, err = j.jsonnet(j.recipe.Jsonnet)
	case j.recipe.Helm != nil:
		rendered.Objects, rendered.Notes, err = j.helm(j.recipe.Helm, images)
	case j.recipe.ConfigMap != nil:
		rendered.Objects, err = j.configMap(*j.recipe.ConfigMap)
	case j.recipe.Secret != nil:
		rendered.Objects, rendered.Secret, err = j.secret(*j.recipe.Secret)
	default:
		err = errors.New("the recipe names no renderer that this resolver has; use rules and binaries of one release")
	}
	return rendered, err
}

func (j *job) yaml(recipe *plan.YAML) ([]manifest.Object, error) {
	substitutions, err := j.substitutions()
	if err != nil {
		return nil, err
	}
	files := make([]manifest.File, len(recipe.Srcs))
	for i, src := range recipe.Srcs {
		files[i] = manifest.File{Name: src.Name(), Path: j.locate(src)}
	}
	return manifest.ReadFiles(files, substitutions.Parse)
}

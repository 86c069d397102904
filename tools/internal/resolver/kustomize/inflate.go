package kustomize

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"path"
	"slices"
	"strings"

	"sigs.k8s.io/kustomize/api/konfig"
	"sigs.k8s.io/kustomize/api/resource"
	"sigs.k8s.io/kustomize/api/types"
	kyaml "sigs.k8s.io/kustomize/kyaml/yaml"
	"sigs.k8s.io/kustomize/kyaml/yaml/merge2"

	"rules_k8s_stack/tools/internal/object/manifest"
	"rules_k8s_stack/tools/internal/resolver/helm"
)

const (
	helmGenerator = "HelmChartInflationGenerator"
	// inflatedAnnotation follows a chart's object through a build. Its prefix makes
	// the library keep it when a patch replaces all annotations.
	inflatedAnnotation = konfig.ConfigAnnoDomain + "/k8s-stack-chart-object"
)

// inflatedObject is an object of a chart, before kustomize has changed it.
type inflatedObject struct {
	object manifest.Object
	// namespace is the release's, if a kustomization names it.
	namespace     string
	kustomization string
}

// inflate replaces a kustomization's `helmCharts` with resources that contain their objects.
func (s *scanner) inflate(k *kustomization, namespace string) {
	for _, entry := range k.HelmCharts {
		entry.Namespace = cmp.Or(entry.Namespace, namespace)
		objects, err := s.renderChart(k, entry)
		for _, object := range objects {
			err = errors.Join(err, s.addInflated(k, inflatedObject{object, entry.Namespace, k.file}))
		}
		if err != nil {
			s.report(k.atChart(entry.Name).Errorf("the chart %s: %w", entry.Name, err))
		}
	}
	k.HelmCharts = nil
}

// addInflated adds an object to a kustomization, in a file that only the library sees.
func (s *scanner) addInflated(k *kustomization, inflated inflatedObject) error {
	name := fmt.Sprintf(".helm-chart-object-%d.yaml", len(s.inflated))
	content := manifest.With(inflated.object.Content, name, "metadata", "annotations", inflatedAnnotation)
	// This one keeps `namespace` from moving what a chart has placed, as in kustomize.
	text, err := manifest.YAML(manifest.With(content, "true", "metadata", "annotations", konfig.HelmGeneratedAnnotation))
	s.files[path.Join(k.dir, name)], s.inflated[name] = []byte(text), inflated
	k.Resources = append(k.Resources, name)
	return err
}

func (s *scanner) renderChart(k *kustomization, entry types.HelmChart) ([]manifest.Object, error) {
	if strings.Contains(entry.NameTemplate, "{{") {
		return nil, errors.New("`nameTemplate` could give another name at each render; set `releaseName`")
	}
	chart, err := s.findChart(k, entry)
	if err != nil {
		return nil, err
	}
	values, err := s.chartValues(k, entry, chart)
	if err != nil {
		return nil, err
	}
	if entry.Namespace == "" && s.options.Namespace != nil {
		entry.Namespace = s.options.Namespace()
	}
	release, err := helm.Render(chart, helm.Options{
		ReleaseName: cmp.Or(entry.ReleaseName, entry.NameTemplate),
		Namespace:   entry.Namespace,
		Values:      values,
		KubeVersion: cmp.Or(entry.KubeVersion, s.options.KubeVersion),
		APIVersions: entry.ApiVersions,
		SkipCRDs:    !entry.IncludeCRDs,
		SkipHooks:   entry.SkipHooks,
		SkipTests:   entry.SkipTests,
	})
	if err != nil {
		return nil, err
	}
	if len(release.Deferred) > 0 {
		return nil, fmt.Errorf("it calls %s, whose results are known only at deploy time. Set those values yourself, "+
			"or declare it as a helm_object, which generates them once and keeps them", strings.Join(release.Deferred, ", "))
	}
	return release.Objects, nil
}

// chartValues layers values as kustomize does: the values file, by default the chart's own,
// merged with the inline values, and then the additional files.
func (s *scanner) chartValues(k *kustomization, entry types.HelmChart, chart *helm.Chart) (values helm.Values, err error) {
	name, text := path.Join(chart.Origin, "values.yaml"), chart.DefaultValues()
	if entry.ValuesFile != "" {
		name = s.source.name(path.Join(k.dir, entry.ValuesFile))
		if text, err = s.open(k.place, entry.ValuesFile, asText); err != nil {
			return nil, err
		}
	}
	if !slices.Contains([]string{"", "override", "merge", "replace"}, entry.ValuesMerge) {
		return nil, fmt.Errorf("`valuesMerge` is %q; use override, merge or replace", entry.ValuesMerge)
	}
	if len(entry.ValuesInline) > 0 {
		if text, err = mergeInline(text, entry); err != nil {
			return nil, fmt.Errorf("merging `valuesInline` with %s: %w", name, err)
		}
	}
	if err := values.AddFile(name, text); err != nil {
		return nil, err
	}
	for _, file := range entry.AdditionalValuesFiles {
		if text, err = s.open(k.place, file, asText); err == nil {
			err = values.AddFile(s.source.name(path.Join(k.dir, file)), text)
		}
		if err != nil {
			return nil, err
		}
	}
	return values, nil
}

func mergeInline(text []byte, entry types.HelmChart) ([]byte, error) {
	merged := entry.ValuesInline
	fromFile, err := kyaml.Parse(string(text))
	if entry.ValuesMerge != "replace" && !errors.Is(err, io.EOF) {
		if err != nil {
			return nil, err
		}
		winner, err := kyaml.FromMap(entry.ValuesInline)
		if err != nil {
			return nil, err
		}
		loser := fromFile
		if entry.ValuesMerge == "merge" {
			winner, loser = loser, winner
		}
		if merged, err = mergeNodes(winner, loser); err != nil {
			return nil, err
		}
	}
	encoded, err := manifest.YAML(merged)
	return []byte(encoded), err
}

func mergeNodes(winner, loser *kyaml.RNode) (map[string]any, error) {
	defer holdSchema()()
	merged, err := merge2.Merge(winner, loser.Copy(), kyaml.MergeOptions{})
	if err != nil {
		return nil, err
	}
	return merged.Map()
}

// finishInflated undoes what shows that an object came in as a resource, and places it.
func (t tracer) finishInflated(res *resource.Resource, inflated inflatedObject) error {
	annotations := res.GetAnnotations()
	delete(annotations, inflatedAnnotation)
	if err := res.SetAnnotations(annotations); err != nil {
		return err
	}
	if slices.Contains(t.top.BuildMetadata, types.OriginAnnotations) {
		origin := &resource.Origin{ConfiguredIn: relative(t.top.dir, inflated.kustomization)}
		origin.ConfiguredBy.APIVersion, origin.ConfiguredBy.Kind = konfig.BuiltinPluginApiVersion, helmGenerator
		if err := res.SetOrigin(origin); err != nil {
			return err
		}
	}
	namespaced, known := manifest.BuiltinScope(inflated.object.GroupKind())
	if t.options.PlaceCharts && inflated.namespace != "" && res.GetNamespace() == "" && (namespaced || !known) {
		return res.SetNamespace(inflated.namespace)
	}
	return nil
}

package jsonnet

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"strings"

	"rules_k8s_stack/tools/internal/object/manifest"
	"rules_k8s_stack/tools/internal/resolver/helm"
)

// capabilities is the part of Helm's .Capabilities that kubecfg lets a program set.
type capabilities struct {
	KubeVersion struct{ Version string }
	APIVersions []string
}

// parseHelmChart is kubecfg's: it maps each file of a packaged chart to its objects.
func (o Options) parseHelmChart(args *arguments) (any, error) {
	var archive []byte
	var settings helm.Options
	var given capabilities
	if err := args.decode(&archive, &settings.ReleaseName, &settings.Namespace, &settings.Values, &given); err != nil {
		return nil, err
	}
	settings.KubeVersion, settings.APIVersions = given.KubeVersion.Version, given.APIVersions
	chart, err := helm.LoadArchive(archive)
	if err != nil {
		return nil, err
	}
	objects, err := o.renderChart(chart, settings)
	if err != nil {
		return nil, err
	}
	byFile := map[string]any{}
	for _, object := range objects {
		defaultNamespace(object, settings.Namespace)
		earlier, _ := byFile[object.Source.File].([]any)
		byFile[object.Source.File] = append(earlier, object.Content)
	}
	return byFile, nil
}

// templateOptions is the last argument of helmTemplate.
type templateOptions struct {
	tankaOptions
	Values             map[string]any
	Namespace          string
	KubeVersion        string
	APIVersions        []string
	IncludeCRDs        *bool
	SkipTests, NoHooks bool
}

// helmTemplate is Tanka's: it maps a name to each object of a chart that lies beside the caller.
func (o Options) helmTemplate(release, relative string, given templateOptions) (any, error) {
	name, err := given.locate(o.Files, relative)
	if err != nil {
		return nil, err
	}
	chart, err := loadChart(o.Files, name)
	if err != nil {
		return nil, err
	}
	chart.Origin = name
	objects, err := o.renderChart(chart, helm.Options{
		ReleaseName: release, Namespace: given.Namespace, Values: given.Values,
		KubeVersion: given.KubeVersion, APIVersions: given.APIVersions,
		SkipCRDs: given.IncludeCRDs != nil && !*given.IncludeCRDs, SkipHooks: given.NoHooks, SkipTests: given.SkipTests,
	})
	if err != nil {
		return nil, err
	}
	return given.byName(objects)
}

func loadChart(files Files, name string) (*helm.Chart, error) {
	archive, err := files.Read(name)
	if err == nil {
		return helm.LoadArchive(archive)
	}
	if !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	contents, err := readTree(files, name)
	if err != nil {
		return nil, err
	}
	if len(contents) == 0 {
		return nil, fmt.Errorf("found no chart at %s; correct the path, or under Bazel add the chart's files to `data`", name)
	}
	return helm.LoadFiles(contents)
}

func (o Options) renderChart(chart *helm.Chart, settings helm.Options) ([]manifest.Object, error) {
	settings.KubeVersion = cmp.Or(settings.KubeVersion, o.Environment.KubeVersion)
	if settings.Namespace == "" {
		settings.Namespace = o.Environment.namespace()
	}
	release, err := helm.Render(chart, settings)
	if err != nil {
		return nil, err
	}
	if len(release.Deferred) > 0 {
		return nil, fmt.Errorf("the chart %s calls %s, so its output would change from one render to the next; "+
			"set those values yourself, or use helm_object, which generates them at deploy time",
			chart.Origin, strings.Join(release.Deferred, ", "))
	}
	return release.Objects, nil
}

package cli

import (
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"rules_k8s_stack/tools/internal/base/limits"
	"rules_k8s_stack/tools/internal/object/manifest"
	"rules_k8s_stack/tools/internal/resolver/helm"
)

func helmCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "helm CHART",
		Short: "Print the objects of a Helm chart, from its directory or archive",
		Example: `  resolver helm charts/web --values prod.yaml --set replicas=3 --release web
  resolver helm redis-1.2.0.tgz --kube-version 1.33 -o json`,
		Args: cobra.ExactArgs(1),
	}
	var options helm.Options
	flags := command.Flags()
	files := flags.StringSliceP("values", "f", nil, "a values `file`; later ones win")
	set := flags.StringArray("set", nil, "`KEY=VALUE`, as in Helm")
	setString := flags.StringArray("set-string", nil, "`KEY=VALUE`, where the value is always a string")
	includeCRDs := flags.Bool("include-crds", true, "print the objects under crds/")
	flags.StringVar(&options.ReleaseName, "release", "release-name", "the release's `name`")
	flags.StringVarP(&options.Namespace, "namespace", "n", "default", "the release's `namespace`")
	flags.StringVar(&options.KubeVersion, "kube-version",
		helm.DefaultKubeVersion, "the Kubernetes `version` that the chart is told")
	flags.StringSliceVarP(&options.APIVersions, "api-versions", "a", nil,
		"a `GROUP/VERSION[/KIND]` that the cluster serves beside the built-in ones")
	flags.BoolVar(&options.SkipSchemaValidation, "skip-schema-validation",
		false, "don't check the values against values.schema.json")

	return printing(command, func(args []string) ([]manifest.Object, error) {
		chart, err := helm.Load(args[0])
		if err != nil {
			return nil, err
		}
		if options.Values, options.Checked, err = helmValues(*files, *set, *setString); err != nil {
			return nil, err
		}
		options.SkipCRDs = !*includeCRDs
		release, err := helm.Render(chart, options)
		if err != nil {
			return nil, err
		}
		for _, warning := range release.Warnings {
			command.PrintErrln("warning:", warning)
		}
		if len(release.Deferred) > 0 {
			command.PrintErrf("warning: the chart %s calls %s, whose results are known only when it is deployed. "+
				"The output contains dummy values instead, so do not deploy it; "+
				"apply a helm_object, or give the chart those values\n", chart.Name, strings.Join(release.Deferred, ", "))
		}
		return release.Objects, nil
	})
}

func helmValues(files, set, setString []string) (helm.Values, []helm.Layer, error) {
	var layers helm.Layers
	for _, file := range files {
		data, err := limits.ReadFile(file)
		if err == nil {
			err = layers.AddFile(file, data)
		}
		if err != nil {
			return nil, nil, err
		}
	}
	for _, argument := range set {
		if err := layers.Add("--set", func(v *helm.Values) error { return v.AddFlag(argument, false) }); err != nil {
			return nil, nil, fmt.Errorf("--set: %w", err)
		}
	}
	for _, argument := range setString {
		if err := layers.Add("--set-string", func(v *helm.Values) error { return v.AddFlag(argument, true) }); err != nil {
			return nil, nil, fmt.Errorf("--set-string: %w", err)
		}
	}
	return layers.Values, layers.Each, nil
}

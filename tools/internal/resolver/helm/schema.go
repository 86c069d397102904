package helm

import (
	"bytes"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"github.com/santhosh-tekuri/jsonschema/v6/kind"
	"golang.org/x/text/language"
	"golang.org/x/text/message"
	chartv2 "helm.sh/helm/v4/pkg/chart/v2"
)

// chartURL is where a schema's relative references lead: to the chart's own files.
const chartURL = "chart:///"

// checkSchemas checks values against the values.schema.json of a chart and of its
// enabled subcharts.
func checkSchemas(chart *chartv2.Chart, origin string, values map[string]any) error {
	var problems []error
	if chart.Schema != nil {
		if err := checkSchema(chart, values); err != nil {
			problems = append(problems, fmt.Errorf("%s/values.schema.json: %w", origin, err))
		}
	}
	for _, subchart := range chart.Dependencies() {
		if own, ok := values[subchart.Name()].(map[string]any); ok {
			problems = append(problems, checkSchemas(subchart, path.Join(origin, "charts", subchart.Name()), own))
		}
	}
	return errors.Join(problems...)
}

func checkSchema(chart *chartv2.Chart, values map[string]any) error {
	compiler := jsonschema.NewCompiler()
	compiler.UseLoader(chartLoader{chart})
	schema, err := compiler.Compile(chartURL + "values.schema.json")
	if load, ok := errors.AsType[*jsonschema.LoadURLError](err); ok {
		return load.Err
	}
	if err != nil {
		return err
	}
	err = schema.Validate(values)
	if invalid, ok := errors.AsType[*jsonschema.ValidationError](err); ok {
		lines := violations(invalid, message.NewPrinter(language.English))
		slices.Sort(lines)
		return fmt.Errorf("the values do not match the schema:\n  %s", strings.Join(slices.Compact(lines), "\n  "))
	}
	return err
}

// violations lists the innermost problems. It quotes no value, which may be secret.
func violations(problem *jsonschema.ValidationError, printer *message.Printer) []string {
	var lines []string
	for _, cause := range problem.Causes {
		lines = append(lines, violations(cause, printer)...)
	}
	if len(lines) > 0 {
		return lines
	}
	var text string
	switch broken := problem.ErrorKind.(type) {
	case *kind.Pattern:
		text = "does not match the pattern " + broken.Want
	case *kind.Format:
		text = "is not a valid " + broken.Want
	case *kind.AdditionalProperties:
		slices.Sort(broken.Properties)
		text = broken.LocalizedString(printer)
	default:
		text = broken.LocalizedString(printer)
	}
	return []string{strings.Join(append([]string{".Values"}, problem.InstanceLocation...), ".") + ": " + text}
}

// chartLoader stands in for Helm's, which reads any URL and any file.
type chartLoader struct{ chart *chartv2.Chart }

func (l chartLoader) Load(url string) (any, error) {
	if strings.HasPrefix(url, "urn:") {
		return true, nil // As in Helm, a URN allows anything.
	}
	name, own := strings.CutPrefix(url, chartURL)
	for _, file := range l.chart.Raw {
		if own && file.Name == name {
			schema, err := jsonschema.UnmarshalJSON(bytes.NewReader(file.Data))
			if err != nil {
				return nil, fmt.Errorf("%s is not valid JSON: %w", name, err)
			}
			return schema, nil
		}
	}
	return nil, fmt.Errorf("it refers to %s, which is not in the chart, and rendering reads nothing else; "+
		"copy that schema into the chart, or set `skip_schema_validation = True`", name)
}

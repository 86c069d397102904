package helm

import (
	"bytes"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
	"helm.sh/helm/v4/pkg/chart/common"
	commonutil "helm.sh/helm/v4/pkg/chart/common/util"

	"rules_k8s_stack/tools/internal/base/fieldpath"
	"rules_k8s_stack/tools/internal/base/spelling"
	"rules_k8s_stack/tools/internal/object/manifest"
)

// Layer is the values of one file or attribute.
type Layer struct {
	// Origin names it in warnings. Text, if it is a file, gives the lines.
	Origin string
	Text   []byte
	Values Values
}

// Layers collects values, and keeps each layer apart too.
type Layers struct {
	Values Values
	Each   []Layer
}

// Add lays what an edit sets over the values. It calls edit twice.
func (l *Layers) Add(origin string, edit func(*Values) error) error {
	own := Values{}
	if edit(&own) == nil {
		l.Each = append(l.Each, Layer{Origin: origin, Values: own})
	}
	return edit(&l.Values)
}

// AddFile is Add for a values file.
func (l *Layers) AddFile(name string, text []byte) error {
	own := Values{}
	if err := own.AddFile(name, text); err != nil {
		return err
	}
	l.Each = append(l.Each, Layer{Origin: name, Text: text, Values: own})
	return l.Values.AddFile(name, text)
}

// misspellings returns a warning for each key that the chart seems not to know, beside a similar one that it declares.
func (r *renderer) misspellings() (warnings []string) {
	declared, err := commonutil.CoalesceValues(r.chart, nil)
	if err != nil {
		return nil // The render says why.
	}
	var walk func(layer Layer, keys []string, given, declared map[string]any)
	walk = func(layer Layer, keys []string, given, declared map[string]any) {
		for _, key := range slices.Sorted(maps.Keys(given)) {
			at := append(slices.Clip(keys), key)
			if _, known := declared[key]; known {
				walk(layer, at, manifest.Map(given, key), manifest.Map(declared, key))
			} else if meant := r.meantBy(key, declared); meant != "" {
				warnings = append(warnings, fmt.Sprintf("%s: the chart %s has no value %s; did you mean %s?",
					layer.place(at), r.chart.Name(), pathOf(at), meant))
			}
		}
	}
	for _, layer := range r.Checked {
		walk(layer, nil, layer.Values, declared)
	}
	return warnings
}

func (r *renderer) meantBy(key string, declared map[string]any) string {
	const digits = "0123456789"
	meant := spelling.Nearest(key, slices.Sorted(maps.Keys(declared)))
	// Short keys of other letters are all near each other, and numbered ones are meant to be.
	letters := func(word string) []rune { return slices.Sorted(slices.Values([]rune(strings.ToLower(word)))) }
	if meant == "" || (len(key) < 4 && !slices.Equal(letters(key), letters(meant))) ||
		strings.TrimRight(key, digits) == strings.TrimRight(meant, digits) {
		return ""
	}
	// Charts read values that they declare only in a comment or a schema, or nowhere.
	use := regexp.MustCompile(`\.` + regexp.QuoteMeta(key) + `\b|"` + regexp.QuoteMeta(key) + `"|#\s*` + regexp.QuoteMeta(key) + `:`)
	if r.anyFile(func(file *common.File) bool { return mayNameValues(file.Name) && use.Match(file.Data) }) {
		return ""
	}
	return meant
}

// mayNameValues leaves out CRDs and dashboards, in which any word occurs.
func mayNameValues(name string) bool {
	return strings.HasPrefix(name, "templates/") || name == "values.yaml" || name == "values.schema.json"
}

func pathOf(keys []string) (path fieldpath.Path) {
	for _, key := range keys {
		path = path.Key(key)
	}
	return path
}

func (l Layer) place(keys []string) string {
	text, err := manifest.CleanText(l.Origin, l.Text)
	for decoder := yaml.NewDecoder(bytes.NewReader(text)); err == nil; {
		var document yaml.Node
		if err = decoder.Decode(&document); err == nil {
			if line := lineOf(document.Content[0], keys); line > 0 {
				return fmt.Sprintf("%s:%d", l.Origin, line)
			}
		}
	}
	return l.Origin
}

// lineOf returns that of a nested key, or 0.
func lineOf(node *yaml.Node, keys []string) int {
	for i := 0; node.Kind == yaml.MappingNode && i < len(node.Content); i += 2 {
		if node.Content[i].Value == keys[0] && len(keys) == 1 {
			return node.Content[i].Line
		} else if node.Content[i].Value == keys[0] {
			return lineOf(node.Content[i+1], keys[1:])
		}
	}
	return 0
}

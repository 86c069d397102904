// Package helm renders Helm charts with Helm's own engine, without the network,
// the file system or, unless a deploy asks for them, the clock and randomness.
package helm

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"

	"helm.sh/helm/v4/pkg/chart/common"
	"helm.sh/helm/v4/pkg/chart/loader/archive"
	chartv2 "helm.sh/helm/v4/pkg/chart/v2"
	"helm.sh/helm/v4/pkg/chart/v2/loader"
	chartutil "helm.sh/helm/v4/pkg/chart/v2/util"
	"helm.sh/helm/v4/pkg/ignore"

	"rules_k8s_stack/tools/internal/object/manifest"
)

// Chart is a chart and its subcharts. It may be rendered many times, concurrently.
type Chart struct {
	// Name and Version are those of Chart.yaml.
	Name, Version string
	// Origin is the directory or archive as messages name it. It starts as Name.
	Origin string
	// Subcharts are used in place of those of the same name under charts/.
	Subcharts []*Chart

	files []*archive.BufferedFile
}

// LoadArchive reads a packaged chart.
func LoadArchive(data []byte) (*Chart, error) {
	files, err := unpack(data)
	if err != nil {
		return nil, err
	}
	return newChart(files)
}

// LoadFiles reads a chart's files, keyed by slash-separated paths relative to its
// root. It leaves out what .helmignore names.
func LoadFiles(contents map[string][]byte) (*Chart, error) {
	rules, err := ignore.Parse(bytes.NewReader(tidy(contents[ignore.HelmIgnore])))
	if err != nil {
		return nil, fmt.Errorf("%s: %w", ignore.HelmIgnore, err)
	}
	rules.AddDefaults()
	var files []*archive.BufferedFile
	for _, name := range slices.Sorted(maps.Keys(contents)) {
		if !isIgnored(rules, name) {
			files = append(files, &archive.BufferedFile{Name: name, Data: bytes.TrimPrefix(contents[name], []byte("\ufeff"))})
		}
	}
	return newChart(files)
}

func newChart(files []*archive.BufferedFile) (_ *Chart, err error) {
	if err := new(inspection).check(files, 0); err != nil {
		return nil, err
	}
	for _, file := range files {
		if isSource(file.Name) {
			file.Data = tidy(file.Data)
		}
		if withinSubchart(file.Name) == "values.yaml" {
			if file.Data, err = manifest.Standardize(file.Name, file.Data); err != nil {
				return nil, err
			}
		}
	}
	loaded, err := loader.LoadFiles(files)
	if err != nil {
		return nil, cmp.Or(syntaxError(files), err)
	}
	return &Chart{Name: loaded.Name(), Version: loaded.Metadata.Version, Origin: loaded.Name(), files: files}, nil
}

// digest covers the sources of the chart and its subcharts. Any other file matters only by what it adds to the objects.
func (c *Chart) digest() string {
	hash := sha256.New()
	for _, file := range c.files {
		if isSource(file.Name) {
			fmt.Fprintf(hash, "%q %d\n%s", file.Name, len(file.Data), file.Data)
		}
	}
	for _, subchart := range c.Subcharts {
		fmt.Fprintln(hash, subchart.digest())
	}
	return hex.EncodeToString(hash.Sum(nil))
}

// syntaxError finds what Helm's loader stumbled on, with its line in the file and its usual cause.
func syntaxError(files []*archive.BufferedFile) error {
	for _, file := range files {
		if isSettings(file.Name) {
			if _, err := manifest.ParseDocumentsLenient(file.Name, file.Data); err != nil {
				return err
			}
		}
	}
	return nil
}

// isSource tells the files that Helm parses from those that reach templates as bytes.
func isSource(name string) bool {
	first, _, _ := strings.Cut(withinSubchart(name), "/")
	return slices.Contains([]string{
		"templates", "crds", "Chart.yaml", "requirements.yaml", "values.yaml", "values.schema.json",
	}, first)
}

// tidy is manifest.CleanText without the newline that it adds, which would change
// the checksum of a template. What is not text stays as it is.
func tidy(data []byte) []byte {
	text, err := manifest.CleanText("", data)
	if err != nil {
		return data
	}
	if !bytes.HasSuffix(bytes.TrimSuffix(data, []byte{0}), []byte("\n")) {
		text = bytes.TrimSuffix(text, []byte("\n"))
	}
	return text
}

func isIgnored(rules *ignore.Rules, name string) bool {
	for at := name; at != "." && at != "/"; at = path.Dir(at) {
		if rules.Ignore(at, fileKind{dir: at != name}) {
			return true
		}
	}
	return false
}

// fileKind is as much of a file's information as the ignore rules ask for.
type fileKind struct {
	fs.FileInfo
	dir bool
}

func (k fileKind) IsDir() bool { return k.dir }

// assemble returns a chart of Helm's that the caller may change, and notes in
// origins where each of its files came from.
func (c *Chart) assemble(origins map[*common.File]string) (*chartv2.Chart, error) {
	assembled, err := loader.LoadFiles(c.files)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", c.Origin, err)
	}
	noteOrigins(assembled, c.Origin, origins)
	subcharts := slices.DeleteFunc(assembled.Dependencies(), func(vendored *chartv2.Chart) bool {
		return slices.ContainsFunc(c.Subcharts, func(given *Chart) bool { return given.Name == vendored.Name() })
	})
	for _, given := range c.Subcharts {
		if err := c.checkVersion(assembled.Metadata.Dependencies, given); err != nil {
			return nil, err
		}
		subchart, err := given.assemble(origins)
		if err != nil {
			return nil, err
		}
		subcharts = append(subcharts, subchart)
	}
	assembled.SetDependencies(subcharts...)
	for _, wanted := range assembled.Metadata.Dependencies {
		if !slices.ContainsFunc(subcharts, func(subchart *chartv2.Chart) bool { return subchart.Name() == wanted.Name }) {
			return nil, fmt.Errorf("%s/Chart.yaml: the dependency %s %s is missing; "+
				"add its chart to the `deps` of the helm_chart, or put it under charts/",
				c.Origin, wanted.Name, wanted.Version)
		}
	}
	return assembled, nil
}

// checkVersion refuses what Helm would take for an unlisted subchart, and render
// with no regard to its condition or alias.
func (c *Chart) checkVersion(listed []*chartv2.Dependency, given *Chart) error {
	var ranges []string
	for _, wanted := range listed {
		if wanted.Name != given.Name {
			continue
		}
		if wanted.Version == "" {
			wanted.Version = given.Version
		}
		if chartutil.IsCompatibleRange(wanted.Version, given.Version) {
			return nil
		}
		ranges = append(ranges, wanted.Version)
	}
	if len(ranges) == 0 {
		return nil
	}
	return fmt.Errorf("%s/Chart.yaml: it depends on %s %s, but %s is version %s; change one of them",
		c.Origin, given.Name, strings.Join(ranges, " or "), given.Origin, given.Version)
}

func noteOrigins(chart *chartv2.Chart, origin string, origins map[*common.File]string) {
	for _, file := range slices.Concat(chart.Templates, chart.Files) {
		origins[file] = path.Join(origin, file.Name)
	}
	// The loader finds subcharts in the order of a map.
	slices.SortFunc(chart.Dependencies(), func(a, b *chartv2.Chart) int { return strings.Compare(a.Name(), b.Name()) })
	for _, subchart := range chart.Dependencies() {
		noteOrigins(subchart, path.Join(origin, "charts", subchart.Name()), origins)
	}
}

// DefaultValues returns the text of the chart's values.yaml, or nil if it has none.
func (c *Chart) DefaultValues() []byte {
	for _, file := range c.files {
		if file.Name == "values.yaml" {
			return file.Data
		}
	}
	return nil
}

package validate

import (
	"encoding/base64"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"k8s.io/apimachinery/pkg/api/resource"
)

func (w *walker) checkEnum(value any, s *shape, at path) {
	if len(s.Enum) == 0 {
		return
	}
	allowed := make([]string, len(s.Enum))
	for i, choice := range s.Enum {
		allowed[i] = toJSON(choice)
	}
	if !slices.Contains(allowed, toJSON(value)) {
		w.report(at, "must be one of %s", strings.Join(allowed, ", "))
	}
}

func (w *walker) checkValue(value any, s *shape, at path) {
	switch value := value.(type) {
	case string:
		w.checkString(value, s, at)
		w.checkBounds(float64(utf8.RuneCountInString(value)), s.Length, "its length ", at)
	case []any:
		w.checkBounds(float64(len(value)), s.Length, "its length ", at)
	case map[string]any:
		w.checkBounds(float64(len(value)), s.Length, "its number of fields ", at)
	case int64, float64:
		n, _ := number(value)
		w.checkBounds(n, s.Range, "", at)
		// The tolerance lets 0.3 be a multiple of 0.1.
		if times := n / s.MultipleOf; s.MultipleOf > 0 && math.Abs(times-math.Round(times)) > 1e-9 {
			w.report(at, "must be a multiple of %s", formatNumber(s.MultipleOf))
		}
	}
}

func (w *walker) checkString(text string, s *shape, at path) {
	switch {
	case s.Type == typeQuantity:
		if _, err := resource.ParseQuantity(strings.TrimSpace(text)); err != nil {
			w.report(at, "is not a quantity, such as 500m, 2 or 128Mi")
		}
	case s.Format == formatBase64:
		if _, err := base64.StdEncoding.DecodeString(text); err != nil {
			w.report(at, "is not base64")
		}
	case s.Format == formatTime:
		if _, err := time.Parse(time.RFC3339, text); err != nil {
			w.report(at, "is not a time, such as 2030-01-31T12:00:00Z")
		}
	case s.Pattern != "":
		if matches, err := regexp.MatchString(s.Pattern, text); err == nil && !matches {
			w.report(at, "must match %s", s.Pattern)
		}
	}
}

func (w *walker) checkBounds(n float64, b bounds, subject string, at path) {
	switch {
	case b.Min != nil && b.ExclusiveMin && n <= *b.Min:
		w.report(at, "%smust be more than %s", subject, formatNumber(*b.Min))
	case b.Min != nil && n < *b.Min:
		w.report(at, "%smust be at least %s", subject, formatNumber(*b.Min))
	case b.Max != nil && b.ExclusiveMax && n >= *b.Max:
		w.report(at, "%smust be less than %s", subject, formatNumber(*b.Max))
	case b.Max != nil && n > *b.Max:
		w.report(at, "%smust be at most %s", subject, formatNumber(*b.Max))
	}
}

func formatNumber(n float64) string { return strconv.FormatFloat(n, 'f', -1, 64) }

// checkBranches leaves oneOf and not one-sided where a branch has a format: formats in
// CRDs are checked later, so such a branch may seem to fit when it doesn't.
func (w *walker) checkBranches(value any, s *shape, at path) {
	for _, branch := range s.AllOf {
		w.walk(value, branch, at)
	}
	for _, branches := range [][]*shape{s.AnyOf, s.OneOf} {
		if fitting, reasons := w.try(value, branches, at); len(branches) > 0 && fitting == 0 {
			w.report(at, "matches none of the schemas that the CRD allows: %s", strings.Join(reasons, "; or "))
		}
	}
	if fitting, _ := w.try(value, s.OneOf, at); fitting > 1 && !slices.ContainsFunc(s.OneOf, (*shape).hasFormat) {
		w.report(at, "matches %d of the schemas in the CRD's `oneOf`, but must match only one", fitting)
	}
	if s.Not != nil && !s.Not.hasFormat() {
		if fitting, _ := w.try(value, []*shape{s.Not}, at); fitting > 0 {
			w.report(at, "matches the schema that the CRD forbids with `not`")
		}
	}
}

// try counts the branches that a value fits, and gives a reason for each of the others.
func (w *walker) try(value any, branches []*shape, at path) (fitting int, reasons []string) {
	for _, branch := range branches {
		trial := walker{skipped: w.skipped}
		if trial.walk(value, branch, at); len(trial.findings) == 0 {
			fitting++
			continue
		}
		first := trial.findings[0]
		reasons = append(reasons, strings.TrimLeft(strings.TrimPrefix(string(first.at), string(at))+" "+first.message, ". "))
	}
	return fitting, reasons
}

func (s *shape) hasFormat() bool {
	if s == nil {
		return false
	}
	for _, field := range s.Fields {
		if field.hasFormat() {
			return true
		}
	}
	below := slices.Concat(s.AllOf, s.AnyOf, s.OneOf, []*shape{s.Not, s.Items})
	return s.UncheckedFormat || slices.ContainsFunc(below, (*shape).hasFormat)
}

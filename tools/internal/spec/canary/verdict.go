package canary

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"rules_k8s_stack/tools/internal/spec/plan"
)

// Verdict is what a measurement says of the candidate.
type Verdict string

// The verdicts.
const (
	Passed Verdict = "passed"
	Failed Verdict = "failed"
	// Inconclusive is no pass: the iteration has to be done again.
	Inconclusive Verdict = "inconclusive"
)

// Iteration is one interval at one weight, and what was measured at its end.
type Iteration struct {
	// Number repeats after an iteration that did not pass.
	Number int       `json:"number"`
	Loop   int       `json:"loop"`
	At     time.Time `json:"at"`
	// Weight is the candidate's percentage of the traffic.
	Weight  int      `json:"weight"`
	Verdict Verdict  `json:"verdict"`
	Metrics []Metric `json:"metrics"`
}

// Metric is an objective's values, against its limits.
type Metric struct {
	Name      string   `json:"name"`
	Candidate *float64 `json:"candidate,omitempty"`
	Baseline  *float64 `json:"baseline,omitempty"`
	// Min and Max are the strictest of the absolute and the relative limits.
	Min     *float64 `json:"min,omitempty"`
	Max     *float64 `json:"max,omitempty"`
	Verdict Verdict  `json:"verdict"`
	// Problem says why there is no value.
	Problem string `json:"problem,omitempty"`
}

// Measure returns a query's one value for a track.
type Measure func(query string, track Track) (float64, error)

// isRelative reports whether an objective needs the baseline's value.
func isRelative(objective plan.Objective) bool {
	return objective.MinRatio != nil || objective.MaxRatio != nil
}

// Judge measures every objective. A failure counts only if there were enough requests.
func Judge(spec *plan.Canary, measure Measure) (Verdict, []Metric) {
	var metrics []Metric
	enough := true
	if spec.Requests != "" {
		count := judge(plan.Objective{Name: "requests", Query: spec.Requests, Min: new(float64(spec.MinRequests))}, measure)
		if enough = count.Verdict == Passed; !enough {
			count.Verdict = Inconclusive
		}
		metrics = append(metrics, count)
	}
	for _, objective := range spec.Objectives {
		metrics = append(metrics, judge(objective, measure))
	}
	some := func(verdict Verdict) bool {
		return slices.ContainsFunc(metrics, func(metric Metric) bool { return metric.Verdict == verdict })
	}
	switch {
	case enough && some(Failed):
		return Failed, metrics
	case some(Inconclusive) || len(spec.Objectives) == 0:
		return Inconclusive, metrics
	default:
		return Passed, metrics
	}
}

func judge(objective plan.Objective, measure Measure) Metric {
	metric := Metric{Name: objective.Name, Min: objective.Min, Max: objective.Max, Verdict: Inconclusive}
	var err error
	if metric.Candidate, err = finite(measure(objective.Query, CandidateTrack)); err != nil {
		metric.Problem = err.Error()
		return metric
	}
	if isRelative(objective) {
		if metric.Baseline, err = finite(measure(objective.Query, BaselineTrack)); err != nil {
			metric.Problem = "for the baseline, " + err.Error()
		}
		metric.Min = stricter(metric.Min, objective.MinRatio, metric.Baseline, math.Max)
		metric.Max = stricter(metric.Max, objective.MaxRatio, metric.Baseline, math.Min)
	}
	switch {
	case (metric.Min != nil && *metric.Candidate < *metric.Min) || (metric.Max != nil && *metric.Candidate > *metric.Max):
		metric.Verdict = Failed
	case metric.Problem == "":
		metric.Verdict = Passed
	}
	return metric
}

func finite(value float64, err error) (*float64, error) {
	if err == nil && (math.IsNaN(value) || math.IsInf(value, 0)) {
		err = fmt.Errorf("the value is %v", value)
	}
	if err != nil {
		return nil, err
	}
	return &value, nil
}

func stricter(absolute, ratio, baseline *float64, pick func(a, b float64) float64) *float64 {
	if ratio == nil || baseline == nil {
		return absolute
	}
	// The product may overflow, and JSON has no infinity.
	limit := max(-math.MaxFloat64, min(*ratio**baseline, math.MaxFloat64))
	if absolute != nil {
		limit = pick(limit, *absolute)
	}
	return &limit
}

// Number formats a value or a limit for people.
func Number(value *float64) string {
	if value == nil {
		return "-"
	}
	if math.Abs(*value) >= 1000 && math.Abs(*value) < 1e15 {
		return strconv.FormatFloat(*value, 'f', 0, 64)
	}
	return strconv.FormatFloat(*value, 'g', 4, 64)
}

// Limits describes the range that the candidate's value had to be in.
func (m Metric) Limits() string {
	var limits []string
	if m.Min != nil {
		limits = append(limits, "at least "+Number(m.Min))
	}
	if m.Max != nil {
		limits = append(limits, "at most "+Number(m.Max))
	}
	return strings.Join(limits, ", ")
}

// Explain says why an iteration did not pass.
func (i Iteration) Explain() string {
	var reasons []string
	for _, metric := range i.Metrics {
		switch {
		case metric.Verdict != i.Verdict:
		case metric.Verdict == Inconclusive && metric.Problem != "":
			reasons = append(reasons, metric.Name+": "+metric.Problem)
		default:
			reasons = append(reasons, fmt.Sprintf("%s is %s, and must be %s",
				metric.Name, Number(metric.Candidate), metric.Limits()))
		}
	}
	return strings.Join(reasons, "; ")
}

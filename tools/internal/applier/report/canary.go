package report

import (
	"fmt"
	"strconv"
	"strings"
	"text/tabwriter"

	"rules_k8s_stack/tools/internal/applier/event"
	"rules_k8s_stack/tools/internal/spec/canary"
)

var verdictColors = map[canary.Verdict]string{canary.Passed: green, canary.Failed: red, canary.Inconclusive: yellow}

// Iteration implements event.Reporter.
func (p *Printer) Iteration(stack string, iteration canary.Iteration, total int) {
	var text strings.Builder
	fmt.Fprintf(&text, "%s: iteration %d of %d, baseline %d%%, candidate %d%%: %s\n", printable(stack),
		iteration.Number, total, 100-iteration.Weight, iteration.Weight,
		p.errStyle.paint(verdictColors[iteration.Verdict], string(iteration.Verdict)))
	table := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
	for _, metric := range iteration.Metrics {
		limits, remark := metric.Limits(), ""
		if metric.Baseline != nil {
			limits += " (baseline " + canary.Number(metric.Baseline) + ")"
		}
		if metric.Verdict != canary.Passed {
			remark = "\t" + p.errStyle.paint(verdictColors[metric.Verdict], oneLine(findingOfMetric(metric)))
		}
		_, _ = fmt.Fprintf(table, "  %s\t%s\t%s%s\n", oneLine(metric.Name), canary.Number(metric.Candidate), limits, remark)
	}
	_ = table.Flush()
	p.mutex.Lock()
	defer p.mutex.Unlock()
	p.line(p.Err, strings.TrimSuffix(text.String(), "\n"))
}

func findingOfMetric(metric canary.Metric) string {
	if metric.Problem != "" && metric.Verdict == canary.Inconclusive {
		return metric.Problem
	}
	return string(metric.Verdict)
}

// Experiments prints where each canary stands and, with tables, what has been measured.
func (p *Printer) Experiments(result *event.Result, tables bool) {
	if p.options.JSON || p.comment != nil {
		return
	}
	for _, experiment := range result.Experiments {
		_, _ = fmt.Fprintln(p.Out, p.outStyle.paint(bold, "# "+describeExperiment(experiment, oneLine)))
		if tables && len(experiment.Iterations) > 0 {
			p.Table(iterationRows(experiment))
		}
	}
}

func describeExperiment(e event.Experiment, quote func(string) string) string {
	head := fmt.Sprintf("%s: a candidate for %s ", quote(e.Stack), quote(e.Workload))
	switch e.Outcome {
	case event.Planned:
		weights := make([]string, len(e.Weights))
		for i, weight := range e.Weights {
			weights[i] = strconv.Itoa(weight) + "%"
		}
		return head + fmt.Sprintf("will be tried first, for %d × %s, on %s of the traffic",
			e.Total, quote(e.Interval), strings.Join(weights, ", "))
	case event.Running:
		return head + fmt.Sprintf("has %d%% of the traffic, and has passed %d of %d iterations", e.Weight, e.Passed, e.Total)
	case event.Promoted:
		return head + "was promoted"
	default:
		reason, _, _ := strings.Cut(e.Reason, "\n") // A diagnosis may follow, which the error has shown.
		return head + fmt.Sprintf("was %s: %s", e.Outcome, quote(reason))
	}
}

func iterationRows(e event.Experiment) [][]string {
	rows := [][]string{{"ITERATION", "WEIGHT", "METRIC", "CANDIDATE", "BASELINE", "LIMITS", "VERDICT"}}
	for _, iteration := range e.Iterations {
		for _, metric := range iteration.Metrics {
			rows = append(rows, []string{
				strconv.Itoa(iteration.Number), strconv.Itoa(iteration.Weight) + "%", metric.Name,
				canary.Number(metric.Candidate), canary.Number(metric.Baseline), metric.Limits(), findingOfMetric(metric),
			})
		}
	}
	return rows
}

// experiments keeps the latest rows of a long table, which contain the verdict.
func (c *comment) experiments() string {
	const maxRows = 40
	var blocks []string
	for _, experiment := range c.result.Experiments {
		text := describeExperiment(experiment, code) + ".\n\n"
		if rows := iterationRows(experiment); len(rows) > 1 {
			text += printedTable(append(rows[:1], rows[max(1, len(rows)-maxRows):]...), maxSection-len(text)-2*roomForRest)
		}
		blocks = append(blocks, text)
	}
	return fitLines("#### Canaries\n\n", blocks, 2*maxSection)
}

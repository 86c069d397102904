package experiment

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"time"

	"rules_k8s_stack/tools/internal/applier/decide"
	"rules_k8s_stack/tools/internal/applier/event"
	"rules_k8s_stack/tools/internal/cluster/kube"
	"rules_k8s_stack/tools/internal/cluster/prometheus"
	"rules_k8s_stack/tools/internal/spec/canary"
	"rules_k8s_stack/tools/internal/spec/plan"
)

// Options are what an experiment takes from the command line, and from this machine.
type Options struct {
	Client   *kube.Client
	Reporter event.Reporter
	Step     bool
	// Prometheus overrides the canary's own settings, field by field.
	Prometheus prometheus.Config
	// Actions run after the canary's own.
	Actions []plan.Action
	Locate  plan.Locator
	Command func(context.Context, plan.File) *exec.Cmd
}

// connect returns the means to measure. Before a start it tries every query, since a
// typo or a missing login is no verdict on the candidate.
func (e *experiment) connect(ctx context.Context) (func(context.Context, time.Duration) canary.Measure, error) {
	config, err := e.prometheusConfig()
	if err != nil {
		return nil, err
	}
	client, err := prometheus.New(config)
	if err != nil {
		return nil, err
	}
	measure := func(ctx context.Context, elapsed time.Duration) canary.Measure {
		return func(template string, track canary.Track) (float64, error) {
			query, err := e.Query(template, track, elapsed)
			if err != nil {
				return 0, err
			}
			return client.Value(ctx, query)
		}
	}
	if e.Intent != decide.Start {
		return measure, nil
	}
	for _, objective := range e.Queries() {
		if _, err := measure(ctx, 0)(objective.Query, canary.CandidateTrack); err != nil && !errors.Is(err, prometheus.ErrNoValue) {
			return nil, fmt.Errorf("the canary was not started, since %q cannot be measured: %w", objective.Name, err)
		}
	}
	return measure, nil
}

func (e *experiment) prometheusConfig() (config prometheus.Config, err error) {
	if config = e.Prometheus; config.Address == "" {
		if config.Address, err = e.Expand("prometheus", e.Spec.Prometheus); err != nil {
			return config, err
		}
	}
	if e.Spec.PrometheusCA != nil {
		config.CAFile = cmp.Or(config.CAFile, e.Locate(*e.Spec.PrometheusCA))
	}
	if name := e.Spec.TokenVariable; name != "" && config.TokenFile == "" {
		if config.Token = os.Getenv(name); config.Token == "" {
			return config, fmt.Errorf("the token for Prometheus is missing: set %s, or pass --prometheus-token-file", name)
		}
	}
	return config, nil
}

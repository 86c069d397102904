//go:build realinputs

package health

import (
	"bytes"
	"crypto/sha256"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/util/json"

	"rules_k8s_stack/tools/internal/object/manifest"
)

// widelyUsed holds the groups of the operators for which the table was written.
var widelyUsed = strings.Fields(`cert-manager.io external-secrets.io bitnami.com gateway.networking.k8s.io argoproj.io fluxcd.io
	strimzi.io cnpg.io zalan.do rabbitmq.com elastic.co keda.sh monitoring.coreos.com knative.dev crossplane.io upbound.io
	cnrm.cloud.google.com services.k8s.aws azure.com`)

// partOf splits the other groups by a hash. Whoever tunes the rules must not look at those held out.
func partOf(group string) string {
	switch {
	case slices.ContainsFunc(widelyUsed, func(named string) bool { return strings.HasSuffix("."+group, "."+named) }):
		return "named"
	case sha256.Sum256([]byte("1:" + group))[0]%2 == 0:
		return "tuning"
	default:
		return "unseen"
	}
}

type sample struct {
	Object   map[string]any `json:"object"`
	Expected string         `json:"expected"`
	Source   string         `json:"source"`
}

func readSamples(t *testing.T) map[string][]sample {
	t.Helper()
	content, err := os.ReadFile(filepath.Join(os.Getenv("K8S_STACK_REAL_INPUTS"), "health", "cases.jsonl"))
	if err != nil {
		t.Fatalf("K8S_STACK_REAL_INPUTS must name the directory that holds health/: %v", err)
	}
	parts := map[string][]sample{}
	for line := range bytes.Lines(content) {
		var s sample
		if err := json.Unmarshal(line, &s); err != nil {
			t.Fatal(err)
		}
		part := partOf(manifest.Object{Content: s.Object}.GroupKind().Group)
		parts[part] = append(parts[part], s)
	}
	return parts
}

// TestRealStatuses gives the figures of docs/reference/readiness.md. Each object is judged as if it were
// 30 seconds old. Of the groups held out, only the totals were ever seen, for two versions of the rules.
//
//	K8S_STACK_REAL_INPUTS=DIR ./dev exec go test -tags realinputs ./tools/internal/object/health -v -run RealStatuses
func TestRealStatuses(t *testing.T) {
	parts := readSamples(t)
	for _, target := range []struct {
		part           string
		caught, passed int // percent
	}{{"named", 90, 93}, {"tuning", 65, 90}, {"unseen", 65, 90}} {
		t.Run(target.part, func(t *testing.T) {
			var unhealthy, caught, guessed, healthy, passed int
			for _, s := range parts[target.part] {
				// The sample has no CRDs, so each object is judged as if its schema promised no conditions.
				live := &manifest.Object{Content: manifest.With(s.Object, "2020-01-01T00:00:00Z", "metadata", "creationTimestamp")}
				live.Content = manifest.With(live.Content, nil, "metadata", "managedFields")
				report := Judge(live).At(live, Moment{
					Now: time.Date(2020, 1, 1, 0, 0, 30, 0, time.UTC), Promise: func() Promise { return PromisesSomething },
				})
				isHealthy, isReady := s.Expected == "Healthy", report.State == Ready
				switch {
				case isHealthy && isReady:
					healthy, passed = healthy+1, passed+1
				case isHealthy:
					healthy++
				case isReady:
					if unhealthy++; report.Guess != "" {
						guessed++
					}
				default:
					unhealthy, caught = unhealthy+1, caught+1
				}
				if isHealthy != isReady && target.part != "unseen" {
					t.Logf("%s is %s: %+v", s.Source, s.Expected, report)
				}
				if report.State == Failed && s.Expected != "Degraded" {
					t.Errorf("an object that is %s would end the run: %s", s.Expected, report.Reason)
				}
			}
			t.Logf("caught %d of %d, and called %d more a guess; passed %d of %d", caught, unhealthy, guessed, passed, healthy)
			if healthy == 0 || unhealthy == 0 || 100*caught < target.caught*unhealthy || 100*passed < target.passed*healthy {
				t.Errorf("want %d%% caught and %d%% passed", target.caught, target.passed)
			}
		})
	}
}

package faults

import (
	"fmt"
	"net/http"
	"testing"
	"time"

	"rules_k8s_stack/e2e/testproxy"
)

const settings = `{apiVersion: v1, kind: ConfigMap, metadata: {name: settings}}`

// wantBackoff checks the number of requests, and that each gap is at least factor times the
// least that the one before could be. A busy machine only makes gaps longer.
func wantBackoff(t *testing.T, requests []testproxy.Request, count int, first time.Duration, factor float64) {
	t.Helper()
	if len(requests) != count {
		t.Fatalf("there were %d requests, want %d: %v", len(requests), count, requests)
	}
	for i, least := 1, first; i < count; i, least = i+1, time.Duration(float64(least)*factor) {
		if gap := requests[i].At.Sub(requests[i-1].At); gap < least {
			t.Errorf("request %d came %s after the one before, want %s or more", i+1, gap, least)
		}
	}
}

func TestLastingFaultsEndTheRun(t *testing.T) {
	t.Parallel()
	var (
		read, write   = testproxy.Match("GET", "/configmaps"), testproxy.Match("PATCH", "/configmaps")
		record, lock  = testproxy.Match("POST", "/secrets"), testproxy.Match("POST", "/leases")
		internalError = testproxy.Status(http.StatusInternalServerError)
	)
	const soon = 100 * time.Millisecond
	for name, c := range map[string]struct {
		match    func(testproxy.Request) bool
		action   testproxy.Action
		attempts int
		first    time.Duration
		factor   float64
		says     string
		flags    []string
	}{
		"500 to a read":   {read, internalError, 5, soon, 2, "injected", nil},
		"500 to a write":  {write, internalError, 5, soon, 2, "injected", nil},
		"500 to a record": {record, internalError, 5, soon, 2, "writing the records", nil},
		"500 to a lock":   {lock, internalError, 5, soon, 2, "locking in namespace", nil},
		"503":             {write, testproxy.Status(http.StatusServiceUnavailable), 8, soon, 2, "has recovered", nil},
		"429":             {write, testproxy.Throttle(2), 8, 2 * time.Second, 1, "Too Many Requests", nil},
		"reset":           {read, testproxy.Reset, 8, soon, 2, "the connection was lost", nil},
		"stall":           {write, testproxy.Stall, 3, soon, 2, "no answer in 3s", []string{"--request-timeout=3"}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w := newWorld(t)
			w.proxy.Add(testproxy.Rule{Match: c.match, Action: c.action})
			w.fails(w.apply(settings, c.flags...), c.says, fmt.Sprintf("gave up after %d attempts", c.attempts))
			wantBackoff(t, w.proxy.Matching(c.match), c.attempts, c.first, c.factor)

			w.proxy.Clear()
			if did := fmt.Sprint(w.run(w.apply(settings))); did != "[ConfigMap settings created]" {
				t.Errorf("the next run did %s", did)
			}
		})
	}
}

func TestWhatIsNotRepeated(t *testing.T) {
	t.Parallel()
	write := testproxy.Match("PATCH", "/configmaps")
	for says, action := range map[string]testproxy.Action{
		"asks for a pause of 1h0m0s": testproxy.Throttle(3600),
		"Forbidden":                  testproxy.Status(http.StatusForbidden),
		"log in again":               testproxy.Status(http.StatusUnauthorized),
	} {
		w := newWorld(t)
		w.proxy.Add(testproxy.Rule{Match: write, Action: action})
		w.fails(w.apply(settings), says)
		if requests := w.proxy.Matching(write); len(requests) != 1 {
			t.Errorf("%s: there were %d requests", says, len(requests))
		}
	}
}

func TestHowOftenOtherFaultsAreRepeated(t *testing.T) {
	t.Parallel()
	write, conflict := testproxy.Match("PATCH", "/configmaps"), testproxy.Status(http.StatusConflict)
	for name, c := range map[string]struct {
		rule     testproxy.Rule
		attempts int
	}{
		"a conflict over an object": {testproxy.Rule{Match: write, Action: conflict}, 25},
		"a conflict over a record":  {testproxy.Rule{Match: testproxy.Match("POST", "/secrets"), Action: conflict}, 60},
		"a gateway's 404": {
			testproxy.Rule{Match: write, Action: func(w http.ResponseWriter, r *http.Request, _ http.Handler) { http.NotFound(w, r) }}, 5,
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w := newWorld(t)
			w.proxy.Add(c.rule)
			if result := w.try(w.apply(settings)); result.OK {
				t.Errorf("the run succeeded:\n%s", result.output)
			}
			if requests := w.proxy.Matching(c.rule.Match); len(requests) != c.attempts {
				t.Errorf("there were %d attempts, want %d", len(requests), c.attempts)
			}
		})
	}
}

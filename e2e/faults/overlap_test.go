package faults

import (
	"fmt"
	"io"
	"net/http"
	"strings"
	"sync"
	"testing"
	"time"

	"rules_k8s_stack/e2e/testproxy"
)

const twoSettings = `{apiVersion: v1, kind: ConfigMap, metadata: {name: one}}
---
{apiVersion: v1, kind: ConfigMap, metadata: {name: two}}
`

func atPath(path string) func(testproxy.Request) bool {
	return func(r testproxy.Request) bool { return r.Path == path }
}

// awaiting returns a function that blocks until a request has come.
func (w *world) awaiting(what string, match func(testproxy.Request) bool) func() {
	came := make(chan struct{})
	w.proxy.Add(testproxy.Rule{Match: match, Action: testproxy.Before(sync.OnceFunc(func() { close(came) }))})
	return func() {
		select {
		case <-came:
		case <-time.After(30 * time.Second):
			w.t.Errorf("the run did not ask for %s meanwhile", what)
		}
	}
}

type lateReader struct {
	io.Reader
	wait func()
}

func (r lateReader) Read(into []byte) (int, error) {
	r.wait()
	return r.Reader.Read(into)
}

func TestAnUnchangedRunTakesTwoRoundTripsWhileItReadsItsManifests(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.run(w.apply(twoSettings))
	before := len(w.proxy.Requests())
	groups, records := w.awaiting("/apis", atPath("/apis")), w.awaiting("the records", testproxy.Match("GET", "/secrets"))
	w.proxy.Add(testproxy.Rule{Match: atPath("/api"), Action: testproxy.Before(func() {
		groups()
		records()
	})})
	again := w.apply(twoSettings)
	again.Stdin = lateReader{again.Stdin, w.awaiting("the ConfigMaps", testproxy.Match("GET", "/configmaps"))}
	if did := fmt.Sprint(w.run(again)); did != "[ConfigMap one unchanged ConfigMap two unchanged]" {
		t.Errorf("the run did %s", did)
	}
	if requests := w.proxy.Requests()[before:]; len(requests) != 4 {
		t.Errorf("want two requests for discovery, one for the records and one list, got %v", requests)
	}
}

func TestNewObjectsNeedNoSecondList(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.run(w.apply(twoSettings))
	reads := testproxy.Match("GET", "/configmaps")
	before := len(w.proxy.Matching(reads))
	w.run(w.apply(twoSettings + "---\n" + strings.ReplaceAll(twoSettings, "name: ", "name: new-")))
	if requests := w.proxy.Matching(reads)[before:]; len(requests) != 1 {
		t.Errorf("want one list, got %v", requests)
	}
}

func TestAServerWithoutAggregatedDiscoveryIsAskedByGroup(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.proxy.Add(testproxy.Rule{
		Match: func(r testproxy.Request) bool { return r.Path == "/api" || r.Path == "/apis" },
		Action: func(rw http.ResponseWriter, r *http.Request, next http.Handler) {
			r.Header.Set("Accept", "application/json")
			next.ServeHTTP(rw, r)
		},
	})
	if did := fmt.Sprint(w.run(w.apply(settings))); did != "[ConfigMap settings created]" {
		t.Errorf("the run did %s", did)
	}
	if len(w.proxy.Matching(atPath("/apis/apps/v1"))) == 0 {
		t.Errorf("no group was asked for its kinds: %v", w.proxy.Requests())
	}
}

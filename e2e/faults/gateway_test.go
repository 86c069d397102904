package faults

import (
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"os/exec"
	"slices"
	"testing"

	"rules_k8s_stack/e2e/testcluster"
	"rules_k8s_stack/e2e/testproxy"
)

func (w *world) deletePlain() *exec.Cmd {
	return w.command(testcluster.Binary(w.t, "applier"), "delete", "--id=plain")
}

func TestOnlyTheAPIServerSaysThatAnObjectIsGone(t *testing.T) {
	t.Parallel()
	notFound := func(w http.ResponseWriter, r *http.Request, _ http.Handler) { http.NotFound(w, r) }
	login := func(w http.ResponseWriter, _ *http.Request, _ http.Handler) { fmt.Fprint(w, "<html>Log in</html>") }
	for name, rule := range map[string]testproxy.Rule{
		"deleting":     {Match: testproxy.Match("DELETE", "/configmaps"), Action: notFound},
		"a Status":     {Match: testproxy.Match("DELETE", "/configmaps"), Action: testproxy.Status(http.StatusNotFound)},
		"a login page": {Match: testproxy.Match("DELETE", "/configmaps"), Action: login},
		"reading":      {Match: testproxy.Match("GET", "/configmaps"), Action: notFound},
		"records":      {Match: testproxy.Match("GET", "/secrets"), Action: notFound},
		"locks":        {Match: testproxy.Match("POST", "/leases"), Action: notFound},
		"discovery":    {Match: func(r testproxy.Request) bool { return r.Path == "/api" }, Action: notFound},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w := newWorld(t)
			w.run(w.apply(settings))
			w.proxy.Add(rule)
			w.fails(w.deletePlain(), "not from the API server")
			w.proxy.Clear()
			if did := fmt.Sprint(w.run(w.deletePlain())); did != "[ConfigMap settings deleted]" {
				t.Errorf("the next run did %s", did)
			}
		})
	}
}

func TestAGatewayMayStripHeaders(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.proxy.Add(testproxy.Rule{Action: func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		answer := httptest.NewRecorder()
		next.ServeHTTP(answer, r)
		maps.Copy(w.Header(), answer.Header())
		w.Header().Del("Audit-Id")
		w.WriteHeader(answer.Code)
		_, _ = w.Write(answer.Body.Bytes())
	}})
	w.run(w.apply(settings))
	w.kubectl("delete", "configmap", "settings")
	if did := w.run(w.deletePlain()); len(did) > 0 {
		t.Errorf("the run did %v", did)
	}
}

func TestANamespaceThatFillsDuringTheRunStays(t *testing.T) {
	t.Parallel()
	w := newWorld(t, "--prune=all")
	other := w.namespace + "-other"
	w.run(w.apply(settings + "\n---\n{apiVersion: v1, kind: Namespace, metadata: {name: " + other + "}}"))
	w.proxy.Add(testproxy.Rule{Match: testproxy.Match("DELETE", "/configmaps"), Times: 1, Action: testproxy.Before(func() {
		if _, err := w.cluster.TryKubectl("", "create", "configmap", "late", "-n", other); err != nil {
			t.Error(err)
		}
	})})
	if did := w.run(w.deletePlain()); !slices.Contains(did, "Namespace WORLD-other skipped") {
		t.Errorf("the run did %v", did)
	}
	w.cluster.Kubectl(t, "", "delete", "configmap", "late", "-n", other)
	w.flags = append(w.flags, "--wait=false")
	if did := w.run(w.deletePlain()); !slices.Contains(did, "Namespace WORLD-other deleted") {
		t.Errorf("the next run did %v", did)
	}
}

func TestAnObjectThatChangesJustBeforeItsDeletionIsDecidedAgain(t *testing.T) {
	t.Parallel()
	for name, annotation := range map[string]string{
		"kept":    "k8s-stack/keep=true",
		"adopted": `k8s-stack/owners=[{"id":"other","namespace":"other"}]`,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w := newWorld(t)
			w.run(w.apply(settings))
			// The first is a dry run.
			w.proxy.Add(testproxy.Rule{Match: testproxy.Match("DELETE", "/configmaps"), Skip: 1, Times: 1, Action: testproxy.Before(func() {
				w.kubectl("annotate", "--overwrite", "configmap/settings", annotation)
			})})
			if did := fmt.Sprint(w.run(w.deletePlain())); did != "[ConfigMap settings skipped]" {
				t.Errorf("the run did %s", did)
			}
			w.kubectl("get", "configmap/settings")
		})
	}
}

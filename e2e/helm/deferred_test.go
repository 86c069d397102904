package helm

import (
	"encoding/base64"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"rules_k8s_stack/e2e/expect"
	"rules_k8s_stack/e2e/testbazel"
	"rules_k8s_stack/e2e/testcluster"
)

func TestDeferred(t *testing.T) {
	w := load(t, "deferred", "//deferred:all")
	db, app := built(w, "deferred/db"), built(w, "deferred/app")

	t.Run("markers are called markers", func(t *testing.T) {
		expect.Text(t, w.Read(t, "bazel-bin/deferred/db.rendered.yaml"),
			"# //deferred:db is deferred: its chart calls now, randAlphaNum", "admin: deferredxxx")
		expect.Text(t, wantCode(t, 0, run(t, "", db, "show")).Stderr, "have placeholders")
		refused := wantCode(t, 2, run(t, "", db, "resolve"))
		expect.Text(t, refused.Stderr, "//deferred:db", "`apply`")
		wantEqual(t, "what resolve printed", refused.Stdout, "")
		expect.Text(t, wantCode(t, 0, run(t, "", testcluster.Binary(t, "resolver"),
			"helm", filepath.Join(w.Dir, "deferred/generating"))).Stderr, "dummy values")
	})

	t.Run("values are made once and never shown", func(t *testing.T) {
		t.Parallel()
		s := newSite(t)
		shown := []testbazel.Result{s.must(db, "apply")}
		expect.Text(t, shown[0].Stderr, "Installed on 2")
		admin, token := s.secret("db", "admin"), s.field("deployment/db", ".spec.template.spec.containers[0].env[0].value")
		if strings.HasPrefix(admin, "deferred") || strings.HasPrefix(token, "deferred") {
			t.Fatalf("markers were deployed: %s, %s", admin, token)
		}
		wantEqual(t, "writes of a second apply", s.writesOf(func() { s.must(db, "diff"); s.must(db, "apply") }), nil)

		changed := wantCode(t, 1, s.run(db, "diff", "--set=level=debug"))
		expect.Text(t, changed.Stdout, "value: '***'", "value: debug")
		s.kubectl("delete", "secret/db")
		shown = append(shown, changed, s.must(db, "apply", "--set=reader=true"), s.must(db, "describe", "--selector=!absent"))
		wantEqual(t, "the password", s.secret("db", "admin"), admin)
		for _, result := range shown {
			for _, value := range []string{admin, base64.StdEncoding.EncodeToString([]byte(admin)), token} {
				if strings.Contains(result.String(), value) {
					t.Errorf("%q is shown: %s", value, result)
				}
			}
		}
	})

	t.Run("concurrent first deploys agree", func(t *testing.T) {
		t.Parallel()
		s := newSite(t)
		results := make([]testbazel.Result, 3)
		var running sync.WaitGroup
		for i := range results {
			running.Go(func() { results[i] = s.run(db, "apply") })
		}
		running.Wait()
		for _, result := range results {
			wantCode(t, 0, result)
		}
		wantEqual(t, "the generation", s.field("deployment/db", ".metadata.generation"), "1")
		s.must(db, "diff")
	})

	t.Run("lookup or generate", func(t *testing.T) {
		t.Parallel()
		s := newSite(t)
		apply := func() { s.must(app, "apply", "--set=checksum=true", "--set=widget=true") }
		apply()
		wantEqual(t, "what was looked up",
			s.field("deployment/app", ".spec.template.spec.containers[0].env[*].value"), "default 0none")
		wantEqual(t, "writes of a second apply", s.writesOf(apply), nil)
		s.kubectl("patch", "secret/app", "-p", `{"stringData": {"password": "rotated"}}`)
		apply()
		wantEqual(t, "the password", s.secret("app", "password"), "rotated")
	})

	t.Run("a release of Helm's is taken over", func(t *testing.T) {
		t.Parallel()
		s := newSite(t)
		s.must("helm", "install", "app", filepath.Join(w.Dir, "deferred/reusing"))
		password := s.secret("app", "password")
		wantEqual(t, "hooks", hooksIn(t, s.must(app, "apply", "-o", "json")), []string{"pre-upgrade pre-upgrade created"})
		wantEqual(t, "the password", s.secret("app", "password"), password)
		wantEqual(t, "ReplicaSets", len(strings.Fields(s.kubectl("get", "replicasets", "-o", "name"))), 1)
		wantEqual(t, "writes of a second apply", s.writesOf(func() { s.must(app, "apply") }), nil)

		s.must("helm", "install", "db", filepath.Join(w.Dir, "deferred/generating"))
		password = s.secret("db", "admin")
		s.must(db, "apply")
		wantEqual(t, "the password of a chart with no lookup", s.secret("db", "admin"), password)
	})
}

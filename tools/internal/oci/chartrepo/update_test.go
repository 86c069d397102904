package chartrepo

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"rules_k8s_stack/e2e/testcharts"
)

// isolate hides the developer's credentials, and returns a directory that holds the test's.
func isolate(t *testing.T) string {
	t.Helper()
	home := t.TempDir()
	t.Setenv("HOME", home)
	t.Setenv("NETRC", "")
	t.Setenv("DOCKER_CONFIG", home)
	write(t, filepath.Join(home, "config.json"), "{}")
	return home
}

func write(t *testing.T, file, content string) {
	t.Helper()
	if err := os.WriteFile(file, []byte(content), 0o755); err != nil {
		t.Fatal(err)
	}
}

func read(t *testing.T, file string) string {
	t.Helper()
	data, err := os.ReadFile(file)
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

func publish(t *testing.T, server *testcharts.Server, name string, versions ...string) {
	for _, version := range versions {
		server.Publish(name, version, testcharts.Archive(t, name, version, ""))
	}
}

func wantError(t *testing.T, err error, message string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), message) {
		t.Errorf("want an error with %q, got: %v", message, err)
	}
}

func update(t *testing.T, file string, declared map[string]Declaration, only ...string) string {
	t.Helper()
	report, err := Update(t.Context(), file, declared, only)
	if err != nil {
		t.Fatal(err)
	}
	return fmt.Sprint(report.Changes)
}

func TestLockFormat(t *testing.T) {
	file, server := filepath.Join(isolate(t), "lock"), testcharts.Start(t, testcharts.Public)
	publish(t, server, "postgresql", "1.10.0")
	publish(t, server, "cache", "0.29.0")
	update(t, file, map[string]Declaration{"db": {server.HTTP, "postgresql", ">=1 <2"}, "cache": {server.OCI, "cache", ""}})
	want := strings.NewReplacer(
		"HOST", server.Host,
		"DB_DIGEST", testcharts.Digest(testcharts.Archive(t, "postgresql", "1.10.0", "")),
		"CACHE_DIGEST", testcharts.Digest(testcharts.Archive(t, "cache", "0.29.0", "")),
	).Replace(read(t, "testdata/v1.lock.json"))
	if diff := cmp.Diff(want, read(t, file)); diff != "" {
		t.Errorf("the lock file (-want +got):\n%s", diff)
	}
}

func TestConstraints(t *testing.T) {
	isolate(t)
	server := testcharts.Start(t, testcharts.Public)
	publish(t, server, "app", "1.2.0", "1.10.0", "1.2.9", "v1.5.0", "2.0.0+b.1", "3.0.0-rc.1", "latest")
	for _, repository := range []string{server.HTTP, server.OCI} {
		for constraint, want := range map[string]string{
			"": "2.0.0+b.1", "^1": "1.10.0", "~1.2": "1.2.9", "1.2.0": "1.2.0", "1.5.0": "v1.5.0",
			"2.0.0+b.1": "2.0.0+b.1", ">=1.3 <1.9": "v1.5.0", ">=0.0.0-0": "3.0.0-rc.1",
		} {
			locked, err := newClient().resolve(t.Context(), Declaration{repository, "app", constraint})
			if err != nil || locked.Version != want {
				t.Errorf("%s, %q: got %q, %v; want %s", repository, constraint, locked.Version, err, want)
			}
		}
	}
}

func TestChoiceIgnoresTheServersOrder(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	versions := []string{"1.0.0+a", "1.0.0+b", "v1.0.0", "1.0.0", "0.9.0", "1.1.0-rc.1"}
	for range 50 {
		random.Shuffle(len(versions), func(i, j int) { versions[i], versions[j] = versions[j], versions[i] })
		if got, err := choose(versions, "^1"); err != nil || got != "v1.0.0" {
			t.Fatalf("choose(%v) = %q, %v", versions, got, err)
		}
	}
}

func TestUpdate(t *testing.T) {
	file, server := filepath.Join(isolate(t), "lock"), testcharts.Start(t, testcharts.Public)
	declared := map[string]Declaration{"a": {server.HTTP, "a", ""}, "b": {server.OCI, "b", ""}}
	want := func(changes string, only ...string) {
		t.Helper()
		if got := update(t, file, declared, only...); !strings.HasPrefix(got, changes) {
			t.Errorf("changes are %s, want %s", got, changes)
		}
	}
	publish(t, server, "a", "1.0.0")
	publish(t, server, "b", "1.0.0")
	want("[a: added at 1.0.0 b: added at 1.0.0]", "a")
	want("[]")

	publish(t, server, "a", "2.0.0")
	publish(t, server, "b", "2.0.0")
	want("[b: 1.0.0 -> 2.0.0]", "b")

	server.Publish("b", "2.0.0", testcharts.Archive(t, "b", "2.0.0", "again"))
	want("[b: WARNING: 2.0.0 has different content", "b")

	before := read(t, file)
	declared["b"] = Declaration{server.OCI, "b", "^9"}
	_, err := Update(t.Context(), file, declared, nil)
	wantError(t, err, `no version matches "^9"; the newest are: 2.0.0, 1.0.0`)
	if read(t, file) != before {
		t.Error("a failed update changed the file")
	}

	delete(declared, "b")
	want("[a: 1.0.0 -> 2.0.0 b: removed]")

	_, err = Update(t.Context(), file, declared, []string{"c"})
	wantError(t, err, `no chart is declared as "c"; there are: a`)

	write(t, file, `{"version": 2, "charts": []}`)
	_, err = Update(t.Context(), file, declared, nil)
	wantError(t, err, "upgrade rules_k8s_stack")
}

func TestResolveErrors(t *testing.T) {
	isolate(t)
	server := testcharts.Start(t, testcharts.Public)
	publish(t, server, "postgresql", "1.0.0")
	publish(t, server, "swapped", "1.0.0")
	server.Put("/stable/swapped-1.0.0.tgz", testcharts.Archive(t, "swapped", "1.0.0", "other"))
	server.Publish("page", "1.0.0", []byte("<html>Sign in</html>"))
	server.Put("/site/index.yaml", []byte("<html></html>"))
	server.Put("/moved/index.yaml", []byte("entries: {app: [{version: 1.0.0, urls: ['"+server.OCI+"/app:1.0.0']}]}"))
	server.Put("/v2/team/image/manifests/1.0.0", []byte(`{"schemaVersion": 2, "layers": []}`))
	root := "http://" + server.Host
	for message, declaration := range map[string]Declaration{
		"set `chart` to one of: postgresql, page": {server.HTTP, "postgres", ""},
		"/team/postgres does not exist":           {server.OCI, "postgres", ""},
		"neither a version nor a range":           {server.HTTP, "postgresql", "newest"},
		"digest mismatch: the index lists":        {server.HTTP, "swapped", ""},
		"not a packaged chart":                    {server.HTTP, "page", ""},
		"not the index of a chart repository":     {root + "/site", "app", ""},
		"/nowhere/index.yaml: 404":                {root + "/nowhere", "app", ""},
		"set `repository` to " + server.OCI:       {root + "/moved", "app", ""},
		"not a Helm chart":                        {server.OCI, "image", "1.0.0"},
		"contains credentials":                    {"http://me:secret@" + server.Host, "app", ""},
		"is not a URL":                            {"stable", "app", ""},
	} {
		_, err := newClient().resolve(t.Context(), declaration)
		wantError(t, err, message)
	}
}

func TestFetchChecksTheDigest(t *testing.T) {
	file, server := filepath.Join(isolate(t), "app.tgz"), testcharts.Start(t, testcharts.Public)
	for _, repository := range []string{server.HTTP, server.OCI} {
		publish(t, server, "app", "1.0.0")
		locked, err := newClient().resolve(t.Context(), Declaration{repository, "app", ""})
		if err != nil {
			t.Fatal(err)
		}
		other := testcharts.Archive(t, "app", "1.0.0", "other")
		server.Put("/stable/app-1.0.0.tgz", other)
		server.Put("/v2/team/app/blobs/"+locked.Digest, other)
		wantError(t, Fetch(t.Context(), locked, file), testcharts.Digest(other))
		if _, err := os.Stat(file); err == nil {
			t.Errorf("%s: the wrong archive was written", repository)
		}
	}
}

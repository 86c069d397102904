package main

import (
	"os"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/google/go-cmp/cmp"
)

func TestTheReferenceIsCurrent(t *testing.T) {
	want, err := generate(os.DirFS("../.."))
	if err != nil {
		t.Fatal(err)
	}
	got, err := os.ReadFile("../../docs/reference/rules.md")
	if err != nil {
		t.Fatal(err)
	}
	if diff := cmp.Diff(string(got), want); diff != "" {
		t.Errorf("docs/reference/rules.md is stale; run ./dev tidy (-committed +current):\n%s", diff)
	}
}

const thing = `thing_rule = rule(doc = "A thing.", attrs = {"wait": attr.string(doc = "Set by the macro.")} | {
    "keep": attr.bool(doc = "Whether to keep a|b.", default = True),
    "_tool": attr.label(),
})

def thing(name, timeout = "5m", **kwargs):
    """Declares a thing.

    Args:
      name: its name.
      timeout: how long
        to wait.
      **kwargs: the attributes of ` + "`thing_rule`" + `.
    """
`

func generateFrom(source string) (string, error) {
	return generate(fstest.MapFS{
		"k8s/defs.bzl":          {Data: []byte("load('//k8s/private:thing.bzl', _thing = 'thing')\nthing = _thing")},
		"k8s/private/thing.bzl": {Data: []byte(source)},
	})
}

func TestAMacroShowsWhatUsersMayPass(t *testing.T) {
	page, err := generateFrom(thing)
	want := "|---|---|\n" +
		"| `name` | **Required.** Its name. |\n" +
		"| `keep` (bool) | Whether to keep a\\|b. Default: `True`. |\n" +
		"| `timeout` | How long to wait. Default: `\"5m\"`. |\n"
	if err != nil || !strings.HasSuffix(page, want) {
		t.Errorf("got %v and:\n%s", err, page)
	}
}

func TestMissingDocumentationFails(t *testing.T) {
	for removed, want := range map[string]string{
		`doc = "Whether to keep a|b.", `: "k8s/private/thing.bzl:2:22: keep of thing has no documentation",
		"      name: its name.\n":        "k8s/private/thing.bzl:6:11: name of thing has no documentation",
	} {
		if _, err := generateFrom(strings.Replace(thing, removed, "", 1)); err == nil || err.Error() != want {
			t.Errorf("want %q, got %v", want, err)
		}
	}
}

func TestSharedAttributesAreListedOnce(t *testing.T) {
	page, err := generate(fstest.MapFS{
		"k8s/private/destination.bzl": {Data: []byte(
			`DESTINATION_ATTRS = {"cluster": attr.string(doc = "Any cluster."), "user": attr.string(doc = "Any user.")}`)},
		"k8s/defs.bzl": {Data: []byte(`load("//k8s/private:destination.bzl", "DESTINATION_ATTRS")
plain = rule(doc = "Plain.", attrs = DESTINATION_ATTRS)
special = rule(doc = "Special.", attrs = DESTINATION_ATTRS | {"user": attr.string(doc = "Its own user.")})`)},
	})
	if err != nil {
		t.Fatal(err)
	}
	for text, want := range map[string]int{"Any cluster.": 1, "Any user.": 1, "Its own user.": 1, "(#destination-attributes)": 2} {
		if got := strings.Count(page, text); got != want {
			t.Errorf("%q occurs %d times, want %d, in:\n%s", text, got, want, page)
		}
	}
}

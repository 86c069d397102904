package pin_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"go.yaml.in/yaml/v3"

	"rules_k8s_stack/tools/internal/oci/pin"
)

var digest = digestOf(1)

func digestOf(n int) string { return fmt.Sprintf("sha256:%064x", n) }

func objects(t *testing.T, text string) []map[string]any {
	t.Helper()
	var object map[string]any
	if err := yaml.Unmarshal([]byte(text), &object); err != nil {
		t.Fatal(err)
	}
	return []map[string]any{object}
}

func images(keys ...string) []pin.Image {
	var list []pin.Image
	for _, key := range keys {
		list = append(list, pin.Image{Key: key, Name: key, Digest: digest})
	}
	return list
}

// In each object, PIN marks where the key must be replaced and KEY where it must stay.
func TestWhatIsPinned(t *testing.T) {
	for name, test := range map[string]struct {
		key, object string
		embedded    bool
	}{
		"containers":        {key: "shop/api", object: `spec: {containers: [{image: PIN}], initContainers: [{image: PIN}]}`},
		"anywhere else":     {key: "shop/api", object: `spec: {runner: PIN, args: [PIN, [PIN], 1, null], env: [{name: A, value: PIN}]}`},
		"map keys":          {key: "shop/api", object: `spec: {weights: {PIN: {of: PIN}}}`},
		"keys with rules":   {key: "api.v2", object: `{kind: ConfigMap, metadata: {annotations: {KEY: PIN}}, data: {KEY: PIN}}`},
		"identity":          {key: "api.v2", object: `metadata: {name: KEY, namespace: KEY, labels: {KEY: KEY, image: KEY}}`},
		"selectors":         {key: "api.v2", object: `spec: {selector: {image: KEY}, nodeSelector: {a: KEY}, from: [{matchLabels: {a: KEY}}]}`},
		"a structured one":  {key: "shop/api", object: `spec: {image: {repository: KEY, tag: dev}, a: {image: 3}, b: {image: null}}`},
		"an image volume":   {key: "shop/api", object: `spec: {volumes: [{image: {reference: PIN}}]}`},
		"short: containers": {key: "web", object: `containers: [{name: KEY, image: PIN, ports: [{name: KEY}], args: [KEY]}]`},
		"short: fields":     {key: "web", object: `{sidecarImage: PIN, imageName: PIN, images: [PIN], imagePullSecret: KEY, KEY: a}`},
		"short: by role":    {key: "web", object: `{a: {images: {KEY: PIN}}, b: {images: [{name: KEY, image: PIN}]}}`},
		"short: env":        {key: "web", object: `env: [{name: A_IMAGE, value: PIN}, {name: RELATED_IMAGE_A, value: PIN}, {name: HOST, value: KEY}]`},
		"short: embedded":   {key: "web", object: `args: ["--host=KEY"]`, embedded: true},
		"embedded: off":     {key: "shop/api", object: `args: ["--worker=KEY"]`},
		"embedded: on":      {key: "shop/api", object: `args: ["--worker=PIN", '{"a":"PIN"}', "PIN,PIN\nimage: PIN"]`, embedded: true},
		"embedded: bounds":  {key: "shop/api", object: `args: ["KEY-docs", "KEY:v2", "KEY/a", "myKEY", "http://KEY", "KEY@sha256:0"]`, embedded: true},
	} {
		t.Run(name, func(t *testing.T) {
			got := objects(t, strings.NewReplacer("KEY", test.key, "PIN", test.key).Replace(test.object))
			want := objects(t, strings.NewReplacer("KEY", test.key, "PIN", "r.io/"+test.key+"@"+digest).Replace(test.object))
			pinned, err := pin.Apply(got, images(test.key), pin.Options{Chroot: "r.io", AllowUnused: true, Embedded: test.embedded})
			if err != nil {
				t.Fatal(err)
			}
			if diff := cmp.Diff(want, got); diff != "" {
				t.Errorf("-want +got:\n%s", diff)
			}
			if used := strings.Contains(test.object, "PIN"); used != (len(pinned) == 1) {
				t.Errorf("returned %v, though used is %t", pinned, used)
			}
		})
	}
}

func TestDestinations(t *testing.T) {
	for _, test := range []struct{ key, chroot, repository, tag string }{
		{"web", "", "index.docker.io/library/web", ""},
		{"shop/api:dev", "", "index.docker.io/shop/api", "dev"},
		{"localhost:5000/api", "", "localhost:5000/api", ""},
		{"gcr.io/a/b:dev", "r.io/me", "r.io/me/gcr.io/a/b", "dev"},
		{"web:Dev", "127.0.0.1:5000/", "127.0.0.1:5000/web", "Dev"},
		{"Host.example:5000/api:v1", "r.io", "r.io/host.example-5000/api", "v1"},
	} {
		object := map[string]any{"image": test.key}
		got, err := pin.Apply([]map[string]any{object}, images(test.key), pin.Options{Chroot: test.chroot, KeepTag: true})
		want := []pin.Pinned{{Key: test.key, Repository: test.repository, Tag: test.tag, Digest: digest}}
		reference := strings.TrimSuffix(test.repository+":"+test.tag, ":") + "@" + digest
		if err != nil || !cmp.Equal(got, want) || object["image"] != reference {
			t.Errorf("%+v: got %v and %v, error %v", test, got, object["image"], err)
		}
	}
}

func TestAStampedKeyMatchesInBothForms(t *testing.T) {
	got := objects(t, `{a: "r.io/api:{USER}", b: "r.io/api:ann"}`)
	_, err := pin.Apply(got, []pin.Image{{Key: "r.io/api:{USER}", Name: "r.io/api:ann", Digest: digest}}, pin.Options{})
	if want := "r.io/api@" + digest; err != nil || got[0]["a"] != want || got[0]["b"] != want {
		t.Errorf("got %v, error %v", got, err)
	}
}

func TestInvalidInput(t *testing.T) {
	for _, test := range []struct {
		images       []pin.Image
		chroot, want string
	}{
		{images("Shop/API"), "", `key "Shop/API" is not a valid image reference`},
		{images("shop//api"), "r.io", "path component"},
		{images("api:-dev"), "", "must start with"},
		{images("api@" + digest), "", "it has a digest"},
		{images("api:{USER}"), "", "placeholder"},
		{images("api"), "https://r.io", `image_chroot "https://r.io" is not valid: it is a URL`},
		{images("api"), "r.io/me:dev", "image_chroot"},
		{[]pin.Image{{Key: "api", Digest: "abc"}}, "", "invalid digest"},
		{append(images("api:1"), pin.Image{Key: "api:{V}", Name: "api:1", Digest: digestOf(2)}), "", `both resolve to "api:1"`},
	} {
		_, err := pin.Apply(nil, test.images, pin.Options{Chroot: test.chroot})
		if err == nil || !strings.Contains(err.Error(), test.want) {
			t.Errorf("%v under %q: got %v, want %q", test.images, test.chroot, err, test.want)
		}
	}
}

func TestUnusedKeysComeWithNearMisses(t *testing.T) {
	all := append(
		objects(t, `{a: {image: "shop/api:v2"}, b: {image: r.io/api}, c: {image: shop/web}, host: "api:80", arg: "--db=shop/db"}`),
		objects(t, `{kind: Secret, stringData: {login: "shop/api:hunter2"}}`)...)
	_, err := pin.Apply(all, images("shop/web", "shop/db", "shop/api:v1"), pin.Options{})
	want := `images: no object refers to "shop/api:v1"; the objects have "r.io/api", "shop/api:v2", but a key must match exactly
images: no object refers to "shop/db"; it occurs inside a longer string, which pin_embedded_images would pin`
	if _, ok := errors.AsType[*pin.UnusedError](err); !ok || err.Error() != want {
		t.Errorf("got %v\nwant %s", err, want)
	}
}

// The keys are prefixes of each other, so a wrong boundary or order would show.
func TestRandomObjects(t *testing.T) {
	keys := []string{"a/b", "a/b:c", "a/b/c", "a/bc", "c/a/b", "a/b.c"}
	for seed := range uint64(200) {
		random := rand.New(rand.NewPCG(seed, 0))
		var list []pin.Image
		var undo []string
		for _, i := range random.Perm(len(keys)) {
			list = append(list, pin.Image{Key: keys[i], Name: keys[i], Digest: digestOf(i)})
			undo = append(undo, "r.io/"+keys[i]+"@"+digestOf(i), "<"+keys[i]+">")
		}
		marked := randomYAML(random, keys, 4)
		got := objects(t, "spec: "+strings.NewReplacer("<", "", ">", "").Replace(marked))

		opts := pin.Options{Chroot: "r.io", AllowUnused: true, KeepTag: true, Embedded: true}
		if _, err := pin.Apply(got, list, opts); err != nil {
			t.Fatal(err)
		}
		text, err := json.Marshal(got[0])
		if err != nil {
			t.Fatal(err)
		}
		diff := cmp.Diff(objects(t, "spec: "+marked), objects(t, strings.NewReplacer(undo...).Replace(string(text))))
		if diff != "" {
			t.Fatalf("seed %d: -want +got:\n%s", seed, diff)
		}
		if again, err := pin.Apply(got, list, opts); len(again) > 0 || err != nil {
			t.Fatalf("seed %d: a second pass pinned %v, error %v", seed, again, err)
		}
	}
}

// randomYAML puts angle brackets around each reference.
func randomYAML(random *rand.Rand, keys []string, depth int) string {
	key := func() string { return "<" + keys[random.IntN(len(keys))] + ">" }
	switch random.IntN(3 + depth) {
	case 0:
		return `"` + key() + `"`
	case 1:
		return fmt.Sprintf(`"--x=%s,%s a/bx"`, key(), key())
	case 2:
		return "true"
	case 3, 5:
		return fmt.Sprintf("[%s, %s]", randomYAML(random, keys, depth-1), randomYAML(random, keys, depth-1))
	default:
		return fmt.Sprintf(`{"%s": %s, b: %s}`, key(), randomYAML(random, keys, depth-1), randomYAML(random, keys, depth-1))
	}
}

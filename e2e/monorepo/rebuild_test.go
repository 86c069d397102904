package monorepo

import (
	"slices"
	"strings"
	"testing"

	"rules_k8s_stack/e2e/testbazel"
)

// The steps share one built repository, and each starts from the one before.
func TestWhatRunsAgain(t *testing.T) {
	w := testbazel.Shared(t)
	r := Repo{Dir: "shop", Services: 6, Team: 3}
	w.Write(t, r.Archive())

	t.Run("images are built once for three environments", func(t *testing.T) {
		ran := build(t, w, r.flags("ann"), r.roots())
		ran.expect(t, "ScratchImage", r.labels("image")...)
		ran.expect(t, "K8sImageDigest", slices.Repeat(r.labels("unit"), 3)...)
		if got, want := len(ran.targets("K8sRender")), 3*(r.Services+1); got != want {
			t.Errorf("%d renders, want %d", got, want)
		}
	})

	for index := range 3 {
		service := r.Service(index)
		t.Run("an edit of "+service.Format(), func(t *testing.T) {
			service.Revision = 1
			w.Write(t, service.Manifest())
			ran := build(t, w, r.flags("ann"), r.roots())
			renders := slices.Repeat([]string{service.Label("unit")}, 3)
			ran.expect(t, "K8sRender", renders...)
			ran.expect(t, "K8sValidate", renders...)
			ran.expect(t, "K8sLink", r.roots()...)
			if len(ran) != 9 {
				t.Errorf("%d commands ran, want those 9 alone", len(ran))
			}
			if got := strings.Count(w.Read(t, "bazel-bin/shop/all_prod.rendered.yaml"), `revision: "1"`); got != index+1 {
				t.Errorf("the manifests hold %d edits, want %d", got, index+1)
			}
		})
	}

	t.Run("another user", func(t *testing.T) {
		ran := build(t, w, r.flags("bob"), r.roots())
		// Programs and charts see the namespace, which holds the stamp. The YAML doesn't name it.
		ran.expect(t, "K8sRender", r.Service(1).Label("unit"), r.Service(2).Label("unit"),
			r.Service(4).Label("unit"), r.Service(5).Label("unit"))
		ran.expect(t, "K8sStamp", r.Label("mine"))
		ran.expect(t, "K8sLink", r.Label("everything"))
		ran.expect(t, "ScratchImage")
		if got := strings.Count(w.Read(t, "bazel-bin/shop/everything.rendered.yaml"), "namespace: dev-bob"); got != 3*r.Services+1 {
			t.Errorf("%d objects are in the new namespace", got)
		}
	})

	t.Run("a verb links nothing", func(t *testing.T) {
		service := r.Service(3)
		service.Revision = 1
		w.Write(t, service.Manifest())
		ran := build(t, w, r.flags("bob"), []string{r.Label("everything.apply")})
		ran.expect(t, "K8sRender", service.Label("unit"))
		ran.expect(t, "K8sLink")
	})

	t.Run("another environment builds no image", func(t *testing.T) {
		ran := build(t, w, r.flags("bob"), []string{
			"--@rules_k8s_stack//k8s:environment=" + r.Label("staging"), r.Label("everything"),
		})
		ran.expect(t, "K8sRender", append(r.labels("unit"), r.Label("database"))...)
		ran.expect(t, "ScratchImage")
		ran.expect(t, "K8sImageDigest")
	})

	t.Run("an edit of an image", func(t *testing.T) {
		build(t, w, r.flags("bob"), r.roots())
		service := r.Service(0)
		w.Write(t, "-- "+service.Package()+"/server --\nedited\n")
		ran := build(t, w, r.flags("bob"), r.roots())
		units := slices.Repeat([]string{service.Label("unit")}, 3)
		ran.expect(t, "ScratchImage", service.Label("image"))
		ran.expect(t, "K8sImageDigest", units...)
		ran.expect(t, "K8sRender", units...)
	})

	t.Run("a stamp that nothing uses", func(t *testing.T) {
		ran := build(t, w, r.flags("bob"), []string{"--workspace_status_command=echo STABLE_UNUSED 1"}, r.roots())
		ran.expect(t, "K8sStamp", r.Label("mine"))
		ran.expect(t, "K8sRender")
	})
}

func TestANewServiceRendersNoOtherAgain(t *testing.T) {
	w := testbazel.Shared(t)
	r := Repo{Dir: "growing", Services: 2, Team: 1}
	w.Write(t, r.Archive())
	build(t, w, r.flags("ann"), r.roots())
	r.Services++
	w.Write(t, r.Archive())
	build(t, w, r.flags("ann"), r.roots()).expect(t, "K8sRender", slices.Repeat([]string{r.Service(2).Label("unit")}, 3)...)
}

func TestAStampRendersAgainTheUnitsThatItReaches(t *testing.T) {
	w := testbazel.Shared(t)
	w.Write(t, `
-- stamps/BUILD.bazel --
load("@rules_k8s_stack//image:defs.bzl", "scratch_image")
load("@rules_k8s_stack//k8s:defs.bzl", "k8s_environment", "k8s_object")

k8s_environment(
    name = "mine",
    context = "{user}",
    image_chroot = "registry.example/{user}",
    namespace = "dev-{user}",
    personal = True,
    vars = {"size": "small", "user": "{BUILD_EMBED_LABEL}"},
)

[k8s_object(name = name, namespace = namespace, substitutions = {"VALUE": value}, template = "pod.yaml") for name, namespace, value in [
    ("plain_variable", "", "{size}"),
    ("plain_namespace", "team-{size}", "{namespace}"),
    ("unread_namespace", "team-{BUILD_EMBED_LABEL}", "text"),
    ("stamp", "", "{BUILD_EMBED_LABEL}"),
    ("stamped_variable", "", "{user}"),
    ("stamped_namespace", "", "{namespace}"),
]]

scratch_image(name = "image", files = {"pod.yaml": "/file"})

k8s_object(name = "stamped_chroot", images = {"app": ":image"}, substitutions = {"VALUE": "app"}, template = "pod.yaml")
-- stamps/pod.yaml --
{apiVersion: v1, kind: Pod, metadata: {name: app}, spec: {containers: [{name: app, image: VALUE}]}}
`)
	r, all := Repo{Dir: "stamps"}, []string{"//stamps:all"}
	build(t, w, r.flags("ann"), all)
	build(t, w, r.flags("bob"), all).expect(t, "K8sRender", r.Label("stamp"),
		r.Label("stamped_variable"), r.Label("stamped_namespace"), r.Label("stamped_chroot"))
	for name, want := range map[string]string{
		"plain_variable": "image: small\n", "plain_namespace": "image: team-small\n", "unread_namespace": "namespace: team-bob\n",
		"stamp": "image: bob\n", "stamped_variable": "image: bob\n",
		"stamped_namespace": "image: dev-bob\n", "stamped_chroot": "image: registry.example/bob/app@",
	} {
		if got := w.Read(t, "bazel-bin/stamps/"+name+".rendered.yaml"); !strings.Contains(got, want) {
			t.Errorf("%s lacks %q:\n%s", name, want, got)
		}
	}
}

// labels returns one target of every service.
func (r Repo) labels(name string) (labels []string) {
	for i := range r.Services {
		labels = append(labels, r.Service(i).Label(name))
	}
	return labels
}

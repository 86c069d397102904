package apply

import (
	"context"
	"reflect"
	"slices"
	"strings"
	"sync"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"rules_k8s_stack/tools/internal/base/fieldpath"
	"rules_k8s_stack/tools/internal/object/api"
	"rules_k8s_stack/tools/internal/object/diff"
	"rules_k8s_stack/tools/internal/object/manifest"
)

// releaseDropped takes from other managers what they have added below a field or an element that
// the manifest drops, and that a refusal speaks of. Alone, a CA injector's bundle is no valid webhook.
func releaseDropped(body map[string]any, live *manifest.Object, refusal error) (released bool) {
	speaksOf := func(field string) bool {
		return slices.ContainsFunc(api.Causes(refusal), func(cause metav1.StatusCause) bool { return strings.Contains(cause.Field, field) })
	}
	for place := range diff.Places(body, live) {
		if place.Name == "metadata" {
			continue
		}
		for _, step := range place.Dropped() {
			released = (speaksOf(strings.TrimPrefix(step, "f:")) && place.Theirs.Disown(step)) || released
		}
		for list := range place.Declared {
			for _, step := range place.DroppedElements(list) {
				released = (speaksOf(list) && place.Theirs.At("f:"+list).Disown(step)) || released
			}
		}
	}
	return released
}

// applyKeepingDefaults tries again an apply that was refused for an immutable field. A field
// that the manifest drops can stay if a new object would get the same value, as a claim gets the default class.
// One that it leaves empty is another manager's to fill, as a claim's volumeName is.
func (w Write) applyKeepingDefaults(ctx context.Context, body map[string]any, refusal error) (*manifest.Object, error) {
	fresh := sync.OnceValue(func() map[string]any {
		twin := manifest.With(manifest.With(body, nil, "metadata", "name"), nil, "metadata", "uid")
		created, err := w.Client.DryRunCreate(ctx, w.Ref, manifest.With(twin, "k8s-stack-", "metadata", "generateName"))
		if err != nil {
			return nil
		}
		return created.Content
	})
	live, kept := w.Live.Clone(), false
	body = runtime.DeepCopyJSON(body)
	for place := range diff.Places(body, &live) {
		for name, value := range place.Declared {
			// Where the server keeps an empty string, it means something.
			if path := place.Path.Key(name); value == "" && place.Theirs.Own(name) && namesFieldAround(refusal, path) &&
				fresh() != nil && !path.In(fresh()) {
				delete(place.Declared, name)
				kept = true
			}
		}
		for _, step := range place.Dropped() {
			name := strings.TrimPrefix(step, "f:")
			if place.Live[name] == nil || !namesFieldAround(refusal, place.Path.Key(name)) {
				continue
			}
			// What we own of an unchanged manifest and don't declare, we once applied as a null.
			if w.isUnchanged() || slices.ContainsFunc(place.Path.Key(name).Get(fresh()), func(found fieldpath.Match) bool {
				return reflect.DeepEqual(found.Value, place.Live[name])
			}) {
				kept = place.Ours.Disown(step) || kept
			}
		}
	}
	if !kept {
		return nil, refusal
	}
	return w.applyOver(ctx, body, &live)
}

func namesFieldAround(refusal error, path fieldpath.Path) bool {
	return slices.ContainsFunc(api.Causes(refusal), func(cause metav1.StatusCause) bool {
		return strings.HasPrefix(path.String(), cause.Field)
	})
}

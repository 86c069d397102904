package apply

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"

	"rules_k8s_stack/tools/internal/base/backoff"
	"rules_k8s_stack/tools/internal/cluster/kube"
	"rules_k8s_stack/tools/internal/object/api"
	"rules_k8s_stack/tools/internal/object/claim"
	"rules_k8s_stack/tools/internal/object/diff"
	"rules_k8s_stack/tools/internal/object/manifest"
)

// replaceIfRefused is the value of claim.ReplaceAnnotation that covers any refused change, whatever the wording.
const replaceIfRefused = "if-refused"

func (w Write) recreate(ctx context.Context, body map[string]any, refusal error) (*manifest.Object, error) {
	if annotation := w.Object.Annotation(claim.ReplaceAnnotation); annotation != "true" && annotation != replaceIfRefused {
		data, err := w.WhyVolume(ctx, w.Live)
		if err != nil {
			return nil, err
		}
		if !w.MayRecreate || data != "" {
			return nil, &ImmutableError{refusal: refusal, data: data, changes: changedFields(body, w.Live)}
		}
	}
	if err := w.dryRunCreate(ctx, withoutOwnPorts(body, w.Live)); err != nil {
		return nil, fmt.Errorf("not replaced, since the new object would be refused: %w", err)
	}
	if w.BeforeRecreate != nil {
		if err := w.BeforeRecreate(ctx, w.Live); err != nil {
			return nil, err
		}
	}
	if w.DryRun {
		return &manifest.Object{Content: body}, w.Client.DryRunDelete(ctx, w.Ref)
	}
	if err := w.Client.Delete(ctx, w.Ref, w.Live.Unstructured()); err != nil {
		return nil, err
	}
	if err := w.awaitGone(ctx); err != nil {
		return nil, err
	}
	return w.Client.Apply(ctx, w.Ref, withVersion(body, onlyIfAbsent), false)
}

// ImmutableError reports a change that the object cannot take in place.
type ImmutableError struct {
	refusal error
	// data is how deleting the object would destroy a volume, or "".
	data string
	// changes are the fields that the manifest would change.
	changes []string
}

func (e *ImmutableError) Unwrap() error { return e.refusal }

func (e *ImmutableError) Error() string {
	var causes []string
	for _, cause := range api.Causes(e.refusal) {
		// The server prints the whole rejected value first, or a diff afterwards. Either can fill a screen.
		message, _, _ := strings.Cut(cause.Message, "\n")
		if i := strings.LastIndex(message, ": "); i >= 0 {
			message = message[i+2:]
		}
		// It often names no more than the spec.
		below := slices.DeleteFunc(slices.Clone(e.changes), func(path string) bool { return !strings.HasPrefix(path, cause.Field+".") })
		if len(below) > 0 {
			message += " (the manifest changes " + strings.Join(below[:min(len(below), maxChanges)], ", ") + ")"
		}
		causes = append(causes, cause.Field+": "+message)
	}
	if e.data != "" {
		return fmt.Sprintf("%s; --replace doesn't cover it, since %s; to have it deleted and created again anyway, "+
			"annotate it with %s: \"true\"",
			strings.Join(causes, "; "), e.data, claim.ReplaceAnnotation)
	}
	return fmt.Sprintf("%s; to have it deleted and created again, annotate it with %s: \"true\", or pass --replace",
		strings.Join(causes, "; "), claim.ReplaceAnnotation)
}

const maxChanges = 5

// changedFields returns those that an apply would change or drop, short of what is in lists.
func changedFields(body map[string]any, live *manifest.Object) (paths []string) {
	// Another tool's write also owns the server's defaults, which the server would fill in again.
	ownsDefaults := len(diff.Predecessors(live)) > 0
	for place := range diff.Places(body, live) {
		for _, name := range slices.Sorted(maps.Keys(place.Declared)) {
			switch value := place.Declared[name]; value.(type) {
			case nil, map[string]any, []any:
			default:
				if value != place.Live[name] {
					paths = append(paths, place.Path.Key(name).String())
				}
			}
		}
		if ownsDefaults {
			continue
		}
		for _, step := range place.Dropped() {
			paths = append(paths, place.Path.Key(strings.TrimPrefix(step, "f:")).String())
		}
	}
	return paths
}

func (w Write) awaitGone(ctx context.Context) error {
	return AwaitGone(ctx, w.Client, w.Ref, w.Live.Unstructured().GetUID())
}

// AwaitGone waits until a deleted object is no more. If the context ends first,
// the error says what keeps the object.
func AwaitGone(ctx context.Context, client *kube.Client, ref api.Ref, uid types.UID) error {
	var last *manifest.Object
	err := backoff.Policy{Pause: 10 * time.Millisecond, Factor: 2, Max: 500 * time.Millisecond}.Do(ctx, func(int) (again bool, _ error) {
		live, err := client.Get(ctx, ref)
		if err != nil || live == nil || live.Unstructured().GetUID() != uid {
			return false, err
		}
		last = live
		return true, nil
	})
	if err != nil && ctx.Err() != nil && last != nil {
		return fmt.Errorf("%w: it is still being deleted%s", context.Cause(ctx), deletionBlockers(last))
	}
	return err
}

func deletionBlockers(live *manifest.Object) string {
	text := ""
	if finalizers := live.Unstructured().GetFinalizers(); len(finalizers) > 0 {
		text = "; it waits for the finalizers " + strings.Join(finalizers, ", ") + ", so check that their controller runs"
	}
	if live.GroupKind() == manifest.Namespace {
		for _, condition := range manifest.Maps(live.Content, "status", "conditions") {
			if condition["status"] == "True" {
				text += "; " + manifest.String(condition, "message")
			}
		}
	}
	return text
}

// callsForRecreating reports whether a new object might be accepted where a change was not.
func (w Write) callsForRecreating(err error) bool {
	refused := apierrors.IsInvalid(err) || api.IsDenial(err)
	return api.NamesImmutableField(err) || (refused && w.Object.Annotation(claim.ReplaceAnnotation) == replaceIfRefused)
}

// DryRunAnew asks whether the server would accept the object if none of its name were there.
func (w Write) DryRunAnew(ctx context.Context) error {
	w.Object.Content = w.withoutNulls(ctx)
	return w.dryRunCreate(ctx, w.claimed(w.Ownership.Mine))
}

func (w Write) dryRunCreate(ctx context.Context, body map[string]any) error {
	// Storage comes last, so a name that is taken means that validation and admission agreed.
	if _, err := w.Client.DryRunCreate(ctx, w.Ref, body); api.IsDenial(err) || !apierrors.IsAlreadyExists(err) {
		return err
	}
	return nil
}

// withoutOwnPorts leaves out the node ports that a Service would free by going.
func withoutOwnPorts(body map[string]any, live *manifest.Object) map[string]any {
	body = runtime.DeepCopyJSON(body)
	for _, port := range manifest.Maps(body, "spec", "ports") {
		if number, is := port["nodePort"].(int64); is && slices.Contains(live.NodePorts(), number) {
			delete(port, "nodePort")
		}
	}
	return body
}

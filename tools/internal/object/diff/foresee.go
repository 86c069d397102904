package diff

import (
	"maps"
	"reflect"
	"slices"
	"strings"

	"rules_k8s_stack/tools/internal/object/api"
	"rules_k8s_stack/tools/internal/object/claim"
	"rules_k8s_stack/tools/internal/object/manifest"
)

// Mended returns what applying a manifest again would come to, with no dry run. The live object must have been
// applied from this very manifest. Whoever changes a field takes it from us, so one that is still ours is
// as it was applied, however the server or a webhook has spelt it.
func Mended(declared manifest.Object, live *manifest.Object, scaling Scaling) Outcome {
	declared, _ = KeepIgnored(declared, live, false) // A bad annotation was refused when it was applied.
	content := manifest.With(Essence(declared.Content), "true", "metadata", "labels", claim.ManagedLabel)
	if replicas, isCount := manifest.Field(live.Content, "spec", "replicas").(int64); isCount && scaling.Sets(replicas) {
		content = manifest.With(content, replicas, "spec", "replicas")
	}
	var owners fieldOwners
	for _, entry := range manifest.Maps(live.Content, "metadata", "managedFields") {
		if fields := manifest.Map(entry, "fieldsV1"); entry["manager"] == api.FieldManager && entry["operation"] == "Apply" {
			owners.ours = fields
		} else {
			owners.theirs = append(owners.theirs, fields)
		}
	}
	content["apiVersion"] = live.APIVersion()
	after, _ := owners.mend(content, live.Content).(map[string]any)
	outcome := Outcome{Action: Configured, Before: live, After: &manifest.Object{Content: after}}
	if reflect.DeepEqual(after, live.Content) {
		outcome.Action = Unchanged
	}
	return outcome
}

// fieldOwners contains the FieldsV1 trees at one place in an object. ours is nil if we own nothing there.
type fieldOwners struct {
	ours   map[string]any
	theirs Trees
}

func (o fieldOwners) at(step string) fieldOwners {
	return fieldOwners{manifest.Map(o.ours, step), o.theirs.At(step)}
}

// steps returns those that name the elements of a list. A list that the server replaces whole has none.
func (o fieldOwners) steps() (steps []string) {
	for _, tree := range slices.Concat(o.theirs, Trees{o.ours}) {
		steps = slices.AppendSeq(steps, maps.Keys(tree))
	}
	return slices.DeleteFunc(steps, func(step string) bool { return step == "." })
}

// mend returns a live value with the declared one put back. It changes neither.
func (o fieldOwners) mend(declared, live any) any {
	fields, isMap := declared.(map[string]any)
	elements, isList := declared.([]any)
	switch {
	case declared == nil:
		return live
	case isMap:
		return o.mendMap(fields, live)
	case isList && len(o.steps()) > 0:
		return o.mendList(elements, live)
	case o.ours != nil:
		return live
	case live == nil && (reflect.ValueOf(declared).IsZero() || (isList && len(elements) == 0)) && len(o.theirs) == 0:
		return nil // The server leaves out most empty values.
	case isList:
		return mendWhole(elements, live)
	default:
		return declared
	}
}

func (o fieldOwners) mendMap(declared map[string]any, live any) any {
	found, _ := live.(map[string]any)
	// One leaf stands for a map that the server replaces whole.
	if o.ours != nil && len(o.ours) == 0 && len(o.theirs) == 0 && found != nil && len(found) >= len(declared) {
		return live
	}
	mended := map[string]any{}
	maps.Copy(mended, found)
	for key, value := range declared {
		if value = o.at("f:"+key).mend(value, found[key]); value != nil {
			mended[key] = value
		}
	}
	if len(mended) == 0 {
		return live
	}
	return mended
}

func (o fieldOwners) mendList(declared []any, live any) any {
	found, _ := live.([]any)
	mended, steps := slices.Clone(found), o.steps()
	for _, element := range declared {
		at := -1
		for _, step := range steps {
			if i := slices.IndexFunc(found, func(other any) bool { return means(step, element) && selects(step, other) }); i >= 0 {
				// Two ports may differ only in a protocol that one leaves out; ours is the one that was declared.
				if at < 0 || o.ours[step] != nil {
					at, mended[i] = i, o.at(step).mend(element, found[i])
				}
			}
		}
		if at < 0 && !slices.ContainsFunc(steps, func(step string) bool { return o.ours[step] != nil && means(step, element) }) {
			mended = append(mended, element)
		}
	}
	if len(mended) == 0 {
		return live
	}
	return mended
}

// means is selects for a declared element, which may leave a key to its default.
func means(step string, element any) bool {
	fields, isMap := element.(map[string]any)
	if !isMap || !strings.HasPrefix(step, "k:") {
		return selects(step, element)
	}
	if strings.Contains(step, `"protocol":`) && fields["protocol"] == nil {
		return selects(step, manifest.With(fields, "TCP", "protocol"))
	}
	return declaredAt(map[string]any{"": []any{fields}}, "", step) != nil
}

// mendWhole allows for defaults in the elements of a list that someone else has written.
func mendWhole(declared []any, live any) any {
	found, _ := live.([]any)
	if len(found) != len(declared) {
		return declared
	}
	mended := make([]any, len(found))
	for i := range found {
		mended[i] = fieldOwners{}.mend(declared[i], found[i])
	}
	return mended
}

// Scaling is how far an autoscaler answers for a workload's replicas.
type Scaling int

// The kinds of scaling.
const (
	NotScaled Scaling = iota
	// Scaled is what an HPA does. At zero that is switched off, and only the manifest can start the workload again.
	Scaled
	// ScaledToZero is what KEDA does, or an HPA whose minReplicas is 0.
	ScaledToZero
)

// Sets reports whether a live count is the autoscaler's, and so no drift.
func (s Scaling) Sets(replicas int64) bool { return s == ScaledToZero || (s == Scaled && replicas > 0) }

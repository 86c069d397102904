package load

import (
	"cmp"
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"rules_k8s_stack/tools/internal/applier/state"
	"rules_k8s_stack/tools/internal/applier/store"
	"rules_k8s_stack/tools/internal/object/claim"
	"rules_k8s_stack/tools/internal/object/diff"
	"rules_k8s_stack/tools/internal/object/manifest"
	"rules_k8s_stack/tools/internal/spec/graph"
	"rules_k8s_stack/tools/internal/spec/plan"
	"rules_k8s_stack/tools/internal/spec/secret"
)

// unknownValue stands in previews for a value that is nowhere to be had. It is JSON, which
// the server demands of a registry's credentials.
var unknownValue = base64.StdEncoding.EncodeToString([]byte(`{"k8s-stack":"unknown"}`))

// filling is what a run has found out about one k8s_secret.
type filling struct {
	// Values are read once, since a file may be a pipe.
	secret.Values
	warned, editedByHand bool
}

// fillSecret returns a k8s_secret's object with its values in place of the marker.
func (t *Target) fillSecret(
	ctx context.Context, unit *graph.Node, object manifest.Object, store *store.Store, assumeLive bool,
) (manifest.Object, error) {
	explain := func(err error) error { return unit.Errorf("%w", object.Errorf("%w", err)) }
	f, err := t.fillingOf(ctx, unit)
	if err != nil {
		return object, explain(err)
	}
	var problems []error
	for _, absence := range describeAbsent(f.Absent) {
		if !assumeLive {
			problems = append(problems, explain(errors.New("there is no value for "+absence)))
		} else if !f.warned {
			t.options.Reporter.Warn("%v", explain(errors.New("using the live Secret's value for "+absence)))
		}
	}
	if f.warned = true; len(problems) > 0 {
		return object, errors.Join(problems...)
	}

	// A renamed target finds its generated values by the Secret's name.
	unit.Rendered.Release = plan.SecretRelease + object.Name()
	recorded := generatedFor(unit, store)
	needsLive := len(f.Absent) > 0
	for key := range f.ToGenerate {
		needsLive = needsLive || recorded[key] == ""
	}
	var live manifest.Object
	if needsLive {
		client := t.Client(unit)
		if live.Content, err = look(ctx, client,
			manifest.Lookup{APIVersion: "v1", Kind: "Secret", Namespace: object.Namespace(), Name: object.Name()}); err != nil {
			return object, explain(client.Explain(err))
		}
	}
	data, generated := f.combine(recorded, manifest.StringMap(live.Content, "data"))
	unit.Request.Generated, unit.Rendered.Generated = generated, generated

	filled := secret.WithValues(object, data)
	if f.editedByHand = len(f.Data) == 0 && len(f.Absent) > 0 && wasEdited(filled, live, store.Get(unit.ID)); f.editedByHand {
		// What was applied is not known, only that it differs.
		for key := range f.Absent {
			data[key] = unknownValue
		}
		filled = secret.WithValues(object, data)
	}
	return filled, nil
}

func (t *Target) fillingOf(ctx context.Context, unit *graph.Node) (*filling, error) {
	// Sources come only from the rule, so that no manifest can ask for this machine's files.
	if unit.Rendered.Secret == nil {
		return nil, errors.New("it is a k8s_secret's build output, which has no values; deploy that target or its bundle")
	}
	if t.fillings == nil {
		t.fillings = map[*graph.Node]*filling{}
	}
	if t.fillings[unit] == nil {
		values, err := secret.Read(ctx, *unit.Rendered.Secret, t.Source.Locate)
		if err != nil {
			return nil, err
		}
		t.fillings[unit] = &filling{Values: values}
	}
	return t.fillings[unit], nil
}

// combine returns all values, and the generated ones among them, in base64. A value is
// generated only if neither the record nor a Secret that is taken over has one.
func (f *filling) combine(recorded, live map[string]string) (data, generated map[string]string) {
	generated = map[string]string{}
	for key, length := range f.ToGenerate {
		generated[key] = cmp.Or(recorded[key], live[key], base64.StdEncoding.EncodeToString(secret.Generate(length)))
	}
	data = maps.Clone(generated)
	for key, value := range f.Data {
		data[key] = base64.StdEncoding.EncodeToString(value)
	}
	for key := range f.Absent {
		value, exists := live[key]
		if !exists {
			value = unknownValue
		}
		data[key] = value
	}
	return data, generated
}

// wasEdited reports whether a Secret that has the live values differs from what was
// applied in nothing but its values.
func wasEdited(filled, live manifest.Object, own *state.Record) bool {
	normalized, err := diff.Normalize(filled)
	if own == nil || err != nil || live.Annotation(claim.HashAnnotation) != diff.SecretMark(normalized) {
		return false
	}
	hash := manifest.Hash(normalized.Content)
	return slices.ContainsFunc(own.Objects, func(entry state.Entry) bool {
		return entry.ID == filled.ID() && entry.State != state.Pending && entry.Hash != hash
	})
}

// describeAbsent returns a line for each cause, with the keys that it affects.
func describeAbsent(absent map[string]error) (lines []string) {
	keys := map[string][]string{}
	for _, key := range slices.Sorted(maps.Keys(absent)) {
		cause := absent[key].Error()
		keys[cause] = append(keys[cause], strconv.Quote(key))
	}
	for cause, affected := range keys {
		lines = append(lines, fmt.Sprintf("%s: %s", strings.Join(affected, ", "), cause))
	}
	slices.Sort(lines)
	return lines
}

package load

import (
	"context"
	"encoding/base64"
	"maps"
	"slices"
	"strconv"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"rules_k8s_stack/tools/internal/applier/store"
	"rules_k8s_stack/tools/internal/cluster/kube"
	"rules_k8s_stack/tools/internal/object/api"
	"rules_k8s_stack/tools/internal/object/claim"
	"rules_k8s_stack/tools/internal/object/manifest"
	"rules_k8s_stack/tools/internal/object/redact"
	"rules_k8s_stack/tools/internal/spec/graph"
	"rules_k8s_stack/tools/internal/spec/plan"
)

// learnValues has the scrubber mask what can be found of the values of the graph's
// k8s_secrets. Pods may log those of one that the run doesn't write, too.
func (t *Target) learnValues(ctx context.Context, stores map[*graph.Node]*store.Store) {
	var values []string
	distinct := map[*store.Store]bool{}
	for _, store := range stores {
		distinct[store] = true
	}
	for _, unit := range t.Units() {
		if unit.Rendered.Secret == nil {
			continue
		}
		if f, err := t.fillingOf(ctx, unit); err == nil {
			for _, value := range f.Data {
				values = append(values, base64.StdEncoding.EncodeToString(value))
			}
		}
		for store := range distinct {
			values = slices.AppendSeq(values, maps.Values(generatedFor(unit, store)))
		}
	}
	if len(t.fillings) > 0 {
		t.MaskAlso([]manifest.Object{secretOf(values)})
	}
}

// secretOf returns a nameless Secret that holds some values.
func secretOf(values []string) manifest.Object {
	data := map[string]any{}
	for i, value := range values {
		data[strconv.Itoa(i)] = value
	}
	return manifest.Object{Content: map[string]any{"apiVersion": "v1", "kind": "Secret", "data": data}}
}

// MaskAlso has the scrubber learn the values of the Secrets among live objects.
func (t *Target) MaskAlso(live []manifest.Object) {
	t.masked = append(t.masked, live...)
	t.Secrets = t.scrubber(t.masked...)
}

// MaskError is Secrets.Error for the failure of a request about an object that may not be
// declared. If that is a Secret, it reads the values, which an admission policy may have quoted.
func (t *Target) MaskError(ctx context.Context, client *kube.Client, ref api.Ref, err error) error {
	if ref.Group == "" && ref.Resource.Resource == "secrets" {
		if live, _ := client.Get(ctx, ref); live != nil {
			err = redact.NewScrubber([]manifest.Object{*live}).Error(err)
		}
	}
	return t.Secrets.Error(err)
}

// scrubber knows the Secrets that units declare or look up, what they generate, and those among more.
func (t *Target) scrubber(more ...manifest.Object) redact.Scrubber {
	objects := slices.Clone(more)
	var generated []string
	for _, unit := range t.Units() {
		objects = append(append(objects, unit.Rendered.Objects...), manifest.Found(unit.Request.Answers)...)
		generated = append(generated, unit.Rendered.Sensitive...)
		if unit.Rendered.Secret != nil {
			objects = append(objects, unit.Objects...)
		}
	}
	if t.known != nil {
		return redact.Union(*t.known, redact.NewScrubber(objects, generated...))
	}
	return redact.NewScrubber(objects, generated...)
}

// MaskDeployed has the scrubber learn KnownSecrets, and the values of all deployed Secrets beside the root,
// as far as the user may read them. Pods use those of other targets too, and a failed release's are in no kept manifest.
func (t *Target) MaskDeployed(ctx context.Context) error {
	client := t.Client(t.Root)
	resource, _ := client.Kinds().AnyResource(manifest.Secret)
	secrets, err := client.List(ctx, resource, t.Root.Destination.Namespace, claim.Selector)
	if err != nil && !apierrors.IsForbidden(err) {
		return t.Root.Errorf("reading the Secrets whose values to mask: %w", client.Explain(err))
	}
	known, _, err := t.KnownSecrets(ctx)
	t.known = &known
	t.MaskAlso(secrets)
	return err
}

// KnownSecrets returns Secrets, and for a target that comes from the records the values that those lead to.
// Whole is false if some values are known only to the live Secrets.
func (t *Target) KnownSecrets(ctx context.Context) (_ redact.Scrubber, whole bool, _ error) {
	switch source := t.Source.(type) {
	case Live:
		return redact.Union(t.Secrets, source.secrets()), false, nil
	case Recorded:
		home := Home{Client: t.Client(t.Root), Namespace: t.Root.Destination.Namespace}
		records, err := t.Store(ctx, home.Client, home.Namespace)
		if err != nil {
			return redact.Scrubber{}, false, err
		}
		root := records.Get(t.Root.ID)
		if root == nil {
			return redact.Scrubber{}, false, t.Root.Errorf("it has just been deleted; `list` shows what is deployed")
		}
		applied, err := home.lastApplied(ctx, records, root)
		return redact.Union(t.Secrets, applied.secrets()), false, err
	default:
		return t.Secrets, !slices.ContainsFunc(t.Units(), func(unit *graph.Node) bool { return unit.Rendered.Secret != nil }), nil
	}
}

// secrets has the values that may be in no live Secret: those of the last good manifests, which
// old pods still use after a failed release, and all that were generated in the namespace.
func (l *LastApplied) secrets() redact.Scrubber {
	var objects []manifest.Object
	var generated []string
	for _, id := range slices.Sorted(maps.Keys(l.versions)) {
		if version := l.versions[id]; version != nil {
			objects, generated = append(objects, version.Objects...), append(generated, version.Sensitive...)
		}
	}
	for _, record := range l.records.All() {
		for _, kept := range record.Generated {
			generated = append(generated, hiddenIn(kept)...)
		}
	}
	return redact.NewScrubber(objects, generated...)
}

// hiddenIn returns the values in an entry of Record.Generated. A k8s_secret's is the value, and a chart's is JSON.
func hiddenIn(kept string) []string {
	var draw plan.Draw
	if manifest.DecodeJSON([]byte(kept), &draw) != nil {
		return []string{kept}
	}
	return draw.Sensitive()
}

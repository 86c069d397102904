package load

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"rules_k8s_stack/tools/internal/cluster/pods"
	"rules_k8s_stack/tools/internal/object/manifest"
	"rules_k8s_stack/tools/internal/object/redact"
	"rules_k8s_stack/tools/internal/spec/graph"
	"rules_k8s_stack/tools/internal/spec/plan"
)

// PodScopes returns where to look for the pods of some objects. Those of a cluster-scoped resource are
// looked for in its unit's namespace and in those of the other workloads, since the user may have no rights beyond.
func PodScopes(objects []Deployed) (scopes []pods.Scope) {
	inCluster, seen := map[string]map[manifest.ID]bool{}, map[storeKey]bool{}
	for _, object := range objects {
		server := object.Client.Server
		if inCluster[server] == nil {
			inCluster[server] = map[manifest.ID]bool{}
		}
		inCluster[server][object.ID] = true
		key := storeKey{server, cmp.Or(object.ID.Namespace, object.Unit.Destination.Namespace)}
		if pods.MayHave(object.ID.GroupKind()) && !seen[key] {
			seen[key], scopes = true, append(scopes, pods.Scope{Client: object.Client, Namespace: key.namespace, Objects: inCluster[server]})
		}
	}
	return scopes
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

package load

import (
	"cmp"
	"context"
	"errors"
	"maps"

	"rules_k8s_stack/tools/internal/applier/state"
	"rules_k8s_stack/tools/internal/base/parallel"
	"rules_k8s_stack/tools/internal/cluster/kube"
	"rules_k8s_stack/tools/internal/cluster/ready"
	"rules_k8s_stack/tools/internal/object/claim"
	"rules_k8s_stack/tools/internal/object/diff"
	"rules_k8s_stack/tools/internal/object/hook"
	"rules_k8s_stack/tools/internal/object/manifest"
	"rules_k8s_stack/tools/internal/resolver/validate"
	"rules_k8s_stack/tools/internal/spec/graph"
)

// Desiring holds the options of Desire.
type Desiring struct {
	// Configure gives Secrets their values, and workloads the names and versions of their configuration.
	Configure bool
	// LiveValues takes a value that is not on this machine from the live Secret, with a warning.
	LiveValues bool
	// Skips reports whether the run leaves a selected unit alone, by its record.
	Skips func(*state.Record) bool
	// GenerateNames gives a name to each object that has only a generateName.
	GenerateNames bool
}

// Desire returns the target as a decision takes it.
func (t *Target) Desire(ctx context.Context, options Desiring) (*state.Desired, error) {
	if options.Configure {
		if err := t.configure(ctx, options); err != nil {
			return nil, err
		}
		t.warnOfIdleReadyWhen()
	}
	desired := &state.Desired{
		Graph: t.Graph, Placement: t.Placement, Selected: t.Selected, Overrides: t.options.Overrides,
		Clusters: map[graph.Cluster]*state.Cluster{}, Objects: map[*graph.Node][]*state.Object{},
		Declarers: map[state.ObjectKey][]*graph.Node{}, HelmReleases: map[*graph.Node]*state.HelmRelease{},
	}
	for _, c := range t.charts {
		desired.HelmReleases[c.Node] = c.fromHelm
	}
	switch source := t.Source.(type) {
	case Recorded:
		desired.FromRecords = true
	case *Revision:
		desired.Restore = source.restore()
	}
	if err := t.borrow(ctx, desired); err != nil {
		return nil, err
	}
	for route, client := range t.clients {
		desired.Clusters[route] = &state.Cluster{
			Route: route, Server: client.Server, Name: client.String(), Kinds: client.Kinds(), Flags: client.Flags,
		}
	}
	t.declareAll(desired, options)
	return desired, nil
}

// declareAll fills in Objects and Declarers.
func (t *Target) declareAll(desired *state.Desired, options Desiring) {
	var selected []*state.Object
	for _, unit := range t.Units() {
		cluster, mode := desired.ClusterOf(unit), t.Mode(unit)
		if cluster == nil {
			continue
		}
		for i := range unit.Objects {
			object := t.named(unit, i, options.GenerateNames)
			key := state.ObjectKey{Server: cluster.Server, ID: object.ID()}
			desired.Declarers[key] = append(desired.Declarers[key], unit)
			if mode != graph.Ignore && t.Selects(unit, object) && (mode == graph.Write || !hook.Is(object)) {
				selected = append(selected, &state.Object{Unit: unit, Cluster: cluster, Manifest: object})
			}
		}
	}
	parallel.Each(len(selected), func(i int) { t.complete(selected[i]) })
	for _, o := range selected {
		desired.Objects[o.Unit] = append(desired.Objects[o.Unit], o)
		if event := hook.UnknownEvent(o.Manifest); o.IsHook && event != "" && o.Misspelling == nil {
			t.options.Reporter.Warn("%v", o.Unit.Errorf("%w", o.Manifest.Errorf("it never runs, since its hook annotation has the unknown event %s", event)))
		}
	}
}

// ClientOf returns the connection to a cluster of Desire's.
func (t *Target) ClientOf(cluster *state.Cluster) *kube.Client { return t.clients[cluster.Route] }

// named settles a generateName here, not on the server, so that the name can be
// recorded before the object exists.
func (t *Target) named(unit *graph.Node, index int, generate bool) manifest.Object {
	object := unit.Objects[index]
	if object.Name() != "" || (!hook.Is(object) && !generate) {
		return object
	}
	prefix, suffix := object.ID().Name, manifest.Hash([]any{t.nonce, unit.ID, index})[:5]
	if hook.Is(object) {
		suffix = manifest.Hash([]any{unit.ID, object.Content})[:5]
	}
	object.Content = manifest.With(object.Content, prefix[:min(len(prefix), 58)]+suffix, "metadata", "name")
	return object
}

// Declare returns a manifest as an object of a unit.
func (t *Target) Declare(cluster *state.Cluster, unit *graph.Node, declared manifest.Object) *state.Object {
	o := &state.Object{Unit: unit, Cluster: cluster, Manifest: declared}
	t.complete(o)
	return o
}

// complete works out the rest of an object from its unit, its cluster and its manifest as declared.
func (t *Target) complete(o *state.Object) {
	unit, cluster, declared := o.Unit, o.Cluster, o.Manifest
	normalized, normalizing := diff.Normalize(declared)
	o.ID, o.Manifest, o.Hash = declared.ID(), normalized, manifest.Hash(normalized.Content)
	o.IsHook, o.EditedByHand = hook.Is(declared), t.fillings[unit] != nil && t.fillings[unit].editedByHand
	if o.IsHook && !unit.Declared.SkipValidation && !validate.IsExempt(declared) {
		o.Misspelling = hook.CheckSpelling(declared)
	}
	if o.Mark = o.Hash; o.ID.GroupKind() == manifest.Secret {
		o.Mark = diff.SecretMark(normalized)
	}

	resource, served := cluster.Kinds.Resource(declared.GVK())
	if crd, found := t.Kinds(unit).Definition(declared.GroupKind()); found {
		definition, _ := crd.Definition()
		if hasStatus, defined := definition.Versions[declared.GVK().Version]; defined {
			resource.GroupVersionResource = declared.GVK().GroupVersion().WithResource(definition.Plural)
			resource.Namespaced, resource.HasStatus = definition.Namespaced, hasStatus
		}
	}
	o.Ref, o.Served = resource.At(o.ID), served

	rule, judging := RuleOf(o)
	_, ignoring := claim.IgnoredPaths(normalized)
	switch o.Waits = rule.Waits(); {
	case !o.HasEndpoint() && manifest.IsBuiltin(declared.GroupKind()):
		o.Invalid = o.NotServed()
	case declared.Name() == "":
		o.Invalid = errors.New("it has a generateName, so only `create` can make it; give it a name, or make it a hook")
	default:
		o.Invalid = cmp.Or(normalizing, ignoring, judging)
	}
}

// RuleOf says when an object is ready. It fails only for one that is Invalid.
func RuleOf(o *state.Object) (ready.Rule, error) {
	readyWhen := map[string]string{}
	for _, stack := range o.Unit.Stacks {
		maps.Copy(readyWhen, stack.Declared.ReadyWhen)
	}
	rule, err := ready.NewRule(o.Manifest, readyWhen)
	if o.IsHook {
		rule = rule.ForHook(o.Manifest)
	}
	return rule, err
}

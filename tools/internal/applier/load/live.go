package load

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	"golang.org/x/sync/errgroup"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"rules_k8s_stack/tools/internal/applier/state"
	"rules_k8s_stack/tools/internal/object/claim"
	"rules_k8s_stack/tools/internal/object/diff"
	"rules_k8s_stack/tools/internal/object/hook"
	"rules_k8s_stack/tools/internal/object/manifest"
	"rules_k8s_stack/tools/internal/spec/graph"
	"rules_k8s_stack/tools/internal/spec/plan"
)

// Live is a Source for looking, never for applying: every object that the records list, a failed release's too.
// Each has the last manifest that was kept of it, which may be older than its entry, or else only its name.
type Live struct{ *LastApplied }

// Record returns that of a node.
func (l Live) Record(node *graph.Node) *state.Record { return l.records.Get(node.ID) }

// Records returns all of the namespace's.
func (l Live) Records() state.Records { return l.records.Records() }

// Render implements Source.
func (l Live) Render(ctx context.Context, units []*graph.Node, again bool) error {
	if err := l.LastApplied.Render(ctx, units, again); err != nil {
		return err
	}
	// Units that share an object must agree on it, though their manifests may be of different ages.
	kept := map[manifest.ID]manifest.Object{}
	for _, unit := range units {
		for _, object := range unit.Rendered.Objects {
			kept[object.ID()] = object
		}
	}
	discover := sync.OnceValue(func() error { return l.home.Client.Discover(ctx) })
	for _, unit := range units {
		record := l.Record(unit)
		listed := map[manifest.ID]bool{}
		objects := slices.DeleteFunc(unit.Rendered.Objects, func(object manifest.Object) bool {
			return !hook.Is(object) && !record.Has(object.ID())
		})
		for i, object := range objects {
			if listed[object.ID()] = true; !hook.Is(object) {
				objects[i] = kept[object.ID()]
			}
		}
		for _, entry := range record.Objects {
			if listed[entry.ID] || entry.State == state.Hook {
				continue
			}
			if err := discover(); err != nil {
				return err
			}
			object, isKept := kept[entry.ID]
			if !isKept || hook.Is(object) {
				object = l.nameOnly(entry.ID)
			}
			objects = append(objects, object)
		}
		unit.Rendered.Objects = objects
	}
	return nil
}

func (l Live) nameOnly(id manifest.ID) manifest.Object {
	resource, _ := l.home.Client.Kinds().AnyResource(id.GroupKind())
	metadata := map[string]any{"name": id.Name}
	if id.Namespace != "" {
		metadata["namespace"] = id.Namespace
	}
	apiVersion := id.GroupKind().WithVersion(cmp.Or(resource.Version, "v1")).GroupVersion().String()
	return manifest.Object{Content: map[string]any{"apiVersion": apiVersion, "kind": id.Kind, "metadata": metadata}}
}

// Labelled is a Source for someone who may not read the records: the live objects that bear our label, by the units that claim them.
type Labelled struct {
	// All is set if the id is no unit's, so that the namespace's units stand in for it.
	All bool
	// Unlisted holds the kinds of workloads that the user may not list.
	Unlisted []string

	home    Home
	objects map[string][]manifest.Object
}

// workloadKinds are those without which health cannot be told. Even the role `view` may not list some others.
var workloadKinds = []string{"Deployment.apps", "StatefulSet.apps", "DaemonSet.apps", "Job.batch"}

// Labelled lists each kind that the user may read in the home, once.
func (h Home) Labelled(ctx context.Context, id string) (*Labelled, error) {
	if err := h.Client.Discover(ctx); err != nil {
		return nil, err
	}
	kinds, _ := h.Client.Kinds().NamespacedKinds()
	l := &Labelled{home: h, objects: map[string][]manifest.Object{}}
	var mutex sync.Mutex
	var group errgroup.Group
	for kind, resource := range kinds {
		// Endpoints repeat their Service's labels, and are not ours.
		if kind == manifest.Secret || kind.Kind == "Event" || kind.Kind == "Endpoints" {
			continue
		}
		group.Go(func() error {
			found, err := h.Client.List(ctx, resource, h.Namespace, claim.Selector)
			if err != nil && !apierrors.IsForbidden(err) && !apierrors.IsNotFound(err) {
				return fmt.Errorf("listing %s in namespace %q: %w", resource.GroupResource(), h.Namespace, h.Client.Explain(err))
			}
			mutex.Lock()
			defer mutex.Unlock()
			if apierrors.IsForbidden(err) && slices.Contains(workloadKinds, kind.String()) {
				l.Unlisted = append(l.Unlisted, resource.GroupResource().String())
			}
			for _, object := range found {
				l.add(object)
			}
			return nil
		})
	}
	if err := group.Wait(); err != nil {
		return nil, err
	}
	slices.Sort(l.Unlisted)
	if units := state.MatchIDs(id, slices.Collect(maps.Keys(l.objects))); len(units) == 1 {
		l.objects = map[string][]manifest.Object{units[0]: l.objects[units[0]]}
	} else {
		l.All = true
	}
	return l, nil
}

// IsEmpty reports whether no object was found.
func (l *Labelled) IsEmpty() bool { return len(l.objects) == 0 }

func (l *Labelled) add(live manifest.Object) {
	// An operator may copy its resource's labels and annotations to what it makes.
	if hook.Is(live) || slices.ContainsFunc(manifest.Maps(live.Content, "metadata", "ownerReferences"), func(ref map[string]any) bool {
		return ref["controller"] == true
	}) {
		return
	}
	for _, owner := range claim.Read(live.Annotations()) {
		l.objects[owner.ID] = append(l.objects[owner.ID], manifest.Object{Content: diff.Essence(live.Content)})
	}
}

// Graph implements Source.
func (l *Labelled) Graph(context.Context, Options, graph.Options) (*graph.Graph, error) {
	var nodes []*graph.Node
	add := func(id string, kind plan.Kind, members []*graph.Node) {
		node := &graph.Node{ID: id, Members: members, Declared: plan.Node{Label: id, ID: id, Kind: kind, AsStack: true}}
		node.Destination.Destination = l.home.Destination()
		if _, rest, isLabel := strings.Cut(id, "//"); isLabel {
			node.KnownAs = "//" + rest
		}
		nodes = append(nodes, node)
	}
	for _, id := range slices.Sorted(maps.Keys(l.objects)) {
		add(id, plan.Unit, nil)
	}
	if l.All {
		add("namespace "+l.home.Namespace, plan.Stack, slices.Clone(nodes))
	}
	return graph.Assemble(nodes)
}

// Locate implements Source.
func (l *Labelled) Locate(file plan.File) string { return l.home.Locate(file) }

// Render implements Source.
func (l *Labelled) Render(_ context.Context, units []*graph.Node, _ bool) error {
	for _, unit := range units {
		unit.Rendered = &plan.Rendered{
			Objects: slices.SortedFunc(slices.Values(l.objects[unit.ID]), func(a, b manifest.Object) int { return a.ID().Compare(b.ID()) }),
		}
	}
	return nil
}

// Package load loads what a run acts on: the graph, rendered and placed, the part
// of it that is selected, and the clusters that it goes to.
package load

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"slices"
	"sync"

	"golang.org/x/sync/errgroup"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"rules_k8s_stack/tools/internal/applier/event"
	"rules_k8s_stack/tools/internal/applier/state"
	"rules_k8s_stack/tools/internal/applier/store"
	"rules_k8s_stack/tools/internal/cluster/kube"
	"rules_k8s_stack/tools/internal/object/claim"
	"rules_k8s_stack/tools/internal/object/hook"
	"rules_k8s_stack/tools/internal/object/manifest"
	"rules_k8s_stack/tools/internal/object/redact"
	"rules_k8s_stack/tools/internal/spec/graph"
	"rules_k8s_stack/tools/internal/spec/place"
	"rules_k8s_stack/tools/internal/spec/plan"
)

// Source is where a graph and its renders come from.
type Source interface {
	Graph(ctx context.Context, options Options, building graph.Options) (*graph.Graph, error)
	Locate(plan.File) string
	// Render sets Rendered on units. With again, what the build rendered won't do.
	Render(ctx context.Context, units []*graph.Node, again bool) error
}

// Options are the flags that decide what is loaded.
type Options struct {
	// Overrides.Kubeconfig, if set, has only a Path, on this machine.
	Overrides plan.Overrides
	Access    kube.Access
	Selection graph.Selection
	// Offline leaves kubeconfigs unread and clusters alone.
	Offline bool
	// Deletes is set if the run creates nothing but delete hooks, and NoHooks if not even those.
	Deletes, NoHooks bool
	// Aliases is set if the run may look after those of a personal environment with borrow_from.
	Aliases bool
	// Prefetch starts reading the records while the units are rendered.
	Prefetch bool
	// ReadAhead then goes on to the metadata of the objects that they list. See TakeListings.
	ReadAhead bool
	// FollowRenames looks up the records of targets that `moved_from` has renamed. A run that reads no records needs none.
	FollowRenames bool
	// Jobs bounds the requests in flight to one cluster.
	Jobs     int
	Reporter event.Reporter
}

// Target is a loaded graph.
type Target struct {
	*graph.Graph
	*place.Placement
	graph.Selected
	Source Source
	// Secrets knows the values of the graph's Secrets.
	Secrets redact.Scrubber

	options Options
	clients map[graph.Cluster]*kube.Client
	routes  []*route
	mutex   sync.Mutex
	stores  map[storeKey]func() (*store.Store, error)
	// lastRead maps a storeKey to its latest *store.Store, which ForgetRecords leaves.
	lastRead sync.Map
	// ahead delivers what readAhead has read, and is then closed.
	ahead <-chan map[collection]state.Listing
	// charts holds the selected helm_objects of a connected run, and versions those of their clusters.
	charts   []*chart
	versions map[*kube.Client]string
	// nonce goes into the names that the run generates.
	nonce string
	// fillings holds the values of each k8s_secret.
	fillings map[*graph.Node]*filling
	// masked holds what Secrets has learnt besides the graph's own objects.
	masked []manifest.Object
	// known, if set, is what it has learnt from the records.
	known *redact.Scrubber
}

type storeKey struct{ server, namespace string }

func newTarget(source Source, options Options) *Target {
	return &Target{
		Source: source, options: options, clients: map[graph.Cluster]*kube.Client{}, stores: map[storeKey]func() (*store.Store, error){},
		versions: map[*kube.Client]string{}, nonce: rand.Text(),
	}
}

// Load builds, renders and places a source's graph.
func Load(ctx context.Context, source Source, options Options) (_ *Target, err error) {
	t := newTarget(source, options)
	building := graph.Options{Locate: source.Locate, Overrides: options.Overrides}
	if !options.Offline {
		building.DefaultNamespace = func(cluster graph.Cluster) (string, error) {
			client, err := t.connect(cluster)
			if err != nil {
				return "", err
			}
			return client.Namespace, nil
		}
	}
	if t.Graph, err = source.Graph(ctx, options, building); err != nil {
		return nil, err
	}
	if t.Selected, err = options.Selection.Select(t.Graph); err != nil {
		return nil, err
	}
	if err := t.checkAccess(); err != nil {
		return nil, err
	}

	for _, unit := range t.Units() {
		unit.Request.Strict = t.Mode(unit) != graph.Ignore
	}

	// Rendering is this machine's work and discovery the server's, so they overlap.
	var discovery errgroup.Group
	if err := t.startDiscovery(ctx, &discovery); err != nil {
		return nil, err
	}
	if !options.Offline {
		if err := t.nameClusters(ctx); err != nil {
			return nil, cmp.Or(discovery.Wait(), err)
		}
	}
	if options.Prefetch && !options.Offline && t.Mode(t.Root) == graph.Write {
		// Whoever needs them gets the same answer, or error.
		client := t.Client(t.Root)
		go func() { _, _ = t.Store(ctx, client, t.Root.Destination.Namespace) }()
	}
	if options.ReadAhead && !options.Offline {
		t.readAhead(ctx, discovery.Wait)
	}
	if err := source.Render(ctx, t.Units(), options.Overrides.AffectRendering()); err != nil {
		return nil, err
	}
	if err := discovery.Wait(); err != nil {
		return nil, err
	}
	if err := t.followRenames(ctx); err != nil {
		return nil, err
	}
	if !options.Offline {
		if err := t.renderCharts(ctx); err != nil {
			return nil, err
		}
	}
	if err := t.place(); err != nil {
		return nil, err
	}
	t.warn()
	t.addAliases()
	if recorded, is := source.(Recorded); is && recorded.ForObjects {
		return t, nil
	}
	return t, t.Check(t.Graph)
}

func (t *Target) createsObjectsOf(unit *graph.Node) bool {
	runsAtDelete := func(object manifest.Object) bool {
		return !t.options.NoHooks && (hook.RunsAt(object, hook.Pre(hook.Delete)) || hook.RunsAt(object, hook.Post(hook.Delete)))
	}
	return t.Mode(unit) == graph.Write && (!t.options.Deletes || slices.ContainsFunc(unit.Rendered.Objects, runsAtDelete))
}

func (t *Target) place() (err error) {
	var problems []error
	for _, unit := range t.Units() {
		if reason := unit.Rendered.Incomplete; reason != "" && t.Mode(unit) != graph.Ignore {
			problems = append(problems, unit.Errorf("%s", reason))
		}
	}
	if len(problems) > 0 {
		return errors.Join(problems...)
	}
	if err := graph.Refusals(slices.DeleteFunc(t.Units(), func(unit *graph.Node) bool { return !t.createsObjectsOf(unit) })); err != nil {
		return err
	}
	t.dropReserved()
	t.Secrets = t.scrubber()
	t.Placement, err = place.Objects(t.Graph, func(cluster graph.Cluster, kind schema.GroupKind) (namespaced, known bool) {
		if client := t.clients[cluster]; client != nil {
			resource, served := client.Kinds().AnyResource(kind)
			return resource.Namespaced, served
		}
		return false, false
	})
	return err
}

// dropReserved leaves out the applier's own Secrets and Leases, which a dump of a namespace has.
func (t *Target) dropReserved() {
	reserved := func(object manifest.Object) bool { return claim.Reserved(object.ID()) }
	for _, unit := range t.Units() {
		first := slices.IndexFunc(unit.Rendered.Objects, reserved)
		if first < 0 {
			continue
		}
		t.options.Reporter.Warn("%s: %s is skipped, like any Secret or Lease in which the applier keeps its own state; "+
			"remove it from the manifests",
			unit.Name(), unit.Rendered.Objects[first].ID())
		rendered := *unit.Rendered // Other nodes may share it.
		rendered.Objects = slices.DeleteFunc(slices.Clone(rendered.Objects), reserved)
		unit.Rendered = &rendered
	}
}

// Client returns a node's cluster. It may be nil for a node that is not selected.
func (t *Target) Client(node *graph.Node) *kube.Client { return t.clients[node.Cluster()] }

// Writes reports whether an object of a unit is selected, and is not just checked for readiness.
func (t *Target) Writes(unit *graph.Node, object manifest.Object) bool {
	return t.Mode(unit) == graph.Write && t.Selects(unit, object)
}

// IsRecorded reports whether the target is known only from the cluster's records.
func (t *Target) IsRecorded() bool {
	_, is := t.Source.(Recorded)
	return is
}

// Store returns a namespace's records, which are read once.
func (t *Target) Store(ctx context.Context, client *kube.Client, namespace string) (*store.Store, error) {
	key := storeKey{client.Server, namespace}
	t.mutex.Lock()
	if t.stores[key] == nil {
		t.stores[key] = sync.OnceValues(func() (*store.Store, error) { return t.openStore(ctx, client, namespace) })
	}
	open := t.stores[key]
	t.mutex.Unlock()
	return open()
}

// ForgetRecords makes Store read the records again.
func (t *Target) ForgetRecords() {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	clear(t.stores)
}

// Refresh catches up with what this run or another has done to the cluster meanwhile.
func (t *Target) Refresh(ctx context.Context) error {
	var discovery errgroup.Group
	if err := t.startDiscovery(ctx, &discovery); err != nil {
		return err
	}
	if err := cmp.Or(discovery.Wait(), t.followRenames(ctx)); err != nil || len(t.charts) == 0 {
		return err
	}
	// If another run was the first, the values that it generated are the ones to keep.
	if err := t.renderCharts(ctx); err != nil {
		return err
	}
	return t.place()
}

// Objects returns the selected objects in apply order.
func (t *Target) Objects() []manifest.Object { return t.InOrder(t.Graph, t.Writes) }

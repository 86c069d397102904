package load

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"rules_k8s_stack/tools/internal/applier/state"
	"rules_k8s_stack/tools/internal/applier/store"
	"rules_k8s_stack/tools/internal/cluster/kube"
	"rules_k8s_stack/tools/internal/spec/graph"
)

// route is one way to a cluster, with the nodes that take it.
type route struct {
	client *kube.Client
	// alias is the cluster's name where its URL won't do.
	alias    string
	nodes    []*graph.Node
	selected bool
}

func aliasOf(client *kube.Client, cluster graph.Cluster) string {
	parts := []string{client.Context, cluster.Cluster, cluster.User, cluster.Kubeconfig.Short}
	return client.URL + "#" + strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), ",")
}

// findRoutes returns the root's first. It includes those of unselected nodes, as far as
// the kubeconfig has them, so that a cluster's name doesn't depend on the selection.
func (t *Target) findRoutes() (routes []*route) {
	byCluster := map[graph.Cluster]*route{}
	for _, node := range slices.Concat([]*graph.Node{t.Root}, t.Nodes) {
		cluster := node.Cluster()
		if byCluster[cluster] == nil {
			byCluster[cluster] = &route{client: t.clients[cluster]}
			found := byCluster[cluster]
			if found.client == nil {
				found.client, _ = t.dial(cluster) // Had it been needed, it would have failed before.
			}
			if found.client != nil {
				found.alias, routes = aliasOf(found.client, cluster), append(routes, found)
			}
		}
		taken := byCluster[cluster]
		taken.nodes, taken.selected = append(taken.nodes, node), taken.selected || node == t.Root || t.Mode(node) != graph.Ignore
	}
	return routes
}

// nameClusters gives clusters that share a URL different names. The root's keeps the URL.
func (t *Target) nameClusters(ctx context.Context) error {
	t.routes = t.findRoutes()
	var distinct []*route
	leader := map[*route]*route{}
	for _, next := range t.routes {
		for _, known := range distinct {
			same, err := next.client.SameCluster(ctx, known.client, namespacesOf(next, known))
			if err != nil && next.selected && known.selected {
				return next.nodes[0].Errorf("checking whether %s and %s are the same cluster: %w", next.client, known.client, err)
			}
			if same {
				leader[next] = known
				break
			}
		}
		if leader[next] == nil {
			leader[next], distinct = next, append(distinct, next)
		}
	}
	taken := map[string]bool{}
	for _, one := range distinct[1:] {
		if slices.ContainsFunc(distinct, func(other *route) bool { return other != one && other.client.URL == one.client.URL }) {
			for taken[one.alias] { // Two kubeconfigs may use the same names.
				one.alias += "+"
			}
			one.client.Server, taken[one.alias] = one.alias, true
		}
	}
	for _, one := range t.routes {
		if leader[one] != one {
			one.client.Server = leader[one].client.Server
		}
	}
	return nil
}

func namespacesOf(routes ...*route) (namespaces []string) {
	for _, one := range routes {
		for _, node := range one.nodes {
			if name := node.Destination.Namespace; name != "" && !slices.Contains(namespaces, name) {
				namespaces = append(namespaces, name)
			}
		}
	}
	return namespaces
}

// serverOf returns this run's name for the cluster that a record in home refers to. The
// run that wrote the record may have known more clusters behind that URL, or fewer.
func (t *Target) serverOf(home *kube.Client, ref state.Ref) string {
	url := kube.URLOf(ref.Server)
	unnamed := ref.Server == url || ref.Server == url+"#"
	for _, one := range t.routes {
		declared := func(node *graph.Node) bool { return node.ID == ref.ID && node.Destination.Namespace == ref.Namespace }
		if one.client.URL == url && one.client.Server != home.Server &&
			(one.alias == ref.Server || (unnamed && slices.ContainsFunc(one.nodes, declared))) {
			return one.client.Server
		}
	}
	if ref.Server == home.Server {
		return url + "#" // It names a server, so it means another cluster than its own.
	}
	return ref.Server
}

// openStore reads a namespace's records, with other clusters named as in this run.
func (t *Target) openStore(ctx context.Context, client *kube.Client, namespace string) (records *store.Store, err error) {
	key := storeKey{client.Server, namespace}
	last, _ := t.lastRead.Load(key)
	if earlier, _ := last.(*store.Store); earlier != nil && earlier.Client == client {
		records, err = earlier.Reopen(ctx)
	} else {
		records, err = store.OpenRenaming(ctx, client, namespace, func(ref state.Ref) string { return t.serverOf(client, ref) })
	}
	t.lastRead.Store(key, records)
	return records, err
}

func (t *Target) connect(cluster graph.Cluster) (*kube.Client, error) {
	if client := t.clients[cluster]; client != nil {
		return client, nil
	}
	client, err := t.dial(cluster)
	if err == nil {
		t.clients[cluster] = client
	}
	return client, err
}

func (t *Target) dial(cluster graph.Cluster) (*kube.Client, error) {
	kubeconfig := cluster.Kubeconfig.Path
	if cluster.Kubeconfig.Short != "" {
		kubeconfig = t.Source.Locate(cluster.Kubeconfig)
	}
	return kube.Connect(kube.Config{
		Kubeconfig: kubeconfig, Context: cluster.Context, Cluster: cluster.Cluster, User: cluster.User,
		Access: t.options.Access, Jobs: t.options.Jobs,
		Warn: func(text string) { t.options.Reporter.Warn("the server says: %s", t.Secrets.Text(text)) },
	})
}

// startDiscovery leaves alone a cluster that only unselected nodes go to.
func (t *Target) startDiscovery(ctx context.Context, group *errgroup.Group) error {
	started := map[*kube.Client]bool{}
	for _, node := range t.Nodes {
		if t.options.Offline || (t.Mode(node) == graph.Ignore && node != t.Root) {
			continue
		}
		client, err := t.connect(node.Cluster())
		if err != nil {
			return node.Errorf("%w", err)
		}
		if !started[client] {
			started[client] = true
			group.Go(func() error {
				if err := client.Discover(ctx); err != nil {
					return node.Errorf("%w", err)
				}
				return nil
			})
		}
	}
	return nil
}

// checkAccess refuses kubectl's connection flags where they could send objects to
// the wrong server, or credentials to more than one.
func (t *Target) checkAccess() error {
	access := t.options.Access
	if access.Server == "" && access.Token == "" {
		return nil
	}
	var first *graph.Node
	for _, node := range t.Nodes {
		switch {
		case t.Mode(node) == graph.Ignore:
		case access.Server != "" && node.Environment != nil && node.Environment.Protected:
			return fmt.Errorf("the environment %s is protected, so --server cannot override it; change the k8s_environment instead",
				node.Environment.Label)
		case first == nil:
			first = node
		case node.Cluster() != first.Cluster():
			return errors.New("--server and --token are for one cluster, but " + first.Name() + " and " + node.Name() +
				" name different ones; put them in the kubeconfig, or choose one with --only")
		}
	}
	return nil
}

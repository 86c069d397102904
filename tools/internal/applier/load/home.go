package load

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"rules_k8s_stack/tools/internal/applier/state"
	"rules_k8s_stack/tools/internal/applier/store"
	"rules_k8s_stack/tools/internal/cluster/kube"
	"rules_k8s_stack/tools/internal/spec/graph"
	"rules_k8s_stack/tools/internal/spec/plan"
)

// Home is a namespace of a cluster.
type Home struct {
	Client    *kube.Client
	Namespace string
	// ID is that of the Bazel target or bundle that goes here, if there is one.
	ID string

	root *graph.Node
	// others are the nodes of that target, which know the way to its other clusters.
	others []*graph.Node
	target *Target
	stamps map[string]string
}

// Home returns where to look for records. It renders nothing.
func (r Recorded) Home(ctx context.Context, options Options) (Home, error) {
	home := Home{root: &graph.Node{}, target: newTarget(r, options)}
	home.root.Destination.Destination = options.Overrides.Destination
	if r.Beside != nil {
		g, err := r.Beside.Graph(ctx, options, graph.Options{Locate: r.Locate, Overrides: options.Overrides})
		if err != nil {
			return Home{}, err
		}
		home.root, home.others, home.ID, home.stamps = g.Root, g.Nodes, g.Root.ID, g.Stamps
	}
	client, err := home.target.connect(home.root.Cluster())
	if err != nil {
		return Home{}, err
	}
	home.Client, home.Namespace = client, cmp.Or(home.root.Destination.Namespace, client.Namespace)
	return home, nil
}

// Destination returns the settings that lead to the home.
func (h Home) Destination() plan.Destination {
	destination := h.root.Destination.Destination
	destination.Namespace = h.Namespace
	return destination
}

// RefuseIfBorrowed returns an error if the home is not that of the target's personal environment.
func (h Home) RefuseIfBorrowed() error { return h.root.RefuseIfBorrowed() }

// EnvironmentID returns the id of the target's environment, or "".
func (h Home) EnvironmentID() string { return h.root.EnvironmentID() }

// Personal returns the namespace of the target's personal environment, whatever the target is fixed to, or else the home's.
func (h Home) Personal() (store.PersonalNamespace, error) {
	if !h.root.IsPersonal() {
		return store.PersonalNamespace{Client: h.Client, Name: h.Namespace, Owner: store.Login()}, nil
	}
	own, err := graph.ResolveDestination(graph.DestinationInputs{
		Environment: h.root.Environment, Overrides: h.target.options.Overrides, Stamps: h.stamps,
	})
	return store.PersonalNamespace{Client: h.Client, Name: own.Namespace, Owner: store.OwnerOf(own)}, err
}

// Others returns the further namespaces in which the target keeps records.
func (h Home) Others() (others []Home, err error) {
	selected, err := graph.Selection{}.Select(&graph.Graph{Root: h.root, Nodes: h.others})
	if err != nil {
		return nil, err
	}
	seen := map[storeKey]bool{{h.Client.Server, h.Namespace}: true}
	for _, node := range h.others {
		if selected.Mode(node) != graph.Write {
			continue
		}
		other := h
		if other.Client, err = h.target.connect(node.Cluster()); err != nil {
			return nil, node.Errorf("%w", err)
		}
		other.root, other.Namespace = node, cmp.Or(node.Destination.Namespace, other.Client.Namespace)
		if key := (storeKey{other.Client.Server, other.Namespace}); !seen[key] {
			seen[key], others = true, append(others, other)
		}
	}
	return others, nil
}

// Locate finds a kubeconfig that Destination names.
func (h Home) Locate(file plan.File) string { return h.target.Source.Locate(file) }

// Record reads the home's records, and returns one that must be there. The home's own target may have yet to rename it.
func (h Home) Record(ctx context.Context, id string) (*store.Store, *state.Record, error) {
	store, err := store.Open(ctx, h.Client, h.Namespace)
	if err == nil {
		err = store.Check(id)
	}
	if err != nil {
		return nil, nil, err
	}
	var former []string
	if id == h.ID {
		former = h.root.FormerIDs()
	}
	record, err := store.Records().Named(id, former)
	if renamed, is := errors.AsType[*state.RenamedError](err); is {
		return nil, nil, fmt.Errorf("in namespace %q, %w, so nothing was done; run that target, or pass --id %s",
			h.Namespace, err, renamed.To)
	}
	if record == nil {
		record, err = h.shortened(store.Records(), id)
	}
	return store, record, err
}

// Visit returns another home that a record names; an empty server is this cluster. A
// record may suggest a context, but only the user's own kubeconfigs say what that is.
func (h Home) Visit(server, context, namespace string) (Home, error) {
	if h.Namespace = namespace; server == "" {
		return h, nil
	}
	suggested := &graph.Node{}
	suggested.Destination.Destination = plan.Destination{Kubeconfig: h.root.Destination.Kubeconfig, Context: context}
	// Several clusters may be behind the URL, so the closest match counts.
	for _, matches := range []func(*kube.Client, *graph.Node) bool{
		func(client *kube.Client, node *graph.Node) bool { return aliasOf(client, node.Cluster()) == server },
		func(client *kube.Client, _ *graph.Node) bool { return client.Context == context },
		func(client *kube.Client, _ *graph.Node) bool { return client.URL == server },
	} {
		for _, node := range slices.Concat(h.others, []*graph.Node{suggested}) {
			if client, err := h.target.dial(node.Cluster()); err == nil && client.URL == kube.URLOf(server) && matches(client, node) {
				client.Server, h.Client, h.root = server, client, node
				return h, nil
			}
		}
	}
	return Home{}, fmt.Errorf("a part of it is in the cluster at %s; add a context named %q that leads there to the kubeconfig",
		server, context)
}

const maxNearIDs = 8

// shortened returns the one record for which a typed id is short.
func (h Home) shortened(records state.Records, typed string) (*state.Record, error) {
	// The targets that were run come first, since a list of near ids may be cut.
	var run, rest []string
	for _, record := range records.All {
		if record.Indirect {
			rest = append(rest, record.CurrentID())
		} else {
			run = append(run, record.CurrentID())
		}
	}
	ids := slices.Concat(run, rest)
	matches := state.MatchIDs(typed, ids)
	switch {
	case typed == h.ID: // A target's own id is not typed, and means no other.
	case len(matches) > 1:
		return nil, fmt.Errorf("in namespace %q, --id %s could mean %s; give one of them in full",
			h.Namespace, typed, strings.Join(matches, " or "))
	case len(matches) == 1 && records.Damage != nil:
		return nil, fmt.Errorf("--id %s could mean %s or a record that is damaged; give the id in full", typed, matches[0])
	case len(matches) == 1:
		if reporter := h.target.options.Reporter; reporter != nil {
			reporter.Note("--id %s is %s", typed, matches[0])
		}
		return records.Bearer(matches[0]), nil
	}
	hint := ""
	if near := state.NearIDs(typed, ids); len(near) > 0 && typed != h.ID {
		hint = " (did you mean " + strings.Join(near[:min(len(near), maxNearIDs)], " or ") + "?)"
	}
	return nil, fmt.Errorf("namespace %q of %s has no record of %q%s; `list` shows those it has", h.Namespace, h.Client, typed, hint)
}

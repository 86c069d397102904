package load

import (
	"context"
	"strings"

	"rules_k8s_stack/tools/internal/cluster/kube"
	"rules_k8s_stack/tools/internal/object/api"
	"rules_k8s_stack/tools/internal/spec/graph"
	"rules_k8s_stack/tools/internal/spec/plan"
)

// CheckIdentity refuses a cluster other than the one that an environment names.
func (t *Target) CheckIdentity(ctx context.Context) error {
	type pair struct {
		client      *kube.Client
		environment *plan.Environment
	}
	checked := map[pair]bool{}
	for _, node := range t.Nodes {
		client := t.Client(node)
		if t.Mode(node) == graph.Ignore || node.Environment == nil || node.Environment.ClusterIdentity == "" || node.InOtherCluster ||
			checked[pair{client, node.Environment}] {
			continue
		}
		checked[pair{client, node.Environment}] = true
		if err := checkIdentity(ctx, client, node); err != nil {
			return err
		}
	}
	return nil
}

// CheckIdentity is that of Target, for a home.
func (h Home) CheckIdentity(ctx context.Context) error {
	if h.root.Environment == nil || h.root.Environment.ClusterIdentity == "" {
		return nil
	}
	return checkIdentity(ctx, h.Client, h.root)
}

func checkIdentity(ctx context.Context, client *kube.Client, node *graph.Node) error {
	wanted, found := strings.TrimSuffix(node.Environment.ClusterIdentity, "/"), client.URL
	if !strings.Contains(wanted, "://") {
		system, err := client.Metadata(ctx, api.Ref{Resource: api.Namespaces, Name: "kube-system"})
		if err != nil {
			return node.Errorf("checking the cluster's identity: %w; "+
				"without permission to get the namespace kube-system, set `cluster_identity` to the server's URL",
				client.Explain(err))
		}
		if found = "unknown"; system != nil {
			found = string(system.UID)
		}
	}
	if found != wanted {
		return node.Errorf("%s is not the cluster of %s: its identity is %s, and `cluster_identity` is %s; "+
			"check where the context points",
			client, node.Environment.Label, found, wanted)
	}
	return nil
}

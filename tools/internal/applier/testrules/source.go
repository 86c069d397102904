package testrules

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"rules_k8s_stack/tools/internal/applier/load"
	"rules_k8s_stack/tools/internal/spec/graph"
	"rules_k8s_stack/tools/internal/spec/plan"
)

// source is the test's stack, redirected to the fixture's cluster and namespace.
type source struct {
	*load.Built
	test    *plan.Fixture
	cluster *cluster
}

// Graph implements load.Source.
func (s source) Graph(_ context.Context, _ load.Options, building graph.Options) (*graph.Graph, error) {
	p := s.test.Plan
	if s.test.Environment != "" {
		p.FlagEnvironment, p.Nodes = s.test.Environment, slices.Clone(p.Nodes)
		for i := range p.Nodes {
			p.Nodes[i].Environment = ""
		}
	}
	r := &redirect{cluster: s.cluster, own: ownLabels(&p)}
	building.Redirect = r
	g, err := graph.Build(&p, building)
	if r.protected != "" && !s.cluster.isPrivate() {
		return nil, fmt.Errorf("%s: the environment %s is protected, so a test may deploy it only to devcluster; "+
			"give the test another `environment`", s.test.Label, r.protected)
	}
	return g, err
}

// ownLabels returns what the root consists of, as graph.Own does for a graph.
func ownLabels(p *plan.Plan) map[string]bool {
	parts := map[string][]string{}
	for _, node := range p.Nodes {
		if parts[node.Label] = node.Members; len(node.Members) == 0 {
			parts[node.Label] = node.Deps
		}
	}
	return graph.Reach(func(label string) []string { return parts[label] }, p.Root)
}

// redirect implements graph.Redirect. A fixture is a personal environment on one
// cluster, and so follows the rules by which those stay out of each other's way.
type redirect struct {
	cluster *cluster
	own     map[string]bool
	// protected is the label of a protected environment that was met.
	protected string
}

func (r *redirect) Fixed(node plan.Node) (fixed plan.Destination) {
	if !r.own[node.Label] {
		fixed.Namespace = node.Pins.Namespace
	}
	if !r.cluster.isPrivate() {
		fixed.ImageChroot = node.Pins.ImageChroot
	}
	return fixed
}

func (r *redirect) Environment(declared *plan.Environment) *plan.Environment {
	e := *cmp.Or(declared, &plan.Environment{})
	if e.Protected {
		r.protected = e.Label
	}
	e.Destination = plan.Destination{Namespace: r.cluster.namespace, ImageChroot: e.ImageChroot}
	e.Personal, e.TTL, e.Protected, e.ClusterIdentity = true, ttl, false, ""
	if r.cluster.isPrivate() {
		e.External, e.BorrowFrom = nil, nil // Nobody else deploys here.
	}
	return &e
}

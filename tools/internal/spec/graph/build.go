package graph

import (
	"cmp"
	"fmt"
	"slices"

	"rules_k8s_stack/tools/internal/spec/plan"
)

// Options are what a plan leaves open.
type Options struct {
	Locate    plan.Locator
	Overrides plan.Overrides
	// DefaultNamespace returns the namespace of a kubeconfig's context. It is nil
	// where no cluster is involved; namespaces that nobody set then stay empty.
	DefaultNamespace func(Cluster) (string, error)
	// Redirect is nil unless the plan is a test's fixture.
	Redirect Redirect
}

type instanceKey struct {
	label string
	scope plan.Scope
}

type variantKey struct{ label, variant string }

func childOf(parent plan.Node, label string) variantKey {
	return variantKey{label, cmp.Or(parent.Variants[label], parent.Variant)}
}

type nodeKey struct {
	label, environment     string
	cluster                Cluster
	namespace, imageChroot string
}

type builder struct {
	Options
	graph        Graph
	declared     map[variantKey]plan.Node
	instances    map[instanceKey]plan.Instance
	environments map[string]*plan.Environment
	nodes        map[nodeKey]*Node
}

// Build resolves every target of a plan to its destination.
func Build(p *plan.Plan, options Options) (*Graph, error) {
	b := builder{
		Options:      options,
		declared:     map[variantKey]plan.Node{},
		instances:    map[instanceKey]plan.Instance{},
		environments: map[string]*plan.Environment{},
		nodes:        map[nodeKey]*Node{},
	}
	top := variantKey{label: p.Root}
	for _, node := range p.Nodes {
		if b.declared[variantKey{node.Label, node.Variant}] = node; node.Label == p.Root {
			top.variant = node.Variant
		}
	}
	if err := b.readInstances(p.Instances); err != nil {
		return nil, err
	}
	root, err := b.visit(top, inherited{environment: p.FlagEnvironment})
	if err != nil {
		return nil, err
	}
	b.graph.Root = root
	if root.Request.Sole = root.IsUnit(); len(root.Members) == 1 {
		root.Members[0].Request.Sole = true
	}
	if err := b.graph.checkIDs(); err != nil {
		return nil, err
	}
	b.graph.linkStacks()
	if err := b.graph.buildStages(); err != nil {
		return nil, err
	}
	return &b.graph, nil
}

func (b *builder) readInstances(instances []plan.Instance) (err error) {
	var stamps []string
	for _, instance := range instances {
		b.instances[instanceKey{instance.Label, instance.Scope}] = instance
		for _, file := range instance.Stamps {
			stamps = append(stamps, b.Locate(file))
		}
		if label := instance.Scope.Environment; instance.Environment != nil && b.environments[label] == nil {
			if b.environments[label], err = plan.Read[plan.Environment](b.Locate(*instance.Environment)); err != nil {
				return err
			}
		}
	}
	slices.Sort(stamps)
	b.graph.Stamps, err = plan.ReadStamps(slices.Compact(stamps))
	return err
}

func (b *builder) visit(target variantKey, above inherited) (*Node, error) {
	declared, found := b.declared[target]
	if !found {
		return nil, fmt.Errorf("the plan refers to %s but doesn't contain it", target.label)
	}
	node := &Node{Declared: declared}
	here := b.enter(node, above)
	if err := b.resolve(node, b.borrowHome(node, here)); err != nil {
		return nil, node.Errorf("%w", err)
	}
	key := nodeKey{target.label, here.environment, node.Cluster(), node.Destination.Namespace, node.Destination.ImageChroot}
	if known := b.nodes[key]; known != nil {
		return known, nil
	}
	b.nodes[key] = node

	var err error
	// Sorted, so that the order of `deps` means nothing.
	if node.Deps, err = b.visitAll(declared, slices.Sorted(slices.Values(declared.Deps)), here); err != nil {
		return nil, err
	}
	if node.Members, err = b.visitAll(declared, declared.Members, here); err != nil {
		return nil, err
	}
	if node.followsChildren() {
		if err := b.settleHome(node); err != nil {
			return nil, node.Errorf("%w", err)
		}
	}
	b.graph.Nodes = append(b.graph.Nodes, node)
	return node, nil
}

func (b *builder) visitAll(parent plan.Node, labels []string, above inherited) ([]*Node, error) {
	nodes := make([]*Node, len(labels))
	for i, label := range labels {
		var err error
		if nodes[i], err = b.visit(childOf(parent, label), above); err != nil {
			return nil, err
		}
	}
	return nodes, nil
}

func (g *Graph) checkIDs() error {
	type home struct {
		id, namespace string
		cluster       Cluster
	}
	seen := map[home]*Node{}
	for _, node := range g.Nodes {
		key := home{node.ID, node.Destination.Namespace, node.Cluster()}
		if other := seen[key]; other != nil && other.Declared.Label != node.Declared.Label {
			return node.Errorf("its id %q is also that of %s; give one of them another `id`", node.ID, other.Name())
		}
		seen[key] = node
	}
	return g.checkFormer()
}

func (g *Graph) linkStacks() {
	for _, stack := range g.Nodes {
		if !stack.IsStack() {
			continue
		}
		belowNonStacks := func(n *Node) []*Node {
			return slices.DeleteFunc(n.Children(), (*Node).IsStack)
		}
		for node := range Reach(belowNonStacks, belowNonStacks(stack)...) {
			node.Stacks = append(node.Stacks, stack)
		}
	}
}

// Assemble returns the graph of nodes whose destinations and objects were settled by
// an earlier run. Children come before their groups, and the root last.
func Assemble(nodes []*Node) (*Graph, error) {
	g := &Graph{Root: nodes[len(nodes)-1], Nodes: nodes, Placed: true}
	g.linkStacks()
	return g, g.buildStages()
}

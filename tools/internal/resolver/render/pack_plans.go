package render

import (
	"cmp"
	"fmt"
	"io"
	"slices"

	"rules_k8s_stack/tools/internal/spec/bundle"
	"rules_k8s_stack/tools/internal/spec/graph"
	"rules_k8s_stack/tools/internal/spec/plan"
)

func (p *packer) addPlan(built plan.BundlePlan) error {
	content, err := plan.Read[plan.Plan](p.locate(built.Plan))
	if err != nil {
		return err
	}
	for i := range content.Nodes {
		if node := &content.Nodes[i]; node.Label == content.Root {
			node.Environment = cmp.Or(built.Environment, node.Environment)
		}
	}
	// What would fail the build of a target in this environment fails that of the bundle.
	if _, err := Link(io.Discard, content, p.locate); err != nil {
		return err
	}
	environment := bundle.Environment{
		Label: content.RootEnvironment(),
		Plan:  bundle.OwnFile(fmt.Sprintf("plans/%d.json", len(p.index.Environments))),
	}
	if environment.Kubeconfig, err = p.dropKubeconfig(content); err != nil {
		return err
	}
	for i := range content.Nodes {
		if err := p.addRecipe(&content.Nodes[i]); err != nil {
			return err
		}
	}
	if err := p.noteRepositories(content); err != nil {
		return err
	}
	p.notePaths(environment.Plan, content)
	p.index.Target, p.index.Environments = content.Root, append(p.index.Environments, environment)
	return p.addJSON(environment.Plan, content)
}

func (p *packer) addRecipe(node *plan.Node) error {
	if node.Recipe == nil {
		return nil
	}
	recipe, err := plan.Read[plan.Recipe](p.locate(*node.Recipe))
	if err != nil {
		return err
	}
	// The volatile status file differs with every build. Without its keys, a render takes the plan's stamps.
	if recipe.Compat != nil && recipe.Compat.Volatile != nil {
		p.contents[p.index.PathOf(*recipe.Compat.Volatile)], node.Compat.RenderAgain = bundle.Bytes(nil), false
	}
	return p.noteImages(recipe)
}

// dropKubeconfig takes a kubeconfig that is a Bazel file out of a plan, and returns its name.
func (p *packer) dropKubeconfig(content *plan.Plan) (string, error) {
	var dropped string
	drop := func(destination *plan.Destination) bool {
		isFile := destination.Kubeconfig != nil && destination.Kubeconfig.Short != ""
		if isFile {
			dropped, destination.Kubeconfig = destination.Kubeconfig.Name(), nil
		}
		return isFile
	}
	g, graphErr := graph.Build(content, graph.Options{Locate: p.locate})
	for i := range content.Nodes {
		drop(&content.Nodes[i].Pins)
	}
	seen := map[plan.File]bool{}
	for _, instance := range content.Instances {
		if instance.Environment == nil || seen[*instance.Environment] {
			continue
		}
		seen[*instance.Environment] = true
		environment, err := plan.Read[plan.Environment](p.locate(*instance.Environment))
		if err == nil && drop(&environment.Destination) {
			err = p.addJSON(*instance.Environment, environment)
		}
		if err != nil {
			return "", err
		}
	}
	if dropped == "" {
		return "", nil
	}
	if graphErr != nil {
		return "", graphErr
	}
	return onlyKubeconfig(g)
}

// onlyKubeconfig refuses a graph in which the one --kubeconfig of a run would make two clusters one.
func onlyKubeconfig(g *graph.Graph) (string, error) {
	first := slices.IndexFunc(g.Nodes, func(node *graph.Node) bool { return node.Cluster().Kubeconfig.Short != "" })
	if first < 0 {
		return "", nil
	}
	kubeconfig := g.Nodes[first].Cluster().Kubeconfig
	for _, node := range g.Nodes {
		if node.Cluster().Kubeconfig != kubeconfig {
			return "", fmt.Errorf("%s uses the kubeconfig %s, but %s uses another. A bundle is deployed with a single kubeconfig, "+
				"so tell the clusters apart by `context` or `kubeconfig_path`",
				g.Nodes[first].Name(), kubeconfig.Name(), node.Name())
		}
	}
	return kubeconfig.Name(), nil
}

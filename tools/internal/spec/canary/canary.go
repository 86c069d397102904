// Package canary works out what a k8s_canary's experiment consists of: the candidate,
// the fields that take the weights, the queries and the verdicts. It reaches no
// cluster, so a build can check all of it. Package experiment carries it out.
package canary

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/labels"

	"rules_k8s_stack/tools/internal/object/hook"
	"rules_k8s_stack/tools/internal/object/manifest"
	"rules_k8s_stack/tools/internal/spec/graph"
	"rules_k8s_stack/tools/internal/spec/plan"
)

// suffix turns the name of a baseline's object into that of the candidate's.
const suffix = "-canary"

// Canary is a k8s_canary in a placed graph.
type Canary struct {
	Node *graph.Node
	Spec *plan.Canary
	// Unit declares Workload, the Deployment as it is to become.
	Unit     *graph.Node
	Workload manifest.Object
	// Service is the one that the routes and queries name. It is "" if that is not clear.
	Service  string
	Routes   []Route
	Interval time.Duration

	// services are those that select the workload's pods, and neighbours all objects of its cluster.
	services, neighbours []manifest.Object
}

// Resolve returns a node's canary, checked. It returns nil if the node has none, or if
// its unit could not be rendered.
func Resolve(g *graph.Graph, node *graph.Node) (*Canary, error) {
	if node.Declared.Canary == nil || node.Members[0].Rendered.Incomplete != "" {
		return nil, nil
	}
	c := &Canary{Node: node, Spec: node.Declared.Canary, Unit: node.Members[0]}
	for _, unit := range g.Units() {
		if unit.Cluster() == c.Unit.Cluster() {
			c.neighbours = append(c.neighbours, unit.Objects...)
		}
	}
	for _, step := range []func() error{
		c.readInterval, c.findWorkload, c.findServices, c.findRoutes, c.checkQueries, c.checkCandidate,
	} {
		if err := step(); err != nil {
			return nil, node.Errorf("%w", err)
		}
	}
	return c, c.checkSteps(g)
}

// Total is the number of iterations that the candidate must pass.
func (c *Canary) Total() int { return c.Spec.Iterations * c.Spec.Loops }

// Weight is the candidate's percentage once a number of iterations have passed.
func (c *Canary) Weight(passed int) int { return c.Spec.Weights[min(passed, len(c.Spec.Weights)-1)] }

// Replicas returns how many the candidate needs for a weight, beside a baseline that is
// never scaled, and the share of the traffic that it then gets.
func (c *Canary) Replicas(baseline, weight int) (replicas, share int) {
	if len(c.Routes) > 0 {
		return max(1, (baseline*weight+99)/100), weight
	}
	rest := 100 - weight
	replicas = max(1, (baseline*weight+rest/2)/rest)
	return replicas, (100*replicas + (baseline+replicas)/2) / (baseline + replicas)
}

func (c *Canary) readInterval() (err error) {
	if c.Interval, err = time.ParseDuration(c.Spec.Interval); err != nil || c.Interval < time.Millisecond {
		return fmt.Errorf(`interval = %q is not a duration such as "30s" or "12h"`, c.Spec.Interval)
	}
	return nil
}

func (c *Canary) findWorkload() error {
	deployments := slices.DeleteFunc(slices.Clone(c.Unit.Objects), func(object manifest.Object) bool {
		return object.GroupKind() != manifest.Deployment || hook.Is(object)
	})
	wanted := c.Spec.Workload[strings.IndexByte(c.Spec.Workload, '/')+1:]
	switch at := indexOfName(deployments, wanted); {
	case len(deployments) == 0:
		return fmt.Errorf("%s declares no Deployment, and a canary works only with a Deployment", c.Unit.Name())
	case at < 0:
		return fmt.Errorf("set `workload` to one of the Deployments of %s: %s", c.Unit.Name(), namesOf(deployments))
	default:
		c.Workload = deployments[at]
		return nil
	}
}

func (c *Canary) findServices() error {
	for _, object := range c.neighbours {
		known := slices.ContainsFunc(c.services, func(other manifest.Object) bool { return other.ID() == object.ID() })
		if !known && c.isService(object) && selects(object, c.podLabels()) {
			c.services = append(c.services, object)
		}
	}
	if at := indexOfName(c.services, c.Spec.Service); at >= 0 {
		c.Service = c.services[at].Name()
	} else if c.Spec.Service != "" && len(c.Spec.CandidateLabels) == 0 {
		return fmt.Errorf("service = %q: the target declares no such Service that selects the pods of %s",
			c.Spec.Service, c.Workload.ID())
	} else {
		c.Service = c.Spec.Service
	}
	if len(c.Spec.Routes) > 0 && len(c.services) == 0 && len(c.Spec.CandidateLabels) == 0 {
		return fmt.Errorf("the target declares no Service that selects the pods of %s; "+
			"add it, or set `candidate_labels` to what tells the candidate's pods apart", c.Workload.ID())
	}
	return nil
}

// checkSteps refuses a graph that would also deploy the members with no experiment.
func (c *Canary) checkSteps(g *graph.Graph) error {
	var problems []error
	for _, stage := range g.Stages {
		for _, unit := range stage.Units {
			if stage.Node != c.Node && slices.Contains(c.Node.Members, unit) &&
				(unit == c.Unit || stage.Node.Declared.Canary == nil) {
				problems = append(problems, c.Node.Errorf("%s is also deployed by %s, which would bypass the canary; "+
					"refer to %s there instead",
					unit.Name(), stage.Node.Name(), c.Node.Name()))
			}
		}
	}
	return errors.Join(problems...)
}

func (c *Canary) isService(object manifest.Object) bool {
	return object.GroupKind() == manifest.Service && object.Namespace() == c.Workload.Namespace()
}

func (c *Canary) podLabels() map[string]string {
	return manifest.StringMap(c.Workload.Content, "spec", "template", "metadata", "labels")
}

func selectorOf(service manifest.Object) map[string]string {
	return manifest.StringMap(service.Content, "spec", "selector")
}

func selects(service manifest.Object, pod map[string]string) bool {
	selector := selectorOf(service)
	return len(selector) > 0 && labels.SelectorFromValidatedSet(selector).Matches(labels.Set(pod))
}

// indexOfName takes "" for the only object.
func indexOfName(objects []manifest.Object, name string) int {
	return slices.IndexFunc(objects, func(object manifest.Object) bool {
		return object.Name() == name || (name == "" && len(objects) == 1)
	})
}

func namesOf(objects []manifest.Object) string {
	names := make([]string, len(objects))
	for i, object := range objects {
		names[i] = object.Name()
	}
	return strings.Join(names, ", ")
}

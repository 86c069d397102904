package graph

import (
	"fmt"
	"slices"
	"time"
)

// Stage is a set of units that are applied together, in tiers.
type Stage struct {
	Node *Node
	// Units is empty for a stage that only gathers others.
	Units []*Node
	// After contains the stages that must be ready before this one starts.
	After []*Stage
	// Waits is set for a stack and for all that is in or below one.
	Waits bool
	// Timeout is 0 if no stack sets one.
	Timeout time.Duration
	// Limits contains the stacks whose max_parallel covers this stage.
	Limits []*Node

	// followers counts the places that the stage has in the After of others.
	followers int
}

func (s *Stage) waitFor(earlier *Stage) {
	s.After = append(s.After, earlier)
	earlier.followers++
}

type stageBuilder map[*Node]*Stage

func (g *Graph) buildStages() error {
	stages := stageBuilder{}
	root := stages.of(g.Root)
	for _, node := range g.Nodes {
		if stage := stages[node]; stage != nil {
			g.Contradictions = append(g.Contradictions, stages.orderMembers(node)...)
			if err := stage.inherit(); err != nil {
				return err
			}
		}
	}
	for _, stack := range g.Nodes {
		if stack.Declared.MaxParallel > 0 {
			for node := range Reach((*Node).Children, stack) {
				if stage := stages[node]; stage != nil {
					stage.Limits = append(stage.Limits, stack)
				}
			}
		}
	}
	seen := map[*Stage]bool{}
	var list func(*Stage)
	list = func(stage *Stage) {
		if !seen[stage] {
			seen[stage] = true
			for _, earlier := range stage.After {
				list(earlier)
			}
			g.Stages = append(g.Stages, stage)
		}
	}
	list(root)
	return nil
}

func (stages stageBuilder) of(node *Node) *Stage {
	if stage := stages[node]; stage != nil {
		return stage
	}
	stage := &Stage{Node: node}
	stages[node] = stage
	for _, dep := range node.Deps {
		stage.waitFor(stages.of(dep))
	}
	var gather func(*Node)
	gather = func(member *Node) {
		switch {
		case node.Declared.Ordered || member.IsStack():
			stage.waitFor(stages.of(member))
		case !member.IsUnit():
			for _, inner := range member.Members {
				gather(inner)
			}
		case !slices.Contains(stage.Units, member):
			stage.Units = append(stage.Units, member)
		}
	}
	for _, member := range node.Members {
		gather(member)
	}
	if node.IsUnit() {
		stage.Units = []*Node{node}
	}
	return stage
}

// orderMembers makes the members that have stages of their own follow the node's
// dependencies and, if the node is ordered, each other.
func (stages stageBuilder) orderMembers(node *Node) (contradictions []string) {
	after := slices.Clone(stages[node].After)
	deps, members := after[:len(node.Deps)], after[len(node.Deps):]
	for i, member := range members {
		for _, dep := range deps {
			follow(member, dep, deps)
		}
		if node.Declared.Ordered && i > 0 && !follow(member, members[i-1], nil) && node.IsStack() {
			contradictions = append(contradictions,
				fmt.Sprintf("%s lists %s before %s, but other targets need the opposite order, so that order is used",
					node.Name(), members[i-1].Node.Name(), member.Node.Name()))
		}
	}
	return contradictions
}

func (s *Stage) inherit() error {
	stacks := s.Node.Stacks
	if s.Node.IsStack() {
		stacks = []*Node{s.Node}
	}
	s.Waits = !s.Node.IsBare()
	for _, stack := range stacks {
		if stack.Declared.Timeout == "" {
			continue
		}
		timeout, err := time.ParseDuration(stack.Declared.Timeout)
		if err != nil || timeout <= 0 {
			return stack.Errorf(`timeout = %q is not a duration such as "90s" or "10m"`, stack.Declared.Timeout)
		}
		s.Timeout = max(s.Timeout, timeout)
	}
	return nil
}

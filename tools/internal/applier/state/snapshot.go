package state

import (
	"slices"

	"rules_k8s_stack/tools/internal/object/manifest"
	"rules_k8s_stack/tools/internal/spec/graph"
	"rules_k8s_stack/tools/internal/spec/plan"
)

// Node is a unit or a group as a revision deployed it, from which it can be restored with no sources.
type Node struct {
	ID string `json:"id"`
	// Declared lacks all that only rendering needs.
	Declared plan.Node `json:"declared"`
	// Members and Deps name a server if it is not that of the revision's target.
	Members     []Ref        `json:"members,omitempty"`
	Deps        []Ref        `json:"deps,omitempty"`
	Environment *Environment `json:"environment,omitempty"`
	Elsewhere   bool         `json:"elsewhere,omitempty"`
	Away        bool         `json:"away,omitempty"`
	// Partial is set if no run had covered all of the node yet.
	Partial bool `json:"partial,omitempty"`

	// Objects have been placed in their namespaces.
	Objects []manifest.Object `json:"objects,omitempty"`
	// Spared holds what was live besides, and Empty is set if nothing of the node was.
	Spared []Spared `json:"spared,omitempty"`
	Empty  bool     `json:"empty,omitempty"`
	// Release, Generated and Sensitive are those of a deferred chart.
	Release   string            `json:"release,omitempty"`
	Generated map[string]string `json:"generated,omitempty"`
	Sensitive []string          `json:"sensitive,omitempty"`
	// Chart has the revision and the inputs of any chart.
	Chart Chart `json:"chart,omitzero"`
	// Config goes back into the record with the objects.
	Config []plan.ConfigUse `json:"config,omitempty"`
}

// Rendered returns the render that deploys the node again.
func (n *Node) Rendered() *plan.Rendered {
	return &plan.Rendered{
		Objects: slices.Clone(n.Objects), Config: n.Config,
		Deferral:    plan.Deferral{Release: n.Release, Generated: n.Generated, Sensitive: n.Sensitive},
		ChartRender: plan.ChartRender{Revision: n.Chart.Revision, Inputs: n.Chart.Inputs},
	}
}

// Environment is the part of an environment that guards a destination.
type Environment struct {
	Label           string `json:"label"`
	Module          string `json:"module,omitempty"`
	Project         string `json:"project,omitempty"`
	Personal        bool   `json:"personal,omitempty"`
	Protected       bool   `json:"protected,omitempty"`
	ClusterIdentity string `json:"cluster_identity,omitempty"`
}

// Plan returns an environment with the same guards.
func (e *Environment) Plan() *plan.Environment {
	if e == nil {
		return nil
	}
	return &plan.Environment{
		Label: e.Label, Module: e.Module, Project: e.Project, Personal: e.Personal, Protected: e.Protected,
		ClusterIdentity: e.ClusterIdentity,
	}
}

// Spared is an object that was live in a revision, though its unit no longer declared it.
type Spared struct {
	manifest.ID
	// Hash is the digest in the unit's record, by which a rollback sees that it has changed since.
	Hash string `json:"hash,omitempty"`
	// Object is the last manifest that a good revision deployed, if any did.
	Object *manifest.Object `json:"object,omitempty"`
}

// ManifestOf returns the last that is known of an object, or nil.
func (n Node) ManifestOf(id manifest.ID) *manifest.Object {
	if i := slices.IndexFunc(n.Objects, func(object manifest.Object) bool { return object.ID() == id }); i >= 0 {
		return &n.Objects[i]
	}
	if i := slices.IndexFunc(n.Spared, func(spared Spared) bool { return spared.ID == id }); i >= 0 {
		return n.Spared[i].Object
	}
	return nil
}

// NewNode returns what a snapshot keeps of a node's declaration.
func NewNode(from *graph.Node) Node {
	declared := from.Declared
	declared.Members, declared.Deps, declared.Keys, declared.Recipe, declared.Canary = nil, nil, nil, nil, nil
	declared.Pins, declared.Compat, declared.Environment, declared.ReadsVars = plan.Destination{}, plan.NodeCompat{}, "", false
	node := Node{ID: from.ID, Declared: declared, Elsewhere: from.Elsewhere, Away: from.Away}
	if e := from.Environment; e != nil {
		node.Environment = &Environment{
			Label: e.Label, Module: e.Module, Project: e.Project, Personal: e.Personal, Protected: e.Protected,
			ClusterIdentity: e.ClusterIdentity,
		}
	}
	return node
}

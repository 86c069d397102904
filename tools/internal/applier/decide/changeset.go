package decide

import (
	"slices"

	"rules_k8s_stack/tools/internal/applier/event"
	"rules_k8s_stack/tools/internal/applier/state"
	"rules_k8s_stack/tools/internal/object/manifest"
	"rules_k8s_stack/tools/internal/spec/graph"
)

// ChangeSet is all that a run does. Nothing changes it once it is decided.
type ChangeSet struct {
	*state.Desired
	Policy Policy

	// Stages are those of the graph, with their steps. A delete walks them in reverse.
	Stages []*Stage
	// Steps has one for each selected object, hooks aside, and Hooks one for each run of a hook.
	Steps, Hooks []*Step
	// Removals has one for each object that is recorded and, after this run, not declared.
	Removals []*Step
	// Prunes are the removals that follow all stages, so that what has moved between units is claimed by then.
	Prunes []*Step
	// Last are those that follow the records' last write: Namespaces, in which the records and locks are.
	Last []*Step
	// Owners holds the nodes that get a record, then those dropped from a group.
	Owners []*Owner

	// Images are pushed, and Namespaces created, before anything else is written.
	Images     []Image
	Namespaces []Namespace
	// Withheld are the units whose changes wait for the end of a hold, the held ones first.
	Withheld []*Owner
	// Sites are the namespaces whose freezes were looked at.
	Sites []Site
	// Revises is set if the run is a revision in its target's history.
	Revises bool
	// Abandoned is the verb Affected's: what is recorded, and no longer a part of any target.
	Abandoned []*Owner

	// Refusals are why the run must change nothing. A step may have its own.
	Refusals []error
	// Warnings are for the user of any verb.
	Warnings []string

	owners    map[ownerKey]*Owner
	byNode    map[*graph.Node]*Owner
	unitSteps map[*graph.Node][]*Step
	byObject  map[*state.Object]*Step
	declared  map[state.ObjectKey]*Step
	removals  map[state.ObjectKey]*Step
	listings  map[home]map[manifest.ID]listings
	withholding
}

func newChangeSet(desired *state.Desired, policy Policy) *ChangeSet {
	count := len(desired.Declarers)
	return &ChangeSet{
		Desired: desired, Policy: policy,
		owners: map[ownerKey]*Owner{}, byNode: map[*graph.Node]*Owner{}, unitSteps: map[*graph.Node][]*Step{},
		byObject: make(map[*state.Object]*Step, count), declared: make(map[state.ObjectKey]*Step, count),
		removals: map[state.ObjectKey]*Step{}, listings: map[home]map[manifest.ID]listings{},
	}
}

// Owner returns a node's, or nil if this run keeps no record of it.
func (c *ChangeSet) Owner(node *graph.Node) *Owner { return c.byNode[node] }

// StepOf returns the step that a question about an object means.
func (c *ChangeSet) StepOf(object *state.Object) *Step { return c.byObject[object] }

// find returns the step of the selected object with an identity, or nil.
func (c *ChangeSet) find(cluster *state.Cluster, id manifest.ID) *Step {
	return c.declared[cluster.Key(id)]
}

// Definer returns the graph's CRD of a step's kind, if it has one, and its step if that is selected.
func (c *ChangeSet) Definer(s *Step) (crd manifest.Object, definer *Step, declared bool) {
	if crd, declared = c.Kinds(s.Unit).Definition(s.ID.GroupKind()); declared {
		definer = c.find(s.Cluster, crd.ID())
	}
	return crd, definer, declared
}

// AllSteps returns Steps, Hooks and Removals, in a new slice.
func (c *ChangeSet) AllSteps() []*Step { return slices.Concat(c.Steps, c.Hooks, c.Removals) }

// Changes returns the steps that write to objects.
func (c *ChangeSet) Changes() []*Step { return where(c.AllSteps(), (*Step).Changes) }

// Deletions returns the steps that delete objects.
func (c *ChangeSet) Deletions() []*Step { return where(c.Removals, (*Step).deletes) }

// Refused returns the steps that have refusals of their own.
func (c *ChangeSet) Refused() []*Step {
	return where(c.AllSteps(), func(s *Step) bool { return s.Refusal != nil })
}

// Touched returns the owners on which the run has at least some effect. If there is none, it writes nothing at all.
func (c *ChangeSet) Touched(least Effect) []*Owner {
	return where(c.Owners, func(o *Owner) bool { return o.Effect >= least })
}

// Locks returns the owners to lock. A delete leaves out those without a record, whose namespace may be gone.
func (c *ChangeSet) Locks() []*Owner {
	return where(c.Touched(OnRecord), func(o *Owner) bool { return c.Policy.Verb != Delete || o.Exists() })
}

// LocksToKeep returns those that stay locked once the intent is recorded. The target is among them
// if the run is a revision, so that its revisions follow one another.
func (c *ChangeSet) LocksToKeep() []*Owner {
	return where(c.Locks(), func(o *Owner) bool {
		return o.Effect == OnObjects || o.SetsHold || (c.Revises && o == c.byNode[c.Root])
	})
}

// Stage is one of the graph's, with what the run does in it. That is, in this order: the
// Early steps, its owners' hooks, the rest of Steps, Removals, the later hooks, and Leftovers.
type Stage struct {
	*graph.Stage
	Owners []*Owner
	Steps  []*Step
	// Early are those of Steps that a hook may need, and cannot bring itself.
	Early []*Step
	// Removals are a delete's. Leftovers remove what hooks have made, which the later hooks may need.
	Removals, Leftovers []*Step
	// Late holds the lookups to make again when the stage's turn comes. If an answer has changed,
	// the stage and its dependants are decided again.
	Late []Lookups
	// Trial, if set, puts Steps in place its own way.
	Trial *Trial

	// Covered is set if the run has anything to say of the stage.
	Covered bool
	// Awaits is set if the run waits until objects are ready, or gone.
	Awaits bool
	// Busy is the state to show while there is work, if there is any, and Done and Detail are that after success.
	Busy, Done event.State
	Detail     string
}

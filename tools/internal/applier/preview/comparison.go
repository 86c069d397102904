package preview

import (
	"cmp"
	"fmt"
	"reflect"
	"slices"

	"rules_k8s_stack/tools/internal/applier/decide"
	"rules_k8s_stack/tools/internal/applier/event"
	"rules_k8s_stack/tools/internal/applier/load"
	"rules_k8s_stack/tools/internal/object/diff"
	"rules_k8s_stack/tools/internal/object/manifest"
	"rules_k8s_stack/tools/internal/object/redact"
	"rules_k8s_stack/tools/internal/spec/graph"
)

// Comparison says what an apply of Target would do where Base is deployed. It needs no cluster.
type Comparison struct {
	Target, Base *load.Target
	Policy       decide.Policy
	// Diffs asks for a unified diff as each outcome's Detail.
	Diffs bool

	secrets redact.Scrubber
}

// declaration is an object, and the unit that has it.
type declaration struct {
	unit   *graph.Node
	object manifest.Object
}

// address leaves out the name of the main cluster, which may differ between the two.
type address struct {
	otherCluster graph.Cluster
	id           manifest.ID
	generateName string
	// hookEvents tells apart the hooks that take turns.
	hookEvents string
}

func (d declaration) address() address {
	a := address{id: d.object.ID(), generateName: manifest.String(d.object.Content, "metadata", "generateName")}
	takesTurns := func(other manifest.Object) bool { return other.ID() == a.id && manifest.TakeTurns(other, d.object) }
	if events := d.object.Annotation(manifest.HookAnnotation); events != "" && slices.ContainsFunc(d.unit.Objects, takesTurns) {
		a.hookEvents = events
	}
	if d.unit.InOtherCluster {
		a.otherCluster = d.unit.Cluster()
	}
	return a
}

// outcome starts what a result says of the object.
func (d declaration) outcome(action event.Action) event.Object {
	outcome := event.NewObject(d.unit.Name(), d.object.APIVersion(), d.object.ID(), action)
	outcome.Stack = d.unit.StackName()
	return outcome
}

// declarations lists a target's objects stage by stage.
func declarations(t *load.Target) (all []declaration) {
	for _, stage := range t.Stages {
		for _, unit := range stage.Units {
			for _, object := range unit.Objects {
				all = append(all, declaration{unit, object})
			}
		}
	}
	return all
}

// Apply fills in the outcome for each object.
func (c Comparison) Apply(result *event.Result) error {
	result.DryRun, c.secrets = true, redact.Union(c.Base.Secrets, c.Target.Secrets)
	earlier := declarations(c.Base)
	before := map[address]*manifest.Object{}
	for _, d := range earlier {
		before[d.address()] = &d.object
	}
	declared, told := map[address]bool{}, map[address]bool{}
	for _, d := range declarations(c.Target) {
		declared[d.address()] = true
		if !told[d.address()] && c.Target.Writes(d.unit, d.object) {
			told[d.address()] = true
			result.Objects = append(result.Objects, c.outcome(d.unit, before[d.address()], &d.object))
		}
	}
	for _, d := range earlier {
		if declared[d.address()] || told[d.address()] || c.Base.Mode(d.unit) != graph.Write {
			continue
		}
		if outcome, selected := c.removal(d); selected {
			told[d.address()], result.Objects = true, append(result.Objects, outcome)
		}
	}
	return result.Failure()
}

// outcome compares two states of an object, either of which may be nil.
func (c Comparison) outcome(unit *graph.Node, before, after *manifest.Object) event.Object {
	object, action := after, event.Configured
	if before == nil {
		action = event.Created
	} else if after == nil {
		object, action = before, event.Pruned
	}
	outcome := declaration{unit, *object}.outcome(action)
	before, after = normalized(before), normalized(after)
	if action == event.Configured && reflect.DeepEqual(before.Content, after.Content) {
		outcome.Action = event.Unchanged
		return outcome
	}
	outcome.Restarts = c.secrets.Paths(diff.Restarts(before, after))
	if c.Diffs {
		var err error
		if outcome.Detail, err = diff.Between(c.secrets, object.ID(), before, after); err != nil {
			return outcome.Fail(unit.Errorf("%w", object.Errorf("%w", err)))
		}
	}
	return outcome
}

// normalized leaves an invalid object as it is: the base may be the release that had to be mended.
func normalized(object *manifest.Object) *manifest.Object {
	if object == nil {
		return nil
	}
	normal, err := diff.Normalize(*object)
	if err != nil {
		return object
	}
	return &normal
}

func (c Comparison) removal(d declaration) (_ event.Object, selected bool) {
	kept := d.outcome(event.Skipped)
	pruner, policy := c.pruner(d.unit), c.Policy
	if remover := c.remover(d.unit); remover != nil {
		pruner, policy = remover, policy.Retiring()
	}
	if pruner == nil {
		kept.Reason = fmt.Sprintf("%s no longer depends on %s, which stays deployed; to delete it, add it to the `removed` of a stack",
			c.Target.Root.Name(), cmp.Or(kept.Stack, kept.Unit))
		return kept, c.Target.Whole(c.Target.Root)
	}
	if kept.Reason = policy.ReasonToKeep(pruner, d.object); kept.Reason != "" {
		return kept, c.Target.Whole(pruner)
	}
	return c.outcome(d.unit, &d.object, nil), c.Target.Whole(pruner)
}

// pruner returns the target's node that would prune for one of the base's: its
// successor, or else that of the nearest group of which it was a member.
func (c Comparison) pruner(earlier *graph.Node) *graph.Node {
	for _, node := range c.Target.Nodes {
		if succeeds(node, earlier) && node.Destination.Namespace == earlier.Destination.Namespace {
			return node
		}
	}
	for _, node := range c.Target.Nodes {
		// It has moved to another namespace, which its own attribute or the target's record tells.
		if succeeds(node, earlier) && node.Cluster() == earlier.Cluster() &&
			(slices.Contains(node.FormerNamespaces(), earlier.Destination.Namespace) ||
				(earlier != c.Base.Root && c.pruner(c.Base.Root) != nil)) {
			return node
		}
	}
	for _, group := range c.Base.Nodes {
		if slices.Contains(group.Members, earlier) {
			if found := c.pruner(group); found != nil {
				return found
			}
		}
	}
	return nil
}

func succeeds(node, earlier *graph.Node) bool {
	return node.ID == earlier.ID || slices.Contains(node.FormerIDs(), earlier.ID)
}

// remover returns the target's stack whose `removed` retires a node of the base's, by itself or along with a group, or nil.
func (c Comparison) remover(earlier *graph.Node) *graph.Node {
	if slices.ContainsFunc(c.Target.Nodes, func(node *graph.Node) bool { return succeeds(node, earlier) }) {
		return nil
	}
	for _, node := range c.Target.Nodes {
		if node.Removes(earlier.ID, earlier.Declared.Label) {
			return node
		}
	}
	for _, group := range c.Base.Nodes {
		if slices.Contains(group.Children(), earlier) {
			if found := c.remover(group); found != nil {
				return found
			}
		}
	}
	return nil
}

package graph

import (
	"cmp"
	"errors"
	"fmt"

	"rules_k8s_stack/tools/internal/spec/plan"
)

// inherited is what the targets above a node have settled.
type inherited struct {
	environment string
	named       bool
	// fixed has the root's own settings replaced by flags; builtFixed is as the build saw them.
	fixed, builtFixed plan.Destination
	// anchor is the node at which the environment was chosen.
	anchor *Node
	// movable is set while only transparent groups are above.
	movable bool
}

// enter applies the precedence rules: the outermost environment wins, and the
// innermost fixed destination.
func (b *builder) enter(node *Node, above inherited) inherited {
	here, fixed := above, node.Declared.Pins
	here.builtFixed = mergeDestinations(above.builtFixed, fixed)
	if b.Redirect != nil {
		fixed = b.Redirect.Fixed(node.Declared)
		node.Declared.Pins = fixed
	}
	if above.anchor == nil {
		here.anchor, above.movable = node, true
	}
	if here.movable = above.movable && node.Declared.Compat.Transparent; above.movable {
		// The target that is run has nothing above it to stay fixed under, so flags move it.
		fixed = mergeDestinations(fixed, b.Overrides.Destination)
		if node.Declared.Pins.Namespace == "" {
			fixed.Namespace = ""
		}
	}
	here.fixed = mergeDestinations(above.fixed, fixed)
	if named := node.Declared.Environment; named != "" && !above.named {
		here.environment, here.named, here.anchor = named, true, node
	}
	return here
}

func (b *builder) resolve(node *Node, here inherited) (err error) {
	node.Environment = b.environments[here.environment]
	if b.Redirect != nil {
		node.Environment = b.Redirect.Environment(node.Environment)
	}
	node.ID = cmp.Or(node.Declared.ID, plan.QualifiedLabel(node.Declared.Label, node.Declared.Module, node.Environment))
	inputs := DestinationInputs{Environment: node.Environment, Overrides: b.Overrides, Fixed: here.fixed, Stamps: b.graph.Stamps}
	if node.Destination, err = ResolveDestination(inputs); err != nil {
		if missing, ok := errors.AsType[*MissingError](err); ok && here.named {
			missing.Fatal = true
		}
		return err
	}
	if err := b.checkProtection(node, here); err != nil {
		return err
	}
	if node.unplaced = node.Destination.Namespace == ""; !node.followsChildren() {
		if err := b.useDefaultNamespace(node); err != nil {
			return err
		}
	}
	node.InOtherCluster = node.Cluster() != here.anchor.Cluster()
	node.Elsewhere = node.InOtherCluster || node.Destination.Namespace != here.anchor.Destination.Namespace
	node.Away = isAway(node, inputs)

	if node.Declared.Recipe != nil {
		instance := b.instances[instanceKey{node.Declared.Label, plan.Scope{
			Environment: here.environment, Namespace: here.builtFixed.Namespace, ImageChroot: here.builtFixed.ImageChroot,
		}}]
		node.Built = instance.Rendered
		node.Request = plan.Request{
			Label:            node.Name(),
			Recipe:           *node.Declared.Recipe,
			Environment:      instance.Environment,
			Stamps:           b.graph.Stamps,
			Fixed:            plan.Destination{Namespace: here.fixed.Namespace, ImageChroot: here.fixed.ImageChroot},
			Overrides:        b.Overrides,
			DefaultNamespace: node.Destination.Namespace,
		}
	}
	return nil
}

// checkProtection refuses flags that would take a protected environment
// somewhere else or change what it deploys.
func (b *builder) checkProtection(node *Node, here inherited) error {
	if node.Environment == nil || !node.Environment.Protected || node != here.anchor {
		return nil
	}
	declared, err := ResolveDestination(DestinationInputs{
		Environment: node.Environment, Fixed: here.builtFixed, Stamps: b.graph.Stamps,
	})
	if err != nil {
		return err
	}
	flags := b.Overrides
	differs := func(flag, setting string) bool { return flag != "" && flag != setting }
	for _, flag := range []struct {
		name    string
		refused bool
	}{
		{"namespace", differs(flags.Namespace, declared.Namespace)},
		{"context", differs(flags.Context, declared.Context)},
		{"cluster", differs(flags.Cluster, declared.Cluster)},
		{"image-chroot", differs(flags.ImageChroot, declared.ImageChroot)},
		{"kubeconfig", flags.Kubeconfig != nil && declared.Kubeconfig != nil},
		{"set", len(flags.Set) > 0},
	} {
		if flag.refused {
			return fmt.Errorf("the environment %s is protected, so --%s cannot override it; "+
				"change the k8s_environment instead", node.Environment.Label, flag.name)
		}
	}
	return nil
}

// Redirect takes a plan where flags cannot: it has the last word on fixed destinations
// and environments. The units must then be rendered again.
type Redirect interface {
	// Fixed returns the destination to use in place of a node's own.
	Fixed(plan.Node) plan.Destination
	// Environment returns the one to use in place of a declared one, which is nil for none.
	Environment(*plan.Environment) *plan.Environment
}

// borrowHome returns the settings of a transparent group's first unit. rules_k8s's
// groups never touched the kubeconfig's current context, so their records must not.
func (b *builder) borrowHome(group *Node, here inherited) inherited {
	anchor := here.anchor
	for declared := group.Declared; declared.Compat.Transparent && len(declared.Members) > 0; {
		declared = b.declared[childOf(declared, declared.Members[0])]
		here = b.enter(&Node{Declared: declared}, here)
	}
	if here.anchor != anchor {
		here.anchor = group
	}
	return here
}

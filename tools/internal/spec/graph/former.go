package graph

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation"

	"rules_k8s_stack/tools/internal/spec/plan"
)

// This file reads `removed` and `moved_from`, which name targets that no longer exist.

// namespacePrefix starts an entry of `moved_from` that names a namespace.
const namespacePrefix = "namespace/"

// CurrentID is the id that the sources give the node, and by which people know it.
func (n *Node) CurrentID() string { return cmp.Or(n.Alias, n.ID) }

// labelOf spells out a label as the node's BUILD file means it. It returns "" for an id.
func (n *Node) labelOf(name string) string {
	pkg, _, _ := strings.Cut(n.Declared.Label, ":")
	repository, _, _ := strings.Cut(pkg, "//")
	switch {
	case strings.HasPrefix(name, ":"):
		return pkg + name
	case !strings.HasPrefix(name, "//"):
		return ""
	case strings.Contains(name, ":"):
		return repository + name
	default:
		return repository + name + ":" + path.Base(name)
	}
}

// idOf returns the id that a label had by default. Any other name is an id already.
func (n *Node) idOf(name string) string {
	if label := n.labelOf(name); label != "" {
		return plan.QualifiedLabel(label, n.Declared.Module, n.Environment)
	}
	return name
}

// Removes reports whether the node's `removed` names the target with an id and a label.
func (n *Node) Removes(id, label string) bool {
	return slices.ContainsFunc(n.Declared.Removed, func(name string) bool {
		return n.idOf(name) == id || (label != "" && n.labelOf(name) == label)
	})
}

// FormerIDs returns the ids that the node's `moved_from` names.
func (n *Node) FormerIDs() (ids []string) {
	for _, name := range n.Declared.MovedFrom {
		if !strings.HasPrefix(name, namespacePrefix) {
			ids = append(ids, n.idOf(name))
		}
	}
	return ids
}

// FormerIDsWith returns the ids that a node had if it moved along with a group above it:
// as a part of the same package, or as the NAME.SUFFIX that the group's macro declares.
func (n *Node) FormerIDsWith(group *Node) (ids []string) {
	pkg, name, _ := strings.Cut(n.Declared.Label, ":")
	groupPkg, groupName, _ := strings.Cut(group.Declared.Label, ":")
	if pkg != groupPkg {
		return nil
	}
	for _, former := range group.FormerIDs() {
		if suffix, derived := strings.CutPrefix(name, groupName+"."); derived {
			ids = append(ids, former+"."+suffix)
		}
		if formerPkg, _, isLabel := strings.Cut(former, ":"); isLabel {
			ids = append(ids, formerPkg+":"+name)
		}
	}
	return ids
}

// FormerNamespaces returns those that the node's `moved_from` names. There are none unless the node goes where it
// says itself: the copy that a flag or another environment makes of it succeeds nothing.
func (n *Node) FormerNamespaces() (namespaces []string) {
	for _, name := range n.Declared.MovedFrom {
		if namespace, is := strings.CutPrefix(name, namespacePrefix); is && n.IsAtItsOwnAddress() && namespace != n.Destination.Namespace {
			namespaces = append(namespaces, namespace)
		}
	}
	return namespaces
}

// IsAtItsOwnAddress reports whether the node's `namespace`, or that of its `environment`, spells out where it goes.
func (n *Node) IsAtItsOwnAddress() bool {
	own := n.Declared.Pins.Namespace
	if own == "" && n.Environment != nil && n.Environment.Label == n.Declared.Environment {
		own = n.Environment.Namespace
	}
	return own != "" && own == n.Destination.Namespace && !n.Destination.Personal
}

// checkFormer refuses a `removed` or a `moved_from` that contradicts the graph.
func (g *Graph) checkFormer() error {
	for _, node := range g.Nodes {
		if len(node.Declared.Removed)+len(node.Declared.MovedFrom) == 0 {
			continue
		}
		if err := node.checkFormerNames(); err != nil {
			return err
		}
		former := node.FormerIDs()
		for _, other := range g.Nodes {
			shared := func(id string) bool { return slices.Contains(other.FormerIDs(), id) }
			switch distinct := other.Declared.Label != node.Declared.Label; {
			case other.Environment != node.Environment:
			case node.Removes(other.ID, other.Declared.Label):
				return node.Errorf("`removed` names %s, which is still a part of %s; drop it from every `deps` and `objects`, "+
					"or from `removed`", other.Name(), g.Root.Name())
			case slices.ContainsFunc(other.FormerIDs(), func(id string) bool { return node.Removes(id, "") }):
				return node.Errorf("`removed` names a target that has become %s, by its `moved_from`; drop one of the two", other.Name())
			case distinct && slices.Contains(former, other.ID):
				return node.Errorf("`moved_from` names %s, which is still a part of %s; name only what no longer exists",
					other.Name(), g.Root.Name())
			case distinct && slices.ContainsFunc(former, shared):
				return node.Errorf("its `moved_from` names the same target as that of %s, but a target can move to only one; "+
					"remove one of the two", other.Name())
			}
		}
	}
	return nil
}

func (n *Node) checkFormerNames() error {
	for _, name := range slices.Concat(n.Declared.Removed, n.Declared.MovedFrom) {
		if name == "" || strings.HasPrefix(name, "@") {
			return n.Errorf("%q cannot name an earlier target; write //package:name, or the id that `list` shows", name)
		}
	}
	for _, name := range n.Declared.MovedFrom {
		switch namespace, is := strings.CutPrefix(name, namespacePrefix); {
		case !is:
		case len(validation.IsDNS1123Label(namespace)) > 0:
			return n.Errorf("`moved_from` has %q, which is not a namespace's name", name)
		case n.Declared.Pins.Namespace == "" && n.Declared.Environment == "":
			return n.Errorf("`moved_from` has %q, but the target doesn't say where it has moved to; "+
				"set its `namespace` or its `environment`", name)
		}
	}
	return nil
}

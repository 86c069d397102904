package graph

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/labels"

	"rules_k8s_stack/tools/internal/base/spelling"
	"rules_k8s_stack/tools/internal/object/manifest"
	"rules_k8s_stack/tools/internal/spec/plan"
)

// Selection narrows a run to a part of the graph.
type Selection struct {
	// Shallow leaves dependencies alone.
	Shallow bool
	// Only contains labels and KIND/NAME pairs.
	Only []string
	// Selector is a label selector.
	Selector string
	// IncludeBorrowed lets a personal run write what is fixed to another namespace or cluster.
	IncludeBorrowed bool
	// Keep, if set, leaves alone every node that it rejects.
	Keep func(*Node) bool
}

// Mode is what a run does with a node.
type Mode int

// The modes.
const (
	Ignore Mode = iota
	// Observe means checked for readiness, and never written.
	Observe
	Write
)

// Selected is a Selection applied to a graph.
type Selected struct {
	modes map[*Node]Mode
	// asked contains the nodes that the user ran or named, and whole those of them and
	// below them that no KIND/NAME narrows.
	asked, whole    map[*Node]bool
	objects         []string
	selector        labels.Selector
	includeBorrowed bool
}

// Mode returns what the run does with a node.
func (s Selected) Mode(node *Node) Mode { return s.modes[node] }

// Restrict leaves alone the units that keep rejects. Their groups stay whole, and so
// still prune what they have dropped.
func (s Selected) Restrict(keep func(unit *Node) bool) {
	for node := range s.modes {
		if node.IsUnit() && !node.IsAliases() && !keep(node) {
			delete(s.modes, node)
		}
	}
}

// Asked reports whether the user ran or named the node itself.
func (s Selected) Asked(node *Node) bool { return s.asked[node] }

// Whole reports whether the run writes all of a node, and so may prune it.
func (s Selected) Whole(node *Node) bool {
	return s.modes[node] == Write && s.whole[node] && s.selector.Empty()
}

// StaysHome reports whether a run must write nothing that a node fixes elsewhere.
func (s Selected) StaysHome(node *Node) bool {
	return node.IsPersonal() && !s.includeBorrowed
}

// Selects reports whether an object of a unit passes --only and --selector.
func (s Selected) Selects(unit *Node, object manifest.Object) bool {
	if !s.selector.Empty() && !s.selector.Matches(labels.Set(object.Labels())) {
		return false
	}
	return s.SelectsID(unit, object.ID())
}

// SelectsID reports whether an object of a unit passes --only.
func (s Selected) SelectsID(unit *Node, id manifest.ID) bool {
	return s.whole[unit] || s.modes[unit] == Observe ||
		slices.ContainsFunc(s.objects, func(pattern string) bool { return MatchesObject(pattern, id) })
}

// IsExternal reports whether a node's environment lists it as someone else's.
func IsExternal(node *Node) bool {
	return node.Environment != nil && slices.Contains(node.Environment.External, node.Declared.Label)
}

// Own returns a node's members. A stack that has only deps is a wrapper, and those
// are what it consists of.
func Own(node *Node) []*Node {
	if len(node.Members) == 0 {
		return node.Deps
	}
	return node.Members
}

// Select decides what a run does with each node of a graph.
func (s Selection) Select(g *Graph) (selected Selected, err error) {
	selected = Selected{modes: map[*Node]Mode{}, asked: map[*Node]bool{}, includeBorrowed: s.IncludeBorrowed}
	if selected.selector, err = labels.Parse(s.Selector); err != nil {
		return selected, fmt.Errorf("--selector: %w", err)
	}
	if err := g.checkBorrowing(); err != nil {
		return selected, err
	}
	var named []*Node
	for _, pattern := range s.Only {
		matches := slices.DeleteFunc(slices.Clone(g.Nodes), func(node *Node) bool { return !slices.Contains(spellingsOf(node), pattern) })
		if isObjectPattern(pattern) {
			selected.objects = append(selected.objects, pattern)
		} else if named = append(named, matches...); len(matches) == 0 {
			return selected, fmt.Errorf("--only=%s: %s contains no such target; %s", pattern, g.Root.Name(), g.suggest(pattern))
		}
	}
	follow := (*Node).Children
	borrows := g.Root.Borrows() && !s.IncludeBorrowed
	if s.Shallow || borrows {
		follow = Own
	}
	selected.whole = Reach(Own, named...)
	if len(s.Only) == 0 {
		named, selected.whole = []*Node{g.Root}, Reach(follow, g.Root)
	}
	for _, node := range named {
		selected.asked[node] = true
	}
	active, starts := selected.whole, named
	if len(selected.objects) > 0 {
		active, starts = Reach(follow, g.Root), append(named, g.Root)
	}

	external := Reach(Own, slices.DeleteFunc(slices.Clone(g.Nodes), func(node *Node) bool { return !IsExternal(node) })...)
	askedFor := Reach(Own, named...)
	writable := func(nodes []*Node) []*Node {
		return slices.DeleteFunc(slices.Clone(nodes), func(node *Node) bool {
			borrowed := node.Elsewhere && selected.StaysHome(node) && (len(s.Only) == 0 || !askedFor[node])
			return external[node] || borrowed || (!active[node] && !selected.whole[node])
		})
	}
	for node := range selected.whole {
		selected.modes[node] = Observe
	}
	if borrows && !s.Shallow && len(s.Only) == 0 {
		for node := range DirectDeps(selected.whole) {
			selected.modes[node] = Observe
		}
	}
	for node := range Reach(func(node *Node) []*Node { return writable(node.Children()) }, writable(starts)...) {
		selected.modes[node] = Write
	}
	if s.Keep != nil {
		maps.DeleteFunc(selected.modes, func(node *Node, _ Mode) bool { return !s.Keep(node) })
	}
	return selected, nil
}

// Check refuses a KIND/NAME that names nothing, which is likely a typo.
func (s Selected) Check(g *Graph) error {
	for _, pattern := range s.objects {
		if !slices.ContainsFunc(g.Units(), func(unit *Node) bool {
			return s.Mode(unit) == Write && slices.ContainsFunc(unit.Objects, func(object manifest.Object) bool {
				return MatchesObject(pattern, object.ID())
			})
		}) {
			return fmt.Errorf("--only=%s: %s contains no such object; `show` lists them", pattern, g.Root.Name())
		}
	}
	return nil
}

// CheckRecorded is Check for a graph that declares nothing, given the objects in its records.
func (s Selected) CheckRecorded(g *Graph, ids []manifest.ID) error {
	for _, pattern := range s.objects {
		if !slices.ContainsFunc(ids, func(id manifest.ID) bool { return MatchesObject(pattern, id) }) {
			return fmt.Errorf("--only=%s: the records of %s have no such object; check the kind and the name", pattern, g.Root.Name())
		}
	}
	return nil
}

func isObjectPattern(pattern string) bool {
	return strings.Count(pattern, "/") == 1 && !strings.HasPrefix(pattern, "/") &&
		!strings.Contains(strings.Split(pattern, "/")[0], ":")
}

// spellingsOf returns what --only takes for a node: //pkg:name, //pkg, :name, name, @repo//pkg:name or an id.
func spellingsOf(node *Node) []string {
	all := []string{node.ID, plan.ShortLabel(node.ID)}
	for _, label := range []string{node.Declared.Label, cmp.Or(node.KnownAs, node.Declared.Label)} {
		_, name, _ := strings.Cut(label, ":")
		qualified := plan.QualifiedLabel(label, node.Declared.Module, nil)
		all = append(all, label, plan.ShortLabel(label), ":"+name, name, "@"+qualified, "@"+plan.ShortLabel(qualified))
	}
	return all
}

const maxSuggestions = 8

// suggest names the nodes that a pattern may have meant, or else any, since with --id there is no `graph` to list them.
func (g *Graph) suggest(pattern string) string {
	var near, all []string
	for _, node := range g.Nodes {
		name := plan.ShortLabel(cmp.Or(node.KnownAs, node.Declared.Label))
		if all = append(all, name); strings.Contains(name, pattern) || spelling.Nearest(pattern, spellingsOf(node)) != "" {
			near = append(near, name)
		}
	}
	switch {
	case len(near) > 0:
		return "did you mean " + strings.Join(near[:min(len(near), maxSuggestions)], " or ") + "?"
	case len(all) > maxSuggestions:
		return fmt.Sprintf("it has %s and %d more", strings.Join(all[:maxSuggestions], ", "), len(all)-maxSuggestions)
	default:
		return "it has " + strings.Join(all, ", ")
	}
}

var shortNames = map[string]string{
	"ConfigMap": "cm", "CronJob": "cj", "CustomResourceDefinition": "crd", "DaemonSet": "ds", "Deployment": "deploy",
	"HorizontalPodAutoscaler": "hpa", "Ingress": "ing", "Namespace": "ns", "NetworkPolicy": "netpol", "PersistentVolume": "pv",
	"PersistentVolumeClaim": "pvc", "Pod": "po", "PodDisruptionBudget": "pdb",
	"Service": "svc", "ServiceAccount": "sa", "StatefulSet": "sts",
}

// MatchesObject takes the kind in any case, singular, plural or short, with or without its group.
func MatchesObject(pattern string, id manifest.ID) bool {
	kind, name, _ := strings.Cut(pattern, "/")
	kind, group, hasGroup := strings.Cut(strings.ToLower(kind), ".")
	singular := strings.ToLower(id.Kind)
	spellings := []string{singular, singular + "s", singular + "es", strings.TrimSuffix(singular, "y") + "ies", shortNames[id.Kind]}
	return name == id.Name && slices.Contains(spellings, kind) && (!hasGroup || group == id.Group)
}

// Package place puts rendered objects into their namespaces, the same way for a
// build's output and for every verb.
package place

import (
	"errors"
	"reflect"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"rules_k8s_stack/tools/internal/object/manifest"
	"rules_k8s_stack/tools/internal/object/order"
	"rules_k8s_stack/tools/internal/spec/graph"
	"rules_k8s_stack/tools/internal/spec/plan"
)

// ScopeFunc asks a cluster whether a kind lives in a namespace.
type ScopeFunc func(graph.Cluster, schema.GroupKind) (namespaced, known bool)

// Placement is what placing has learnt about a graph.
type Placement struct {
	definitions map[definitionKey]manifest.Object
	scope       ScopeFunc
	// NamespaceLabels contains, for a personal namespace, the labels of the Namespace
	// objects that it stands in for.
	NamespaceLabels map[string]map[string]string
	// ConfigUses contains, after Complete, what the units' records should keep.
	ConfigUses map[*graph.Node][]plan.ConfigUse
	// unlinked contains the placed objects before any name was hashed.
	unlinked map[*graph.Node][]manifest.Object
}

type definitionKey struct {
	cluster graph.Cluster
	kind    schema.GroupKind
}

// Objects sets Objects on every unit of a rendered graph, and checks that no two
// different objects have one identity. scope is nil where no cluster is at hand.
func Objects(g *graph.Graph, scope ScopeFunc) (*Placement, error) {
	p := &Placement{definitions: map[definitionKey]manifest.Object{}, scope: scope, NamespaceLabels: map[string]map[string]string{}}
	units := g.Units()
	for _, unit := range units {
		for _, object := range unit.Rendered.Objects {
			if definition, ok := object.Definition(); ok {
				p.definitions[definitionKey{unit.Cluster(), definition.Kind}] = object
			}
		}
	}
	if g.Placed {
		p.ConfigUses = map[*graph.Node][]plan.ConfigUse{}
		for _, unit := range units {
			unit.Objects, p.ConfigUses[unit] = unit.Rendered.Objects, unit.Rendered.Config
		}
		return p, nil
	}
	for _, unit := range units {
		unit.Objects = make([]manifest.Object, len(unit.Rendered.Objects))
		for i, object := range unit.Rendered.Objects {
			unit.Objects[i] = withNamespace(object, p.Kinds(unit).Namespaced(object.GroupKind()), unit.Destination.Namespace)
		}
		if err := checkFixedNamespace(unit); err != nil {
			return nil, err
		}
	}
	p.personalize(units)
	if err := markActions(g); err != nil {
		return p, err
	}
	if err := deduplicate(units); err != nil {
		return p, err
	}
	addRoutedServices(g)
	if err := p.linkConfig(g); err != nil {
		return p, err
	}
	return p, checkCanaries(g)
}

// Kinds returns what is known of the kinds at a node's destination.
func (p *Placement) Kinds(node *graph.Node) order.Kinds { return kinds{p, node.Cluster()} }

type kinds struct {
	*Placement
	cluster graph.Cluster
}

func (k kinds) Definition(kind schema.GroupKind) (manifest.Object, bool) {
	object, found := k.definitions[definitionKey{k.cluster, kind}]
	return object, found
}

// Namespaced takes an unknown kind for namespaced: the API server ignores a
// namespace that is not needed, but would put an object without one in the wrong place.
func (k kinds) Namespaced(kind schema.GroupKind) bool {
	if crd, declared := k.Definition(kind); declared {
		return manifest.String(crd.Content, "spec", "scope") != "Cluster"
	}
	if k.scope != nil {
		if namespaced, known := k.scope(k.cluster, kind); known {
			return namespaced
		}
	}
	namespaced, known := manifest.BuiltinScope(kind)
	return namespaced || !known
}

// InOrder returns the objects of a placed graph as they would be applied, each once.
func (p *Placement) InOrder(g *graph.Graph, selected func(*graph.Node, manifest.Object) bool) []manifest.Object {
	var ordered []manifest.Object
	type turn struct {
		identity
		events string
	}
	seen := map[turn]bool{}
	for _, stage := range g.Stages {
		var objects []manifest.Object
		for _, unit := range stage.Units {
			for _, object := range unit.Objects {
				key := (turn{identityOf(unit, object), object.Annotation(manifest.HookAnnotation)})
				if !seen[key] && selected(unit, object) {
					seen[key] = object.Name() != ""
					objects = append(objects, object)
				}
			}
		}
		for _, index := range slices.Concat(order.Sort(objects, p.Kinds(stage.Node)).Tiers...) {
			ordered = append(ordered, objects[index])
		}
	}
	return ordered
}

func withNamespace(object manifest.Object, namespaced bool, namespace string) manifest.Object {
	switch {
	case !namespaced && object.Namespace() != "":
		object.Content = manifest.With(object.Content, nil, "metadata", "namespace")
	case namespaced && object.Namespace() == "" && namespace != "":
		object.Content = manifest.With(object.Content, namespace, "metadata", "namespace")
	}
	if object.GroupKind() == manifest.ClusterRoleBinding && namespace != "" {
		object = object.Clone()
		for _, subject := range serviceAccounts(object) {
			if manifest.String(subject, "namespace") == "" {
				subject["namespace"] = namespace
			}
		}
	}
	return object
}

func serviceAccounts(binding manifest.Object) []map[string]any {
	if kind := binding.GroupKind(); kind != manifest.RoleBinding && kind != manifest.ClusterRoleBinding {
		return nil
	}
	return slices.DeleteFunc(manifest.Maps(binding.Content, "subjects"), func(subject map[string]any) bool {
		return subject["kind"] != "ServiceAccount"
	})
}

// checkFixedNamespace catches a `namespace` attribute that would have no effect at all,
// because every manifest names another.
func checkFixedNamespace(unit *graph.Node) error {
	if unit.Declared.Pins.Namespace == "" || unit.Destination.Personal {
		return nil
	}
	var stray error
	for _, object := range unit.Objects {
		if namespace := object.Namespace(); namespace == unit.Destination.Namespace {
			return nil
		} else if namespace != "" && stray == nil {
			stray = unit.Errorf("%w",
				object.Errorf("the manifest names the namespace %q, but the target goes to %q; remove metadata.namespace, "+
					"or use a k8s_environment with `personal = True`, which moves it", namespace, unit.Destination.Namespace))
		}
	}
	return stray
}

type identity struct {
	cluster graph.Cluster
	id      manifest.ID
}

func identityOf(unit *graph.Node, object manifest.Object) identity {
	return identity{unit.Cluster(), object.ID()}
}

// deduplicate drops an object that one unit contains twice. Between units, equal
// objects stay: each unit owns a share.
func deduplicate(units []*graph.Node) error {
	type declaration struct {
		unit   *graph.Node
		object manifest.Object
	}
	var problems []error
	latest := map[identity]declaration{}
	for _, unit := range units {
		unit.Objects = slices.DeleteFunc(unit.Objects, func(object manifest.Object) bool {
			if object.Name() == "" {
				return false
			}
			earlier, repeated := latest[identityOf(unit, object)]
			latest[identityOf(unit, object)] = declaration{unit, object}
			if earlier.unit == unit && manifest.TakeTurns(earlier.object, object) {
				return false
			}
			if repeated && !reflect.DeepEqual(earlier.object.Content, object.Content) {
				advice := "remove one, or make them the same"
				if from := writtenNamespaces(object, earlier.unit, unit); unit.Destination.Personal && len(from) > 1 {
					advice = "a personal environment moves the namespaces " + strings.Join(from, " and ") +
						" into one, so rename one of the objects"
				}
				problems = append(problems, unit.Errorf("%w", object.Errorf(
					"it is declared differently at %s (in %s); %s", earlier.object.Source, earlier.unit.Name(), advice)))
			}
			return earlier.unit == unit
		})
	}
	return errors.Join(problems...)
}

// writtenNamespaces returns those that the units' manifests name for objects of this kind and name.
func writtenNamespaces(object manifest.Object, units ...*graph.Node) (namespaces []string) {
	for _, unit := range units {
		for _, written := range unit.Rendered.Objects {
			if written.GroupKind() == object.GroupKind() && written.Name() == object.Name() && written.Namespace() != "" {
				namespaces = append(namespaces, written.Namespace())
			}
		}
	}
	slices.Sort(namespaces)
	return slices.Compact(namespaces)
}

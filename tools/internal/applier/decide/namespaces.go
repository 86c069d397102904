package decide

import (
	"fmt"
	"slices"

	"rules_k8s_stack/tools/internal/applier/state"
	"rules_k8s_stack/tools/internal/object/manifest"
)

// Namespace is one that is created before the records are written.
type Namespace struct {
	// Owner is the first that needs it.
	Owner *Owner
	Name  string
	// Step is set if the run declares it, and Personal if it is a developer's own.
	Step     *Step
	Personal bool
	// later is set on a declared one that has no records, and so can wait for its turn.
	later bool
}

// Undeclared reports whether only --create-namespace creates it.
func (n Namespace) Undeclared() bool { return n.Step == nil && !n.Personal }

// Early reports whether the Step is carried out ahead of its stage.
func (n Namespace) Early() bool { return n.Step != nil && !n.later }

// Refusal is the error for an undeclared one.
func (n Namespace) Refusal() error {
	return fmt.Errorf("%s: %s has no namespace %q; declare it as an object, pass --create-namespace, "+
		"or use an environment with `personal = True`",
		n.Owner.Name(), n.Owner.Cluster, n.Name)
}

// findNamespaces finds those that are missing. One that may not be read is taken on trust.
func (d *decision) findNamespaces() {
	checked := map[home]bool{}
	for _, o := range d.Owners {
		checked[o.home()] = len(o.Records.All) > 0
	}
	need := func(o *Owner, name string) {
		if name == "" || checked[home{o.Cluster.Server, name}] {
			return
		}
		checked[home{o.Cluster.Server, name}] = true
		id := manifest.ID{Kind: manifest.Namespace.Kind, Name: name}
		n := Namespace{Owner: o, Name: name, Step: d.find(o.Cluster, id), later: name != o.Namespace}
		if n.Personal = name == o.Namespace && o.Node.Destination.Personal; n.Step != nil && n.Step.Meta != nil {
			return
		}
		live, err := d.Metadata(o.Cluster, o.Cluster.Ref(id))
		if live == nil && err == nil {
			d.Namespaces = append(d.Namespaces, n)
		}
		d.Fail(unlessForbidden(err))
	}
	written := where(d.Touched(OnRecord), func(o *Owner) bool { return o.Node != nil })
	for _, o := range written {
		need(o, o.Namespace)
	}
	for _, o := range written {
		for _, s := range o.Changes() {
			if (s.Action == Create || s.Action == Run) && s.Refusal == nil {
				need(o, s.ID.Namespace)
			}
		}
	}
}

func (d *decision) isMissing(cluster *state.Cluster, name string) bool {
	return slices.ContainsFunc(d.Namespaces, func(n Namespace) bool { return n.Name == name && n.Owner.Cluster.Server == cluster.Server })
}

// namespaceAffected returns the namespace that an object is or is in, or "".
func namespaceAffected(id manifest.ID) string {
	if id.GroupKind() == manifest.Namespace {
		return id.Name
	}
	return id.Namespace
}

// PersonalHomes returns an owner for each personal namespace that the run deploys to.
func (c *ChangeSet) PersonalHomes() []*Owner {
	return firstOfEachHome(where(c.Owners, func(o *Owner) bool { return o.Node != nil && o.Node.Destination.Personal }))
}

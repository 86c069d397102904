package state

import (
	"fmt"

	"rules_k8s_stack/tools/internal/base/command"
	"rules_k8s_stack/tools/internal/object/api"
	"rules_k8s_stack/tools/internal/object/manifest"
	"rules_k8s_stack/tools/internal/spec/graph"
	"rules_k8s_stack/tools/internal/spec/place"
	"rules_k8s_stack/tools/internal/spec/plan"
)

// Desired is a rendered graph, and the part of it that a run covers.
type Desired struct {
	*graph.Graph
	*place.Placement
	graph.Selected
	// Clusters may lack those that only unselected nodes go to.
	Clusters map[graph.Cluster]*Cluster
	// Objects holds the selected objects of each unit.
	Objects map[*graph.Node][]*Object
	// Declarers holds the units that declare each object, selected or not.
	Declarers map[ObjectKey][]*graph.Node
	// HelmReleases holds those that units take over.
	HelmReleases map[*graph.Node]*HelmRelease
	// Loans is nil unless the run looks after the aliases of borrowed Services.
	Loans *Loans
	// Overrides are what the command line has chosen.
	Overrides plan.Overrides
	// FromRecords is set if the graph was read from the cluster's records, and so declares nothing.
	FromRecords bool
	// Restore is set if the graph is that of an earlier revision.
	Restore *Restore
}

// ClusterOf returns where a node goes, or nil.
func (d *Desired) ClusterOf(node *graph.Node) *Cluster { return d.Clusters[node.Cluster()] }

// ClusterAt returns a way of this run's to a server, or nil.
func (d *Desired) ClusterAt(server string) *Cluster {
	for _, node := range d.Nodes {
		if cluster := d.ClusterOf(node); cluster != nil && cluster.Server == server && d.Mode(node) != graph.Ignore {
			return cluster
		}
	}
	return nil
}

// Declares reports whether any unit declares an object, selected or not.
func (d *Desired) Declares(cluster *Cluster, id manifest.ID) bool {
	return len(d.Declarers[cluster.Key(id)]) > 0
}

// Cluster is one way to an API server. Several may lead to the same.
type Cluster struct {
	Route graph.Cluster
	// Server identifies the cluster, and Name is how people know the way to it.
	Server, Name string
	Kinds        *api.Discovery
	// Flags lead to it in a command that is printed.
	Flags []string
}

func (c *Cluster) String() string { return c.Name }

// Ref returns an object's address in the version that the server prefers. It has no
// resource if the kind is not served.
func (c *Cluster) Ref(id manifest.ID) api.Ref {
	resource, _ := c.Kinds.AnyResource(id.GroupKind())
	return resource.At(id)
}

// Key identifies an object of the cluster.
func (c *Cluster) Key(id manifest.ID) ObjectKey { return ObjectKey{c.Server, id} }

// ObjectKey identifies an object among those of all clusters.
type ObjectKey struct {
	Server string
	ID     manifest.ID
}

// Object is one that a unit declares or, with no manifest, once did.
type Object struct {
	ID      manifest.ID
	Unit    *graph.Node
	Cluster *Cluster
	// Ref has no resource if neither the cluster nor a CRD of the graph has the kind.
	Ref api.Ref
	// Served is set if the cluster has the kind in this version already.
	Served bool

	// Manifest has been through diff.Normalize.
	Manifest manifest.Object
	// Hash and Mark are those of diff.Ownership.
	Hash, Mark string
	IsHook     bool
	// Waits is set if the object can be anything but ready once it exists.
	Waits bool
	// EditedByHand is set on a Secret whose values the run takes from the cluster, if they are not those that were applied.
	EditedByHand bool
	// Invalid is why no server can be given the manifest.
	Invalid error
	// Misspelling is set on a hook with a misspelt event, unless validation is turned off for it.
	Misspelling error
}

// Key identifies the object.
func (o *Object) Key() ObjectKey { return o.Cluster.Key(o.ID) }

// Address is where to look for the object.
func (o *Object) Address() Address { return Address{Cluster: o.Cluster, Ref: o.Ref} }

// HasEndpoint reports whether there is a URL at which to ask for the object.
func (o *Object) HasEndpoint() bool { return o.Ref.Resource.Resource != "" }

// NotServed explains that the cluster lacks the object's kind.
func (o *Object) NotServed() error {
	kind, version := o.ID.GroupKind(), o.Manifest.APIVersion()
	if other, found := o.Cluster.Kinds.AnyResource(kind); found {
		return fmt.Errorf("%s doesn't serve %s in %s; use %s", o.Cluster, kind.Kind, version, other.GroupVersion())
	}
	if o.Cluster.Kinds.Down[kind.Group] {
		return fmt.Errorf("the server of the API %s is down; `%s` shows which APIService is unavailable",
			kind.Group, command.Kubectl(o.Cluster.Flags, "get", "apiservices"))
	}
	return fmt.Errorf("%s has no kind %s in %s; check the spelling, "+
		"or put its CustomResourceDefinition in this stack or in one of its deps",
		o.Cluster, kind.Kind, version)
}

// Restore is what a rollback knows besides the manifests of its revision.
type Restore struct {
	// To is the revision to restore, and From the number of the latest.
	To   Revision
	From int
	// Nodes holds those that the later revisions changed.
	Nodes map[*graph.Node]bool
	// Spared holds the objects that were live in the revision, and that no restored unit declares.
	Spared map[manifest.ID]bool
	// Blank holds the nodes of which the revision lists nothing, without saying that nothing was live.
	Blank map[*graph.Node]bool
	// Back is set if To is a run of another target.
	Back *Run
	// Seen holds the last run that had changed each node when its version was chosen.
	Seen map[*graph.Node]Run
	// Values holds each unit's Secrets whose values were read at deploy time, and its objects that are never rolled back.
	Values map[*graph.Node]map[manifest.ID]Values
	// Repeats is set if To is deployed already, and Undoes if a rollback has just left it, and nobody asked for it by number.
	Repeats, Undoes bool
}

// Values is what a rollback knows of a Secret whose values were read at deploy time.
type Values struct {
	// Newer is set if its manifest has later values in place of the earlier ones, and Unknown if those are not to be had.
	Newer, Unknown bool
	// Undoes is set if the live values are a failed run's, which put them in the place of the last good ones.
	// That was found at the resourceVersion Seen.
	Undoes bool
	Seen   string
}

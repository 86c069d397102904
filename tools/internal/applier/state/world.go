package state

import (
	"cmp"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"rules_k8s_stack/tools/internal/object/api"
	"rules_k8s_stack/tools/internal/object/diff"
	"rules_k8s_stack/tools/internal/object/manifest"
	"rules_k8s_stack/tools/internal/spec/graph"
)

// World is what has been read of the clusters.
type World struct {
	// Now is the time by the API server's clock.
	Now     time.Time
	Answers map[Question]Answer
	// Listings hold metadata that was read before anything asked for it. They answer a MetadataAt where they can.
	Listings map[Collection]Listing
}

// Listing is the metadata of some objects of a collection.
type Listing struct {
	// ByName has nil for an object that doesn't exist.
	ByName map[string]*metav1.ObjectMeta
	// Whole is set if ByName has every object with our label.
	Whole bool
	// Err is why some objects could not be read.
	Err error
}

// Answer has the type that its question yields, or an error that says what to try.
type Answer struct {
	Value any
	Err   error
}

// Question is something to read. Questions are comparable, so that each is answered once.
type Question interface{ isQuestion() }

// yields gives a question the type of its answer.
type yields[T any] struct{}

func (yields[T]) isQuestion()   {}
func (yields[T]) answer() (_ T) { return }

// RecordsIn asks for the records of a namespace.
type RecordsIn struct {
	yields[Records]
	Cluster   *Cluster
	Namespace string
}

// ProtectionOf asks for Records.Protection alone, which takes fewer rights.
type ProtectionOf struct {
	yields[Protection]
	Cluster   *Cluster
	Namespace string
}

// FreezeOf asks for Records.Freeze alone, which takes fewer rights.
type FreezeOf struct {
	yields[*Freeze]
	Cluster   *Cluster
	Namespace string
}

// Address is where to look for one object.
type Address struct {
	Cluster *Cluster
	Ref     api.Ref
	// Labelled allows missing an object that lacks our label, which saves a request.
	Labelled bool
}

// Collection returns the one that a request for the object could list.
func (a Address) Collection() Collection {
	return Collection{a.Cluster, a.Ref.Resource, a.Ref.Namespace}
}

// MetadataAt asks for an object's metadata, which is nil if there is no such object.
type MetadataAt struct {
	yields[*metav1.ObjectMeta]
	Address
}

// ObjectAt asks for a whole object, which is nil if there is none.
type ObjectAt struct {
	yields[*manifest.Object]
	Address
}

// Collection is the objects of a resource in one namespace or, with none, in all.
type Collection struct {
	Cluster   *Cluster
	Resource  api.Resource
	Namespace string
}

// MetadataIn asks for the metadata of all objects of a collection.
type MetadataIn struct {
	yields[[]*metav1.ObjectMeta]
	Collection
}

// ObjectsIn asks for all objects of a collection.
type ObjectsIn struct {
	yields[[]manifest.Object]
	Collection
}

// DryRunOf asks what the server would make of the step that writes an object.
type DryRunOf struct {
	yields[diff.Outcome]
	Object    *Object
	Overwrite bool
}

// DeletionOf asks, by a dry run, whether the server would let an object be deleted.
type DeletionOf struct {
	yields[struct{}]
	Address
}

// RollOf asks, by a dry run, whether the server would let a workload be restarted.
type RollOf struct {
	yields[struct{}]
	Address
	Stamp string
}

// ExpansionOf asks, by a dry run, whether the server would let a claim grow.
type ExpansionOf struct {
	yields[struct{}]
	Cluster *Cluster
	diff.Expansion
}

// ExportOf asks for the objects in a canary's directory.
type ExportOf struct {
	yields[[]manifest.Object]
	Canary *graph.Node
}

// ImageGone asks whether a registry says that it lacks an image.
type ImageGone struct {
	yields[bool]
	Reference string
}

// Inquiry is one pass of a pure function over a world. Whatever the function concludes
// counts only if no question is left open; otherwise it is called again, with the answers.
type Inquiry struct {
	*World
	Open []Question
	// Err is the first failure.
	Err error
}

// Ask returns an answer, which must not be changed. Until there is one it returns the zero
// value, as if nothing were there, so that one pass gathers all the questions that it can.
func Ask[T any](in *Inquiry, question interface {
	Question
	answer() T
},
) (T, error) {
	answer, known := in.Answers[question]
	if !known {
		in.Open = append(in.Open, question)
	}
	value, _ := answer.Value.(T)
	return value, answer.Err
}

// Fail notes an error, unless it is nil.
func (in *Inquiry) Fail(err error) { in.Err = cmp.Or(in.Err, err) }

// Records asks for those of a namespace.
func (in *Inquiry) Records(cluster *Cluster, namespace string) (Records, error) {
	return Ask(in, RecordsIn{Cluster: cluster, Namespace: namespace})
}

// Metadata asks for an object's. One of a kind that is not served doesn't exist.
func (in *Inquiry) Metadata(cluster *Cluster, ref api.Ref) (*metav1.ObjectMeta, error) {
	if ref.Resource.Resource == "" {
		return nil, nil
	}
	return in.MetadataAt(Address{Cluster: cluster, Ref: ref})
}

// MetadataAt asks for an object's, unless a listing tells.
func (in *Inquiry) MetadataAt(at Address) (*metav1.ObjectMeta, error) {
	listing := in.Listings[at.Collection()]
	if meta, known := listing.ByName[at.Ref.Name]; known || (listing.Whole && at.Labelled) {
		return meta, nil
	}
	if listing.Err != nil {
		return nil, listing.Err
	}
	return Ask(in, MetadataAt{Address: at})
}

// Object is Metadata for a whole object.
func (in *Inquiry) Object(cluster *Cluster, ref api.Ref) (*manifest.Object, error) {
	if ref.Resource.Resource == "" {
		return nil, nil
	}
	return Ask(in, ObjectAt{Address: Address{Cluster: cluster, Ref: ref}})
}

// List asks for all of a kind in a namespace.
func (in *Inquiry) List(cluster *Cluster, kind schema.GroupKind, namespace string) ([]manifest.Object, error) {
	resource, served := cluster.Kinds.AnyResource(kind)
	if !served {
		return nil, nil
	}
	return Ask(in, ObjectsIn{Collection: Collection{cluster, resource, namespace}})
}

// Records are those of one namespace, at one moment. They must not be changed.
type Records struct {
	// All holds those that can be read, sorted by id.
	All        []*Record
	Protection Protection
	// Freeze may be nil, or have run out.
	Freeze *Freeze
	// FromCopies names the Secrets that are damaged, and were read from their spare copies.
	FromCopies []string
	// Damage says why All leaves out a record, if it does. DamageOf then tells whether that may be the one with an id.
	Damage   error
	DamageOf func(id string) error
}

// Find returns a record, or nil if there is none. Nothing may act on an id for which it fails.
func (r Records) Find(id string) (*Record, error) {
	if i, found := slices.BinarySearchFunc(r.All, id, func(record *Record, id string) int { return cmp.Compare(record.ID, id) }); found {
		return r.All[i], nil
	}
	if r.Damage != nil {
		return nil, r.DamageOf(id)
	}
	return nil, nil
}

package diff

import (
	"errors"
	"reflect"

	"rules_k8s_stack/tools/internal/object/claim"
	"rules_k8s_stack/tools/internal/object/manifest"
)

// Outcome is what a Write did, or would do.
type Outcome struct {
	Action Action
	// Before is nil for a new object.
	Before, After *manifest.Object
	// Displaced are the owners from whom the object was taken.
	Displaced claim.Set
}

// ErrGone is the answer to a Write that must not create its object.
var ErrGone = errors.New("it is gone")

// IsGoing reports whether an object is absent or being deleted.
func IsGoing(live *manifest.Object) bool {
	return live == nil || live.Unstructured().GetDeletionTimestamp() != nil
}

// Action is what a write did to its object.
type Action string

// The actions.
const (
	Created    Action = "created"
	Configured Action = "configured"
	Replaced   Action = "replaced"
	Unchanged  Action = "unchanged"
)

// Adopts reports whether the write found an object of another tool's, or took it from another target.
func (o Outcome) Adopts() bool {
	return o.Before != nil && (o.Before.Labels()[claim.ManagedLabel] == "" || len(o.Displaced) > 0)
}

// OnlyLabels reports whether the write adopts another tool's object, and changes nothing of it but to add our label.
func (o Outcome) OnlyLabels() bool {
	if o.Action != Configured || o.Before == nil || o.Before.Labels()[claim.ManagedLabel] != "" {
		return false
	}
	return reflect.DeepEqual(manifest.With(shown(o.Before), "true", "metadata", "labels", claim.ManagedLabel), shown(o.After))
}

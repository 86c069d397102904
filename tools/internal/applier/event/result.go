package event

import (
	"errors"
	"slices"

	"rules_k8s_stack/tools/internal/object/diff"
	"rules_k8s_stack/tools/internal/object/manifest"
	"rules_k8s_stack/tools/internal/spec/graph"
)

// Result is the document that -o json prints. It contains no manifests.
type Result struct {
	Version  int    `json:"version"`
	Verb     string `json:"verb"`
	OK       bool   `json:"ok"`
	DryRun   bool   `json:"dryRun,omitempty"`
	Revision int    `json:"revision,omitempty"`
	// ID and Namespace say where the revisions are, and RollbackTo which of them undoes this run.
	ID         string `json:"id,omitempty"`
	Namespace  string `json:"namespace,omitempty"`
	RollbackTo int    `json:"rollbackTo,omitempty"`
	// Restored is the revision that a rollback went back to.
	Restored int `json:"restored,omitempty"`
	// RestoredRun takes its place, as ID@NUMBER, if that was another target's.
	RestoredRun string `json:"restoredRun,omitempty"`
	// Environment and BaseEnvironment are set if the actions say how the one differs from the other.
	Environment     string `json:"environment,omitempty"`
	BaseEnvironment string `json:"baseEnvironment,omitempty"`
	// Revised is set if this run made Revision.
	Revised bool `json:"-"`
	// Error is why the run failed; the objects have their own.
	Error   string   `json:"error,omitempty"`
	Objects []Object `json:"objects"`
	Stacks  []Stack  `json:"stacks,omitempty"`
	// Images contains the pinned references.
	Images     []string    `json:"images,omitempty"`
	Namespaces []Namespace `json:"namespaces,omitempty"`
	Records    []Recorded  `json:"records,omitempty"`
	Freezes    []Freeze    `json:"freezes,omitempty"`
	// Withheld names the units whose changes wait for the end of a hold.
	Withheld []string `json:"withheld,omitempty"`
	// Unknown names what `status` or `describe` could not tell for want of a right.
	Unknown []string `json:"unknown,omitempty"`
	// Ports are those that `forward` has opened.
	Ports []Port `json:"ports,omitempty"`
	// Files are those of an export.
	Files []File `json:"files,omitempty"`
	// Affected and Removed are nil unless the run compared the stacks with a base or with the records.
	Affected  []Affected `json:"affected,omitzero"`
	Removed   []Affected `json:"removed,omitzero"`
	Revisions []Revision `json:"revisions,omitempty"`
	// Runs has those of other targets that changed this one, or with no target those of the whole namespace.
	Runs        []Revision   `json:"runs,omitempty"`
	Experiments []Experiment `json:"experiments,omitempty"`
	// Rollback is what --rollback-on-failure did.
	Rollback *Result `json:"rollback,omitempty"`

	// Title is the label of what was run, for people.
	Title string `json:"-"`
	// EndedRecords names the targets whose records a delete removes.
	EndedRecords []string `json:"-"`
	// Applied has the live objects, masked, if the run was asked for them.
	Applied []manifest.Object `json:"-"`
}

// ResultVersion is the format of Result.
const ResultVersion = 1

// Action is what was, or would be, done with an object.
type Action string

// The actions.
const (
	Created    Action = "created"
	Configured Action = "configured"
	Unchanged  Action = "unchanged"
	Replaced   Action = "replaced"
	Restarted  Action = "restarted"
	Deleted    Action = "deleted"
	Pruned     Action = "pruned"
	Skipped    Action = "skipped"
	Failed     Action = "failed"
)

// Changes reports whether the action writes to the cluster.
func (a Action) Changes() bool { return a != Unchanged && a != Skipped && a != Failed }

// Object is the outcome for one object.
type Object struct {
	Unit       string `json:"unit"`
	APIVersion string `json:"apiVersion"`
	Kind       string `json:"kind"`
	Namespace  string `json:"namespace,omitempty"`
	Name       string `json:"name"`
	Action     Action `json:"action"`
	// Reason says why an object was skipped or is not ready, or what a change with no diff is for.
	Reason string `json:"reason,omitempty"`
	Error  string `json:"error,omitempty"`
	// Unchecked is set by a preview, and says why the server could not judge the object.
	Unchecked string `json:"unchecked,omitempty"`
	// Attempted is the file that contains the manifest of an object that failed.
	Attempted string `json:"attempted,omitempty"`
	// Hook is the event for which a hook ran.
	Hook string `json:"hook,omitempty"`
	// Drift is set if the cluster was edited, as opposed to the source.
	Drift bool        `json:"drift,omitempty"`
	Edits []diff.Edit `json:"edits,omitempty"`
	// Pending is set by `status` if the source has moved on.
	Pending bool `json:"pending,omitempty"`
	// Restarts contains the changed fields that make pods restart.
	Restarts []string `json:"restarts,omitempty"`
	// Omitted counts the fields that Compact took out of Restarts and Edits.
	Omitted int `json:"omitted,omitempty"`
	// Ready is set by `status` and `describe`.
	Ready *bool `json:"ready,omitempty"`
	// Guess says what evidence is lacking, if Ready is true only for want of it.
	Guess string `json:"guess,omitempty"`

	// Stack is the label of the unit's stack, if it is in one.
	Stack string `json:"-"`
	// Observed is set for an object that the run checks and never writes.
	Observed bool `json:"-"`
	// OnlyLabeled is set by a preview for an object that is adopted as it is.
	OnlyLabeled bool `json:"-"`
	// Unawaited is set on an object that failed as an earlier run had written it, without waiting.
	Unawaited bool `json:"-"`
	// Detail is text for people only: a diff, a description or a diagnosis.
	Detail string `json:"-"`
}

// NewObject starts the outcome for an object.
func NewObject(unit, apiVersion string, id manifest.ID, action Action) Object {
	return Object{Unit: unit, APIVersion: apiVersion, Kind: id.Kind, Namespace: id.Namespace, Name: id.Name, Action: action}
}

// Fail returns the outcome marked as failed.
func (o Object) Fail(err error) Object {
	o.Action, o.Error = Failed, err.Error()
	return o
}

// Title names the object to people.
func (o Object) Title() string {
	return manifest.ID{Kind: o.Kind, Namespace: o.Namespace, Name: o.Name}.String()
}

// Stack is the outcome of one stage.
type Stack struct {
	Label     string `json:"label"`
	Namespace string `json:"namespace,omitempty"`
	State     State  `json:"state,omitempty"`
	Detail    string `json:"detail,omitempty"`
	// After contains the labels of the stages that come first.
	After []string `json:"after,omitempty"`
	// Omitted counts the labels that Compact took out of After.
	Omitted int `json:"omitted,omitempty"`
	// Borrowed is set by `status`, and says why an apply would not write the stage.
	Borrowed string `json:"-"`
}

// NewStack returns the outcome of a stage.
func NewStack(stage *graph.Stage, state State, detail string) Stack {
	stack := Stack{Label: stage.Node.Name(), Namespace: stage.Node.Destination.Namespace, State: state, Detail: detail}
	for _, earlier := range stage.After {
		stack.After = append(stack.After, earlier.Node.Name())
	}
	return stack
}

// Namespace is a personal namespace.
type Namespace struct {
	Name     string `json:"name"`
	Owner    string `json:"owner"`
	LastUsed string `json:"lastUsed,omitempty"`
	Expires  string `json:"expires,omitempty"`
	Expired  bool   `json:"expired"`
	Removed  bool   `json:"removed,omitempty"`
}

// Port is one that `forward` has opened.
type Port struct {
	Namespace string `json:"namespace"`
	Service   string `json:"service"`
	Port      int    `json:"port"`
	Name      string `json:"name,omitempty"`
	LocalPort int    `json:"localPort"`
	URL       string `json:"url"`
}

// Differs reports whether any object was or would be changed.
func (r *Result) Differs() bool {
	return slices.ContainsFunc(r.Objects, func(object Object) bool { return object.Action.Changes() })
}

// ErrObjectsFailed stands for errors that the result's objects carry.
var ErrObjectsFailed = errors.New("some objects failed")

// Explain returns the message of a run's error, or of the first object that it stands for.
func (r *Result) Explain(err error) string {
	if i := slices.IndexFunc(r.Objects, func(object Object) bool { return object.Action == Failed }); i >= 0 {
		return r.Objects[i].Error
	}
	return err.Error()
}

// Failure returns ErrObjectsFailed if any did.
func (r *Result) Failure() error {
	if slices.ContainsFunc(r.Objects, func(object Object) bool { return object.Action == Failed }) {
		return ErrObjectsFailed
	}
	return nil
}

// ErrIncomplete marks the error of a run whose only fault is that holds, or for a rollback later runs, kept changes back.
var ErrIncomplete = errors.New("the release is incomplete")

package decide

import (
	"cmp"

	"rules_k8s_stack/tools/internal/applier/state"
	"rules_k8s_stack/tools/internal/base/command"
	"rules_k8s_stack/tools/internal/spec/graph"
)

// Verb is what the user asks for.
type Verb int

// The verbs. CreateOnly and Overwrite bear on the target's own objects; its dependencies are
// applied, since others may have put them there already.
const (
	Apply Verb = iota
	// CreateOnly refuses objects that exist.
	CreateOnly
	// Overwrite refuses objects that don't, and removes the fields that others added.
	Overwrite
	Delete
	// Test runs the test hooks.
	Test
	// Hold sets or lifts holds.
	Hold
	// Status is an Apply that nothing refuses, since it is not going to be run.
	Status
	// Describe only gathers the objects, and reads nothing.
	Describe
	// Affected goes by the records, and reads none of the objects that are declared.
	Affected
	// Restart replaces the pods of the workloads that are deployed.
	Restart
)

// Deploys reports whether a run puts a target's manifests in place, as opposed to acting on what is there.
func (v Verb) Deploys() bool { return v != Delete && v != Test && v != Hold && v != Restart }

// Prune is the --prune flag.
type Prune string

// The values of Prune.
const (
	// PruneAsDeclared leaves it to each target.
	PruneAsDeclared Prune = ""
	PruneNothing    Prune = "false"
	PruneMost       Prune = "true"
	// PruneAll includes Namespaces, CRDs and volumes.
	PruneAll Prune = "all"
)

// Policy holds the flags that bear on a decision.
type Policy struct {
	Verb Verb
	// Command is what the commands in messages start from.
	Command command.Line
	// Wait is nil to leave it to each target.
	Wait *bool

	Prune Prune
	Limits
	// AllowEmpty lets a target that declares nothing prune all that it had.
	AllowEmpty bool
	// DeleteContents names the Namespaces and CRDs that may go with all that they contain.
	DeleteContents []string
	// DropFields names the CRDs that may lose fields that are in use.
	DropFields []string
	// Fixture is the namespace of the test that is being cleaned up after, if any.
	Fixture string

	Adopt, NoHooks, CreateNamespace bool
	// ImagesChecked is set if a run has just seen all images in their registries, so that only those of changed units are asked for.
	ImagesChecked bool
	// Recreate allows deleting an object to change an immutable field.
	Recreate bool

	// Sequence, unless 0, refuses to overwrite a release with a higher one, or with ResetSequence replaces that.
	Sequence      uint64
	ResetSequence bool

	OnFreeze OnFreeze
	// IgnoreHolds treats held units like any other.
	IgnoreHolds bool
	// Hold is put on the selected units once the run has succeeded. For the verb Hold, nil lifts theirs.
	Hold *state.Hold
	// WithDeps has that verb cover the dependencies too, but for those that someone other than Author has held.
	WithDeps bool
	Author   string

	// RerunJobs lets a rollback run the Jobs of its revision again.
	RerunJobs bool
	// RestoreSecrets lets it bring back the values that were read at deploy time.
	RestoreSecrets bool
	// TrustHistory lets a rollback write and prune outside the namespace that keeps the revision.
	TrustHistory bool

	Canary CanaryPolicy

	// Finished holds the stages that the run has deployed before it was decided again.
	Finished map[*graph.Stage]bool
}

// Waits reports whether a run waits, where a target declares whether to.
func (p Policy) Waits(declared bool) bool { return *cmp.Or(p.Wait, &declared) }

// prunes reports whether a run prunes what a node no longer declares.
func (p Policy) prunes(node *graph.Node) bool {
	return p.Prune != PruneNothing && (p.Prune != PruneAsDeclared || node.Prunes())
}

// Limits bound the changes of one release, and so not those of the rollback that undoes it.
type Limits struct {
	// MaxPrune, if set, refuses a run that would delete more objects.
	MaxPrune *int
}

// CanaryPolicy holds the flags that bear on what a canary does.
type CanaryPolicy struct {
	// Skip promotes with no experiment, and Abort rejects the candidate of a running one.
	Skip, Abort bool
	// Off treats canaries as plain stacks, in GitOps mode too.
	Off bool
	// Step advances an experiment once, and does not wait.
	Step bool
	// Workspace is what a canary's directory is relative to.
	Workspace string
}

package decide

import (
	"cmp"
	"fmt"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"rules_k8s_stack/tools/internal/applier/event"
	"rules_k8s_stack/tools/internal/applier/state"
	"rules_k8s_stack/tools/internal/object/claim"
	"rules_k8s_stack/tools/internal/object/diff"
	"rules_k8s_stack/tools/internal/object/manifest"
	"rules_k8s_stack/tools/internal/object/redact"
)

// Action is what a step does with its object.
type Action string

// The actions on a declared object.
const (
	// Keep means that it is as declared already.
	Keep   Action = "keep"
	Create Action = "create"
	Update Action = "update"
	// Replace deletes it and creates it again, or removes the fields that others added.
	Replace Action = "replace"
	// Adopt updates an object that was another tool's, or another target's.
	Adopt Action = "adopt"
	// Roll has a workload replace its pods, and changes nothing that is declared.
	Roll Action = "restart"
	// Run creates a hook, and waits for its end.
	Run Action = "run"
	// Wait only checks that it is ready, and Skip not even that.
	Wait Action = "wait"
	Skip Action = "skip"
)

// The actions on an object that its owners let go of.
const (
	Remove Action = "delete"
	// Release takes our claims off it.
	Release Action = "release"
	// Retire hides a Secret of Helm's record from Helm.
	Retire Action = "retire"
	// Spare leaves it, recorded, for a later run to delete.
	Spare Action = "spare"
	// Forget drops it from the records: it is gone, has moved, or is not ours.
	Forget Action = "forget"
)

// Step is what a run does with one object.
type Step struct {
	*state.Object
	Action Action
	// Reason says why the object is left as it is. It is empty where that is not worth a word.
	Reason string
	// Refusal is why the step would fail.
	Refusal error
	// Owners are all that declare the object and that the run writes, or all that let go of it.
	Owners []*Owner

	// Meta is the live metadata, and Live the whole object if that was needed.
	Meta *metav1.ObjectMeta
	Live *manifest.Object

	// Ownership and the next three say how to write.
	Ownership diff.Ownership
	// Overwrite removes the fields that others added, and MayRecreate allows changing an immutable one.
	Overwrite, MayRecreate bool
	// MayExpire is set on a Job that was deployed as it is declared, and removes itself.
	// It can go between any two requests, and must not be run again for that.
	MayExpire bool

	// Growth is set on a StatefulSet whose templates change in size, and body where it keeps a size that its manifest lacks.
	Growth *diff.Growth
	body   *manifest.Object

	// Would is what the write comes to, by the server's dry run. If Unchecked says why the
	// server could not tell, it is a guess.
	Would     diff.Outcome
	Unchecked string
	// Retries is set if another step may lift a refusal, which the server takes a moment to notice.
	Retries bool
	// Drift is set if the cluster moved, not the source.
	Drift bool
	// Recorded is what an owner has recorded of this very manifest, or nil.
	Recorded *state.Entry

	// Hook is the event for which a hook runs, and Deletes when its object is deleted.
	Hook    string
	Deletes HookDeletion

	// Stamp is the time with which a Roll marks the pods.
	Stamp string

	// Remaining are the claims that a Release leaves.
	Remaining claim.Set

	// verified is set if Live, not just Meta, was found to match the manifest.
	verified bool
	// losesScaler is set if an autoscaler beside it goes, so that a count which was recorded may no longer do.
	losesScaler bool
	// hasRun is set on a Job that a rollback leaves out, so as not to run it again.
	hasRun bool
	// exempt is set on an object that a rollback leaves as it is.
	exempt   bool
	listings listings
	removal
}

// Writes reports whether the step applies a manifest that is no hook, or rolls a workload.
func (s *Step) Writes() bool {
	return s.Action == Create || s.Action == Update || s.Action == Replace || s.Action == Adopt || s.Action == Roll
}

// Changes reports whether the step writes to its object in any way.
func (s *Step) Changes() bool {
	return s.Writes() || s.Action == Run || s.Action == Remove || s.Action == Release || s.Action == Retire
}

func (s *Step) deletes() bool { return s.Action == Remove }

// isRemoval reports whether the object is one that its owners let go of.
func (s *Step) isRemoval() bool { return s.Manifest.Content == nil }

// deployed reports whether a run has finished applying this very manifest.
func (s *Step) deployed() bool { return s.Recorded != nil && s.Recorded.State != state.Pending }

// Unfinished reports whether a run wrote the object as it is, and then failed or died.
func (s *Step) Unfinished() bool { return s.Action == Keep && s.Recorded != nil && !s.deployed() }

// Expired reports whether the object is a Job that has removed itself.
func (s *Step) Expired() bool { return s.Action == Keep && s.Meta == nil }

// WasReady reports whether the object is unchanged, and an earlier run saw it ready.
func (s *Step) WasReady() bool {
	return s.Action == Keep && s.Recorded != nil && s.Recorded.State == state.Ready
}

// StillReady reports whether nothing at all has happened to such an object since.
func (s *Step) StillReady() bool {
	return s.Expired() || (s.WasReady() && s.Recorded.ReadyVersion == s.Meta.ResourceVersion)
}

// RemovesItself reports whether the object is declared to go once it has finished.
func (s *Step) RemovesItself() bool {
	return manifest.Field(s.Manifest.Content, "spec", "ttlSecondsAfterFinished") != nil
}

// Held returns the hold that keeps the run from writing the object, or nil.
func (s *Step) Held() *state.Hold {
	if at := slices.IndexFunc(s.Owners, func(o *Owner) bool { return o.Held != nil }); at >= 0 {
		return s.Owners[at].Held
	}
	return nil
}

// Errorf returns an error that names the target, the place and the object.
func (s *Step) Errorf(format string, args ...any) error {
	if s.isRemoval() {
		return fmt.Errorf("%s: %s: %w", s.Owners[0].Name(), s.ID, fmt.Errorf(format, args...))
	}
	return s.Unit.Errorf("%w", s.Manifest.Errorf(format, args...))
}

// Explain is Errorf for an error that may be nil.
func (s *Step) Explain(err error) error {
	if err == nil {
		return nil
	}
	return s.Errorf("%w", err)
}

// Outcome starts what a result says of the step.
func (s *Step) Outcome(action event.Action) event.Object {
	outcome := event.NewObject(s.Unit.Name(), s.Manifest.APIVersion(), s.ID, action)
	if s.isRemoval() {
		outcome.Unit, outcome.APIVersion = s.Owners[0].Name(), s.Ref.GroupVersion().String()
	}
	outcome.Stack, outcome.Hook, outcome.Observed = s.Unit.StackName(), s.Hook, s.Action == Wait
	return outcome
}

// Silent reports whether a result leaves the step out, unless it fails.
func (s *Step) Silent() bool { return s.isRemoval() && s.Action != Remove && s.Reason == "" }

// Report returns what a result says of the step, given what its write did or would do.
// A run and its preview both speak through it.
func (s *Step) Report(write diff.Outcome, secrets redact.Scrubber) event.Object {
	outcome := s.Outcome(event.Skipped)
	switch {
	case s.Refusal != nil:
		return outcome.Fail(s.Explain(s.Refusal))
	case s.Action == Keep:
		outcome.Action = event.Unchanged
	case s.Action == Run:
		outcome.Action = event.Created
	case s.Action == Roll:
		outcome.Action = event.Restarted
	case s.Action == Retire:
		outcome.Action, outcome.Reason = event.Configured, s.Reason
	case s.Action == Remove && s.pruned:
		outcome.Action = event.Pruned
	case s.Action == Remove:
		outcome.Action = event.Deleted
	case s.Writes():
		outcome.Action, outcome.Reason = event.Action(write.Action), cmp.Or(s.describeGrowth(), s.Reason)
		outcome.Restarts, outcome.Edits = secrets.Paths(diff.Restarts(write.Before, write.After)), write.Edits(s.Drift)
		for n, edit := range outcome.Edits {
			outcome.Edits[n].Fields = secrets.Paths(edit.Fields)
		}
		outcome.Drift = outcome.Action.Changes() && (s.Drift || len(outcome.Edits) > 0 || (write.Action == diff.Created && s.vanished()))
	default:
		outcome.Reason = s.Reason
	}
	return outcome
}

// vanished reports whether the object was there after a deploy, under any manifest, and meant to stay.
func (s *Step) vanished() bool {
	return s.ID.GroupKind() != manifest.Job && slices.ContainsFunc(s.Owners, func(o *Owner) bool {
		entry := o.entries[s.ID]
		return entry != nil && (entry.State == state.Applied || entry.State == state.Ready)
	})
}

package execute

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"

	"rules_k8s_stack/tools/internal/applier/decide"
	"rules_k8s_stack/tools/internal/applier/event"
	"rules_k8s_stack/tools/internal/applier/observe"
	"rules_k8s_stack/tools/internal/applier/state"
	"rules_k8s_stack/tools/internal/object/diff"
	"rules_k8s_stack/tools/internal/object/manifest"
)

// tell keeps and shows the outcome of a hook or a removal.
func (r *run) tell(outcome event.Object) {
	r.mutex.Lock()
	r.others = append(r.others, outcome)
	r.mutex.Unlock()
	r.Object(outcome)
}

// failure returns the outcome of a task that has failed.
func (r *run) failure(t *task, doing string, cause error, diagnosis string) event.Object {
	outcome := t.Outcome(event.Failed).Fail(t.Errorf("%s%w", doing, r.Target.Secrets.Error(t.client.Explain(cause))))
	outcome.Detail, outcome.Unawaited = r.scrub(diagnosis), t.Unawaited()
	if (t.result.Attempted && t.Action != decide.Roll) || t.Unfinished() {
		return r.withAttempt(t, outcome)
	}
	return outcome
}

// fail reports the failure of a declared object, once, and returns false.
func (r *run) fail(t *task, cause error, diagnosis string) bool {
	t.with(func() {
		if !t.result.Failed {
			restarts := t.outcome.Restarts // What was written and then fails has restarted its pods all the same.
			t.result.Failed, t.cause, t.outcome = true, cause, r.failure(t, "", cause, diagnosis)
			t.outcome.Restarts = restarts
			r.Object(t.outcome)
		}
	})
	return false
}

var unsafeInFileNames = regexp.MustCompile(`[^\w.-]`)

// withAttempt saves the manifest of an object that failed, masked, and adds the
// file's path to the outcome. What was rendered for this run is nowhere else.
func (r *run) withAttempt(t *task, failure event.Object) event.Object {
	path, err := r.saveAttempt(t)
	if err != nil {
		r.Warn("%v", t.Errorf("saving the manifest that was attempted: %w", err))
		return failure
	}
	failure.Attempted = path
	failure.Error += "\nThe manifest that was attempted is in " + path
	return failure
}

func (r *run) saveAttempt(t *task) (string, error) {
	text, err := diff.Text(r.Target.Secrets, &t.Manifest)
	if err != nil {
		return "", err
	}
	name := unsafeInFileNames.ReplaceAllString(strings.ToLower(t.ID.Kind)+"-"+t.ID.Name, "_")
	// Bazel removes a test's temporary files, and keeps its outputs.
	directory := cmp.Or(os.Getenv("TEST_UNDECLARED_OUTPUTS_DIR"), os.TempDir())
	file, err := os.CreateTemp(directory, "k8s-stack-"+name[:min(len(name), 60)]+"-*.yaml")
	if err != nil {
		return "", err
	}
	_, err = file.WriteString(text)
	return file.Name(), cmp.Or(err, file.Close())
}

// refuse returns the error of a change set that must not be carried out, or nil.
func (r *run) refuse() error {
	refused := r.Refused()
	if len(refused) == 0 {
		return errors.Join(r.Refusals...)
	}
	r.warnOf(r.Warnings)
	for _, s := range refused {
		t := r.tasks[s]
		if t.outcome = s.Report(s.Would, r.Target.Secrets); s.Served && s.Would.After != nil { // It was sent.
			t.outcome = r.withAttempt(t, t.outcome)
		}
		if t.result.Failed = true; !slices.Contains(r.Steps, s) {
			r.others = append(r.others, t.outcome)
		}
	}
	r.result.Stacks = nil
	for _, stage := range r.Stages {
		stack := event.NewStack(stage.Stage, event.NotRun, "the run was refused")
		if earlier, finished := r.earlier.stacks[stage.Stage]; finished {
			stack = earlier
		}
		if failed := r.firstFailure(stage); failed != nil {
			stack.State, stack.Detail = event.StepFailed, failed.ID.String()+" was refused"
		}
		r.states[stage.Stage], r.result.Stacks = stack, append(r.result.Stacks, stack)
	}
	r.gatherOutcomes()
	summary := "nothing was changed"
	if r.isDecidedAgain() {
		summary = "its dependencies were deployed, but the charts that look them up were then refused; fix the errors above, and apply again"
	} else if slices.ContainsFunc(r.Changes(), func(s *decide.Step) bool { return s.Unit != refused[0].Unit }) {
		summary += "; fix the errors above, or choose the other targets with --only"
	}
	return errors.Join(event.ErrObjectsFailed, errors.Join(r.Refusals...), r.Root.Errorf("%s", summary))
}

func (r *run) gatherOutcomes() {
	gathered := make(map[*task]bool, len(r.tasks))
	r.result.Objects = slices.Grow(r.result.Objects, len(r.tasks))
	for _, stage := range r.Stages {
		for _, t := range r.tasksOf(stage.Steps) {
			if t.outcome.Action == "" {
				t.outcome = t.Outcome(event.Skipped)
				t.outcome.Reason = r.states[stage.Stage].Detail
			}
			if !gathered[t] {
				gathered[t], r.result.Objects = true, append(r.result.Objects, t.outcome)
			}
		}
	}
	r.result.Objects = append(r.result.Objects, r.others...)
}

// report completes the result, and says what is left to say.
func (r *run) report(ctx context.Context, succeeded bool, recording error) {
	if r.reported = true; r.Policy.Verb == decide.Delete {
		for _, kept := range r.Steps {
			r.tell(kept.Report(diff.Outcome{}, r.Target.Secrets))
		}
		if succeeded {
			r.result.EndedRecords = r.EndedRecords()
		}
		if len(r.others)+len(r.result.EndedRecords) == 0 && succeeded {
			r.Note("%s has nothing in namespace %q of %s", r.Root.Name(), r.Root.Destination.Namespace, r.ClusterOf(r.Root))
		}
	}
	r.gatherOutcomes()
	r.reportHolds(ctx, succeeded, recording)
	if !r.Policy.Verb.Deploys() {
		return
	}
	r.showNotes()
	r.reportRevision(ctx)
	stale, _ := observe.Ask(ctx, r.Decision, func(in *state.Inquiry) []string { return r.NotRestarted(in, r.result.Objects) })
	r.warnOf(stale)
}

// showNotes shows those of charts, and says what was guessed.
func (r *run) showNotes() {
	for _, owner := range r.Owners {
		if r.completed[owner] && owner.Notes() != "" {
			r.Note("Notes of %s:\n%s", owner.Name(), r.Target.Secrets.Manifest(owner.Notes()))
		}
	}
	r.warnOfGuesses()
}

// warnOfGuesses names what counted as ready for want of evidence.
func (r *run) warnOfGuesses() {
	var lines []string
	for _, waiter := range r.waiters {
		lines = append(lines, waiter.Guesses.Lines()...)
	}
	slices.Sort(lines)
	for _, line := range lines {
		r.Warn("%s", r.scrub(line))
	}
}

// recordOf returns an owner's record as the run has left it.
func (r *run) recordOf(ctx context.Context, owner *decide.Owner) *state.Record {
	if records, err := r.Store(ctx, owner); err == nil {
		return cmp.Or(records.Get(owner.ID), owner.Record)
	}
	return owner.Record
}

// reportRevision gives a pipeline what it needs to undo the run.
func (r *run) reportRevision(ctx context.Context) {
	root := r.Owner(r.Root)
	if root == nil {
		return
	}
	record := r.recordOf(ctx, root)
	r.result.Revision, r.result.ID, r.result.Namespace, r.result.Revised = record.Revision, record.CurrentID(), root.Namespace, r.Revises
	if undo := record.History.Undo(); undo.CanBeRestored() && r.Revises {
		r.result.RollbackTo = undo.Number
	}
}

// returnApplied gives the result the live objects.
func (r *run) returnApplied(ctx context.Context) (err error) {
	if r.result.Applied, err = r.Applied(ctx, func(s *decide.Step) *manifest.Object { return r.tasks[s].live() }); err != nil {
		return fmt.Errorf("the run succeeded, but its objects could not be read for -o yaml: %w", err)
	}
	return nil
}

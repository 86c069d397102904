package cli

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"rules_k8s_stack/tools/internal/applier/decide"
	"rules_k8s_stack/tools/internal/applier/event"
	"rules_k8s_stack/tools/internal/applier/execute"
	"rules_k8s_stack/tools/internal/applier/load"
	"rules_k8s_stack/tools/internal/applier/observe"
	"rules_k8s_stack/tools/internal/spec/graph"
)

var (
	errNoRevision = errors.New("this run changed nothing")
	errNoCure     = errors.New("this run changed nothing, and the latest revision did not change the objects that failed; " +
		"to restore an earlier one, find it with `history` and run `rollback N`")
)

// undoFailure rolls back the revision that has just failed, if that was asked for, or says why not.
func (in *invocation) undoFailure(ctx context.Context, failure error) error {
	if failure == nil || errors.Is(failure, event.ErrIncomplete) || !in.rollBackOnFailure || !in.verb.releases {
		return failure
	}
	if ctx.Err() != nil {
		in.printer.Note("there is no rollback, since the run was stopped")
		return failure
	}
	undone := &event.Result{Version: event.ResultVersion, Verb: "rollback", Objects: []event.Object{}}
	p, err := in.undo(ctx, undone)
	switch {
	case errors.Is(err, errNoRevision), errors.Is(err, errNoCure), errors.Is(err, load.ErrNoGoodRevision):
		in.printer.Note("there is no rollback: %v", err)
		return failure
	case err != nil:
		in.result.Rollback, undone.Error = undone, undone.Explain(err)
		if p != nil {
			adviseFinishing(undone, in.rollbackCommand(p))
		}
		return errors.Join(failure, fmt.Errorf("the rollback failed too: %s", undone.Error))
	}
	in.result.Rollback, undone.OK = undone, true
	if exceptions := p.Exceptions(); undone.Revised && len(exceptions) > 0 {
		in.printer.Note("revision %d failed, and is undone: %s, and the rest as %s did",
			in.result.Revision, decide.ListSome(exceptions, 3), undone.RestoredName())
	} else if undone.Revised {
		in.printer.Note("revision %d failed, and %s is back", in.result.Revision, undone.RestoredName())
	}
	return failure
}

// adviseFinishing names the command that finishes a failed rollback. Repeating this one would deploy the broken release again.
func adviseFinishing(undone *event.Result, command string) {
	advice := strings.NewReplacer("this command again", "`"+command+"`")
	for i := range undone.Objects {
		undone.Objects[i].Error = advice.Replace(undone.Objects[i].Error)
	}
	if undone.Error = advice.Replace(undone.Error); !strings.Contains(undone.Error, command) {
		undone.Error += "\nFix that, then run `" + command + "` to finish the rollback"
	}
}

// undo returns where it went back to, or nil if it could not tell.
func (in *invocation) undo(ctx context.Context, undone *event.Result) (*load.Revision, error) {
	if !in.result.Revised && (in.result.Revision == 0 || len(failedObjects(&in.result)) == 0) {
		return nil, errNoRevision
	}
	p, err := in.planRollback(ctx, load.Wish{OwnRun: true})
	if err != nil {
		return nil, err
	}
	if p.From() != in.result.Revision {
		return nil, fmt.Errorf("another run has made revision %d meanwhile", p.From())
	}
	options := undoing(in.deploy)
	if in.result.Revised { // A freeze that has come since must not keep the broken release in place.
		options.OnFreeze = decide.BreakFreeze
	}
	// The run only waited for what an earlier one wrote without waiting, so that release has failed.
	if !in.result.Revised {
		if p.FromRollback() {
			return nil, errNoCure
		}
		options.UndoesFailure, options.Check = true, cures(failedObjects(&in.result))
	}
	if in.result.Revised && p.Earlier() != 0 {
		if earlier, err := in.undoUnawaited(ctx, p.Earlier(), options, undone); !errors.Is(err, errNoCure) {
			return earlier, err
		}
	}
	return p, in.restore(ctx, p, graph.Selection{IncludeBorrowed: true}, options, undone)
}

// undoUnawaited goes back past the previous release too, if that wrote what has now failed and didn't wait for it.
func (in *invocation) undoUnawaited(
	ctx context.Context, number int, options execute.Options, undone *event.Result,
) (*load.Revision, error) {
	var failed []string
	for _, object := range in.result.Objects {
		if object.Unawaited {
			failed = append(failed, object.Title())
		}
	}
	if len(failed) == 0 {
		return nil, errNoCure
	}
	p, err := in.planRollback(ctx, load.Wish{Number: number})
	if err != nil {
		return nil, err
	}
	options.UndoesFailure, options.Check = true, cures(failed)
	return p, in.restore(ctx, p, graph.Selection{IncludeBorrowed: true}, options, undone)
}

// undoing returns the options of a rollback, given those of the release that it undoes.
func undoing(release execute.Options) execute.Options {
	options := release
	options.ReturnsApplied = false
	options.Yes = true // It was confirmed along with the release.
	// These were about the release's own changes. The rollback must remove all that it added, and no data.
	options.Check, options.Limits, options.AllowEmpty = nil, decide.Limits{}, false
	if options.Prune == decide.PruneAll {
		options.Prune = decide.PruneMost
	}
	return options
}

func failedObjects(result *event.Result) (titles []string) {
	for _, object := range result.Objects {
		if object.Action == event.Failed && !object.Observed {
			titles = append(titles, object.Title())
		}
	}
	return titles
}

// cures refuses a rollback that restores none of the objects that failed, and prunes none.
func cures(failed []string) func(context.Context, *observe.Decision) error {
	return func(_ context.Context, d *observe.Decision) error {
		if !d.Cures(failed) {
			return errNoCure
		}
		return nil
	}
}

package cli

import (
	"cmp"
	"context"

	"rules_k8s_stack/tools/internal/applier/event"
	"rules_k8s_stack/tools/internal/applier/state"
	"rules_k8s_stack/tools/internal/applier/store"
)

func history(ctx context.Context, in *invocation) error {
	home, err := in.home(ctx)
	if err != nil {
		return err
	}
	in.result.Namespace = home.Namespace
	id := cmp.Or(in.id, home.ID)
	if id == "" {
		records, err := store.Open(ctx, home.Client, home.Namespace)
		if err != nil {
			return err
		}
		in.showTimeline(records, nil)
		return records.CheckAll()
	}
	records, found, err := home.Record(ctx, id)
	if err != nil {
		return err
	}
	in.result.Revision, in.result.ID = found.Revision, found.CurrentID()
	if undo := found.History.WithoutIdleEnd().Previous(); undo.CanBeRestored() {
		in.result.RollbackTo = undo.Number
	}
	in.showTimeline(records, found)
	return nil
}

// showTimeline lists the runs that changed a target, or with nil those of the whole namespace.
func (in *invocation) showTimeline(from *store.Store, target *state.Record) {
	records := from.Records()
	var timeline []event.Revision
	for _, moment := range records.Timeline(from.Namespace, target) {
		entry := event.NewRevision(moment.Revision)
		if moment.Back != nil {
			entry.RestoresRun = records.NameOf(*moment.Back, from.Namespace)
		}
		if target != nil && moment.Target == (state.Ref{ID: target.ID, Namespace: from.Namespace}) {
			in.result.Revisions = append(in.result.Revisions, entry)
		} else {
			entry.Run = records.NameOf(moment.RunOf(moment.Target), from.Namespace)
			in.result.Runs = append(in.result.Runs, entry)
		}
		timeline = append(timeline, entry)
	}
	if len(timeline) == 0 {
		in.printer.Note("no revisions are recorded in namespace %q", from.Namespace)
		return
	}
	in.printer.History(timeline)
}

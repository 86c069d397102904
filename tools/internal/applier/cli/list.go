package cli

import (
	"context"
	"errors"
	"slices"

	"rules_k8s_stack/tools/internal/applier/event"
	"rules_k8s_stack/tools/internal/applier/load"
	"rules_k8s_stack/tools/internal/applier/overview"
	"rules_k8s_stack/tools/internal/applier/store"
)

// listFlags are those of list.
type listFlags struct{ units, everywhere bool }

func (in *invocation) storesToList(ctx context.Context, home load.Home) ([]*store.Store, error) {
	if in.list.everywhere {
		return store.OpenAll(ctx, home.Client)
	}
	opened, err := store.Open(ctx, home.Client, home.Namespace)
	if err != nil {
		return nil, err
	}
	return []*store.Store{opened}, nil
}

func list(ctx context.Context, in *invocation) error {
	home, err := in.home(ctx)
	if err != nil {
		return err
	}
	stores, problems := in.storesToList(ctx, home)
	if problems != nil && len(stores) == 0 {
		return problems
	}
	records := overview.Records{}
	for _, each := range stores {
		records[each.Namespace], problems = each.Records(), errors.Join(problems, each.CheckAll())
	}
	records.Follow(ctx, home.Client)
	verdicts, err := overview.Judge(ctx, home.Client, records, in.list.everywhere)
	if err != nil {
		return err
	}
	for _, each := range stores {
		in.result.Records = append(in.result.Records, overview.Summarize(records, each.Namespace, verdicts, home.Client.Now())...)
		if each.Freeze.InForce(home.Client.Now()) {
			in.result.Freezes = append(in.result.Freezes, event.NewFreeze(each.Namespace, each.Freeze))
		}
	}
	shown := slices.DeleteFunc(slices.Clone(in.result.Records), func(record event.Recorded) bool { return !record.Target && !in.list.units })
	in.printer.List(shown, in.list.everywhere)
	in.printer.Freezes(&in.result)
	for _, record := range shown {
		if record.Reason != "" && record.Target && in.output != "json" {
			in.printer.Note("%s: %s", record.ID, record.Reason)
		}
	}
	return problems
}

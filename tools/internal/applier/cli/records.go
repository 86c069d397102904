package cli

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"rules_k8s_stack/tools/internal/applier/load"
	"rules_k8s_stack/tools/internal/applier/store"
)

// home returns the cluster and namespace of the Bazel target, or of the flags.
func (in *invocation) home(ctx context.Context) (load.Home, error) {
	return in.recorded().Home(ctx, load.Options{Overrides: in.overrides, Access: in.access, Jobs: in.deploy.Jobs, Reporter: in.printer})
}

// stayHome guards a verb that changes a home by its records, which know nothing of this run's environment.
func (in *invocation) stayHome(home load.Home) error {
	if in.selection.IncludeBorrowed {
		return nil
	}
	return home.RefuseIfBorrowed()
}

func namespaces(ctx context.Context, in *invocation) error {
	home, err := in.home(ctx)
	if err == nil {
		err = home.CheckIdentity(ctx)
	}
	if err != nil {
		return err
	}
	if err := in.checkExpiredCount(ctx, home); err != nil {
		return err
	}
	in.result.Namespaces, err = store.ListPersonal(ctx, home.Client, time.Now(), in.removeExpired && !in.isDryRun())
	rows := [][]string{{"NAME", "OWNER", "LAST USED", "EXPIRES", "STATE"}}
	for _, found := range in.result.Namespaces {
		state := "active"
		if found.Removed {
			state = "removed"
		} else if found.Expired {
			state = "expired"
		}
		rows = append(rows, []string{found.Name, found.Owner, found.LastUsed, cmp.Or(found.Expires, "never"), state})
	}
	if err == nil || len(rows) > 1 {
		in.printer.Table(rows)
	}
	return err
}

// checkExpiredCount applies --max-prune to --remove-expired.
func (in *invocation) checkExpiredCount(ctx context.Context, home load.Home) error {
	if !in.removeExpired || in.maxPrune < 0 {
		return nil
	}
	all, err := store.ListPersonal(ctx, home.Client, time.Now(), false)
	count := 0
	for _, found := range all {
		if found.Expired {
			count++
		}
	}
	if err == nil && count > in.maxPrune {
		err = fmt.Errorf("this would delete %d namespaces, and --max-prune is %d, so nothing was changed; `%s` lists them",
			count, in.maxPrune, in.deploy.Command.For("namespaces"))
	}
	return err
}

package cli

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"rules_k8s_stack/tools/internal/applier/store"
)

func namespaces(ctx context.Context, in *invocation) error {
	home, err := in.checkedHome(ctx)
	if err != nil {
		return err
	}
	all, err := store.ListPersonal(ctx, home.Client)
	if err != nil {
		return err
	}
	expired := slices.DeleteFunc(slices.Clone(all), func(found store.ListedNamespace) bool { return !found.Expired })
	if in.removeExpired && in.maxPrune >= 0 && len(expired) > in.maxPrune {
		return fmt.Errorf("this would delete %d namespaces, and --max-prune is %d, so nothing was changed; `%s` lists them",
			len(expired), in.maxPrune, in.deploy.Command.For("namespaces"))
	}
	rows := [][]string{{"NAME", "OWNER", "LAST USED", "EXPIRES", "STATE"}}
	for _, found := range all {
		if found.Expired && in.removeExpired && !in.isDryRun() && err == nil {
			err = found.Remove(ctx, home.Client)
		}
		state := "active"
		if found.Removed {
			state = "removed"
		} else if found.Expired {
			state = "expired"
		}
		in.result.Namespaces = append(in.result.Namespaces, found.Namespace)
		rows = append(rows, []string{found.Name, found.Owner, found.LastUsed, cmp.Or(found.Expires, "never"), state})
	}
	in.printer.Table(rows)
	return err
}

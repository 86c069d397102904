package cli

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"rules_k8s_stack/tools/internal/applier/execute"
	"rules_k8s_stack/tools/internal/applier/load"
	"rules_k8s_stack/tools/internal/applier/store"
)

// lifting is the marks to take off one namespace.
type lifting struct {
	load.Home
	marks []string
}

func unprotect(ctx context.Context, in *invocation) error {
	home, err := in.homeToChange(ctx)
	if err != nil {
		return err
	}
	liftings, err := findMarks(ctx, home)
	if err != nil {
		return err
	}
	if len(liftings) == 0 {
		in.printer.Note("namespace %q of %s is not protected", home.Namespace, home.Client)
		return nil
	}
	var parts []string
	for _, l := range liftings {
		parts = append(parts, fmt.Sprintf("of %s from namespace %q of %s", strings.Join(l.marks, " and "), l.Namespace, l.Client))
	}
	what := "This lifts the protection " + strings.Join(parts, ", and ")
	if in.isDryRun() {
		in.printer.Note("%s (dry run)", what)
		return nil
	}
	if !in.deploy.Yes {
		if err := execute.Confirm(in.printer, what, home.Namespace); err != nil {
			return err
		}
	}
	for _, l := range liftings {
		left, err := store.Unprotect(ctx, l.Client, l.Namespace, l.marks)
		if err != nil {
			return err
		}
		if left.IsProtected() {
			in.printer.Note("namespace %q is still protected by %s", l.Namespace, left)
		} else {
			in.printer.Note("namespace %q is no longer protected", l.Namespace)
		}
	}
	return nil
}

// findMarks finds those of the target's environment in all of the target's namespaces. If the home has
// only others, as after a rename, it finds those. The home comes last, so that it tells a second run the same.
func findMarks(ctx context.Context, home load.Home) (liftings []lifting, _ error) {
	atHome, err := store.ProtectionOf(ctx, home.Client, home.Namespace)
	if err != nil {
		return nil, home.Client.Explain(err)
	}
	wanted := atHome.Environments
	if own := home.EnvironmentID(); atHome.Has(own) || !atHome.IsProtected() {
		wanted = []string{own}
	}
	others, err := home.Others()
	if err != nil {
		return nil, err
	}
	for _, other := range others {
		found, err := store.ProtectionOf(ctx, other.Client, other.Namespace)
		if err != nil {
			return nil, other.Client.Explain(err)
		}
		if marks := slices.DeleteFunc(slices.Clone(wanted), func(id string) bool { return !found.Has(id) }); len(marks) > 0 {
			liftings = append(liftings, lifting{other, marks})
		}
	}
	if atHome.IsProtected() {
		liftings = append(liftings, lifting{home, wanted})
	}
	return liftings, nil
}

package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"rules_k8s_stack/tools/internal/applier/decide"
	"rules_k8s_stack/tools/internal/applier/event"
	"rules_k8s_stack/tools/internal/applier/load"
	"rules_k8s_stack/tools/internal/applier/state"
	"rules_k8s_stack/tools/internal/applier/store"
)

func freeze(ctx context.Context, in *invocation) error {
	if strings.TrimSpace(in.hold.reason) == "" {
		return errors.New("a freeze needs --reason, which tells others why their runs are refused")
	}
	terms, err := in.hold.terms("freeze")
	if err != nil {
		return err
	}
	return in.setFreeze(ctx, terms)
}

func unfreeze(ctx context.Context, in *invocation) error { return in.setFreeze(ctx, nil) }

// setFreeze goes on past a namespace that fails: in an incident, most of a freeze is better than none.
func (in *invocation) setFreeze(ctx context.Context, terms *state.Hold) error {
	if in.id != "" || len(in.files) > 0 || in.isNarrowed() {
		return fmt.Errorf("%s covers whole namespaces, so it takes no --id, -f, --only, --shallow or --selector; "+
			"name one with -n, or `hold` single units", in.verb.name)
	}
	home, err := in.homeToChange(ctx)
	if err != nil {
		return err
	}
	others, err := home.Others()
	if err != nil {
		return err
	}
	in.result.DryRun = in.isDryRun()
	err = in.setFreezeOf(ctx, home, terms)
	for _, other := range others {
		if failure := in.setFreezeOf(ctx, other, terms); apierrors.IsNotFound(failure) {
			in.printer.Warn("%s has no namespace %q yet, so that is not frozen", other.Client, other.Namespace)
		} else {
			err = errors.Join(err, failure)
		}
	}
	return err
}

func (in *invocation) setFreezeOf(ctx context.Context, home load.Home, terms *state.Hold) error {
	old, err := store.FreezeOf(ctx, home.Client, home.Namespace) // This also sets the client's clock.
	var wanted *state.Freeze
	if terms = in.hold.byClockOf(home.Client, terms); terms != nil {
		wanted = &state.Freeze{Who: terms.Who, Reason: terms.Reason, At: terms.At, Until: terms.Until}
	}
	is := "is"
	if in.isDryRun() {
		is, err = "would be", home.Client.Explain(err)
	} else {
		old, err = store.SetFreeze(ctx, home.Client, home.Namespace, wanted)
	}
	if err != nil {
		return err
	}
	place, wasFrozen := fmt.Sprintf("namespace %q of %s", home.Namespace, home.Client), old.InForce(home.Client.Now())
	if wasFrozen && old.Who != in.deploy.Author {
		in.printer.Warn("this ends someone else's freeze: %s was %s", place, old)
	}
	// Nothing else keeps those that are no revisions, so one that has run out or is replaced tells of them too.
	for _, breach := range cmp.Or(old, &state.Freeze{}).Breaches {
		in.printer.Note("the freeze was broken at %s", breach)
	}
	switch {
	case wanted != nil:
		in.result.Freezes = append(in.result.Freezes, event.NewFreeze(home.Namespace, wanted))
		in.printer.Note("%s %s %s", place, is, wanted)
	case wasFrozen:
		in.printer.Note("%s %s no longer frozen", place, is)
	default:
		in.printer.Note("%s is not frozen", place)
	}
	return nil
}

// refuseFrozen guards a verb that changes a namespace with no change set.
func (in *invocation) refuseFrozen(records *store.Store) error {
	if !records.Freeze.InForce(records.Client.Now()) || in.deploy.OnFreeze == decide.BreakFreeze {
		return nil
	}
	return fmt.Errorf("namespace %q of %s is %s\nNothing was changed. %s", records.Namespace, records.Client, records.Freeze, decide.FreezeAdvice)
}

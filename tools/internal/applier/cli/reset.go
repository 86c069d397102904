package cli

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"rules_k8s_stack/tools/internal/applier/decide"
	"rules_k8s_stack/tools/internal/applier/event"
	"rules_k8s_stack/tools/internal/applier/execute"
	"rules_k8s_stack/tools/internal/applier/load"
	"rules_k8s_stack/tools/internal/applier/store"
	"rules_k8s_stack/tools/internal/cluster/apply"
)

// reset removes the user's personal namespace. Its targets go first and in order, so that
// operators see their resources off, and nothing cluster-scoped is left without a record.
func reset(ctx context.Context, in *invocation) error {
	home, err := in.checkedHome(ctx)
	if err != nil {
		return err
	}
	namespace, err := home.Personal()
	if err != nil {
		return err
	}
	live, err := namespace.Find(ctx)
	if err != nil {
		return err
	}
	if live == nil {
		in.printer.Note("%s has no namespace %q", namespace.Client, namespace.Name)
		return nil
	}
	if live.DeletionTimestamp == nil {
		if err := in.deleteTargets(ctx, namespace); err != nil {
			return err
		}
	}
	if in.result.DryRun = in.isDryRun(); in.result.DryRun {
		in.printer.Note("would remove namespace %q of %s, with all that is in it", namespace.Name, namespace.Client)
		return nil
	}
	if live.DeletionTimestamp == nil {
		if err := namespace.Remove(ctx, live); err != nil {
			return err
		}
	}
	if in.deploy.Wait != nil && !*in.deploy.Wait {
		in.printer.Note("the namespace %q is being removed", namespace.Name)
		return nil
	}
	timeout := cmp.Or(in.deploy.Timeout, 5*time.Minute)
	ctx, cancel := context.WithTimeoutCause(ctx, timeout, fmt.Errorf("timed out after %s", timeout))
	defer cancel()
	if err := apply.AwaitGone(ctx, namespace.Client, namespace.Ref(), live.UID); err != nil {
		return fmt.Errorf("namespace %q: %w", namespace.Name, namespace.Client.Explain(err))
	}
	in.printer.Note("removed the namespace %q; the next apply creates it again", namespace.Name)
	return nil
}

// deleteTargets deletes all that the namespace has records of.
func (in *invocation) deleteTargets(ctx context.Context, namespace store.PersonalNamespace) error {
	records, err := store.Open(ctx, namespace.Client, namespace.Name)
	if err != nil {
		return err
	}
	if records.Protection.IsProtected() {
		return fmt.Errorf("namespace %q of %s is protected by %s, so nothing was changed",
			namespace.Name, namespace.Client, records.Protection)
	}
	if err := in.refuseFrozen(records); err != nil {
		return err
	}
	if err := records.CheckAll(); err != nil {
		in.printer.Warn("cluster-scoped objects may be left: %v", err)
	}
	source, options := in.recorded(), in.deploy
	source.Personal, options.Policy = true, decide.Policy{Verb: decide.Delete, Prune: decide.PruneAll, IgnoreHolds: true, Wait: options.Wait}
	options.OnFreeze, options.Command = in.deploy.OnFreeze, in.deploy.Command
	loading := load.Options{Overrides: in.overrides, Access: in.access, Deletes: true, Jobs: options.Jobs, Reporter: in.printer}
	loading.Overrides.Namespace = namespace.Name
	for _, source.ID = range records.Roots() {
		if in.isDryRun() {
			in.printer.Note("would delete %s", source.ID)
			continue
		}
		result := event.Result{Verb: in.verb.name}
		t, err := load.Load(ctx, source, loading)
		if err == nil {
			err = execute.Run(ctx, t, options, &result)
		}
		if in.result.Objects = append(in.result.Objects, result.Objects...); err != nil {
			return err
		}
	}
	return nil
}

package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"rules_k8s_stack/tools/internal/applier/decide"
	"rules_k8s_stack/tools/internal/applier/event"
	"rules_k8s_stack/tools/internal/applier/execute"
	"rules_k8s_stack/tools/internal/applier/load"
	"rules_k8s_stack/tools/internal/spec/graph"
)

// parseRun takes N or ID@N, as `history` lists them.
func parseRun(argument string) (wish load.Wish, err error) {
	if argument == "" {
		return wish, nil
	}
	at := strings.LastIndex(argument, "@")
	wish.Of = argument[:max(at, 0)]
	if wish.Number, err = strconv.Atoi(argument[at+1:]); err != nil || wish.Number < 1 {
		return wish, fmt.Errorf("rollback takes the number of a revision, or ID@NUMBER, not %q; `history` lists them", argument)
	}
	return wish, nil
}

func rollBack(ctx context.Context, in *invocation) error {
	wish, err := parseRun(in.argument)
	if err != nil {
		return err
	}
	if in.dryRun == "client" || in.selection.Selector != "" || len(in.overrides.Set) > 0 {
		return errors.New("rollback restores whole units from the cluster's records, so it takes no --dry-run=client, --selector or --set")
	}
	hold, err := in.hold.wantedAfterRollback()
	if err != nil {
		return err
	}
	in.deploy.Hold = hold
	if in.built == nil && in.id == "" { // Only the argument names the target.
		in.deploy.Command = in.deploy.Command.With("--id=" + wish.Of)
	}
	restoring, err := in.planRollback(ctx, wish)
	if err != nil {
		return err
	}
	if err := in.restore(ctx, restoring, in.selection, in.deploy, &in.result); err != nil {
		return err
	}
	if err := in.borrowAgain(ctx); err != nil {
		return err
	}
	return errors.Join(in.incomplete(restoring), in.leftRetired(restoring))
}

// incompleteRollback is an event.ErrIncomplete in other words.
type incompleteRollback struct{ error }

func (incompleteRollback) Is(other error) bool { return other == event.ErrIncomplete }

// incomplete returns the error of a rollback that left what it could be made to undo, or all that it was to undo.
func (in *invocation) incomplete(p *load.Revision) error {
	switch all, forceable := p.Left(); {
	case len(forceable) > 0:
		only := make([]string, len(forceable))
		for i, name := range forceable {
			only[i] = "--only=" + name
		}
		return incompleteRollback{fmt.Errorf("the rollback is incomplete: it skipped %s, which other targets have deployed since; "+
			"to roll that back too, run `%s`", strings.Join(forceable, ", "), in.rollbackCommand(p, only...))}
	case len(all) > 0 && len(in.selection.Only) == 0 && !p.RestoresAny():
		return incompleteRollback{fmt.Errorf("the rollback is incomplete: it cannot restore %s; apply the sources that you want",
			strings.Join(all, ", "))}
	default:
		return nil
	}
}

// leftRetired returns the error of a rollback that cannot bring back what `removed` has pruned.
func (in *invocation) leftRetired(p *load.Revision) error {
	retired := p.Retired()
	if len(retired) == 0 || len(in.selection.Only) > 0 {
		return nil
	}
	id, namespace := in.addressOf(p)
	return incompleteRollback{fmt.Errorf("the rollback is incomplete: it cannot restore %s, which had already left `deps` in %s "+
		"and was pruned later; to get it back, move it from `removed` to `deps` and apply, or roll back to a revision that "+
		"still had it in `deps`, which `%s` lists",
		strings.Join(retired, ", "), p.Name(), in.deploy.Command.ForRecord(id, namespace, "history"))}
}

// rollbackFlags are those that a later rollback needs as this run had them.
var rollbackFlags = strings.Fields("trust-history ignore-holds restore-secrets rerun-jobs yes")

// addressOf leaves out a namespace that the target finds by itself, since a protected environment may refuse --namespace.
func (in *invocation) addressOf(p *load.Revision) (id, namespace string) {
	if id, namespace = p.Address(); in.built != nil && len(in.overrides.Set) == 0 {
		return id, ""
	}
	return id, namespace
}

// rollbackCommand returns the command that goes back to the same run as p, whatever has been recorded since.
func (in *invocation) rollbackCommand(p *load.Revision, more ...string) string {
	id, namespace := in.addressOf(p)
	line := in.deploy.Command.Without("set").With(in.givenFlags(rollbackFlags)...)
	return line.ForRecord(id, namespace, "rollback", append([]string{cmp.Or(p.Run, strconv.Itoa(p.To.Number))}, more...)...)
}

func (in *invocation) planRollback(ctx context.Context, wish load.Wish) (*load.Revision, error) {
	home, err := in.home(ctx)
	if err != nil {
		return nil, err
	}
	id := cmp.Or(in.id, home.ID, wish.Of)
	if id == "" {
		return nil, errors.New("rollback needs --id ID, a bundle, a Bazel target, or a run as ID@NUMBER; `history` lists the runs")
	}
	if err := in.stayHome(home); err != nil {
		return nil, err
	}
	wish.Secrets = in.deploy.RestoreSecrets
	return load.ReadRevision(ctx, home, id, wish)
}

func (in *invocation) restore(
	ctx context.Context, p *load.Revision, selection graph.Selection, options execute.Options, result *event.Result,
) error {
	selection.Keep, options.Verb = p.Restores, decide.Apply
	t, err := in.loadStored(ctx, p, selection)
	if err != nil {
		return err
	}
	if result.RestoredRun, result.Title = p.Run, t.Root.Name(); p.Run == "" {
		result.Restored = p.To.Number
	}
	if !slices.ContainsFunc(t.Nodes, func(node *graph.Node) bool { return t.Mode(node) == graph.Write }) {
		result.Revision = p.From()
		left, _ := p.Left()
		if left = append(left, p.Retired()...); len(left) == 0 && len(p.Exceptions()) > 0 {
			in.printer.Note("there is nothing to roll back in this target's own runs after %s, and %s", p.Name(), decide.ListSome(p.Exceptions(), 3))
		} else if len(left) == 0 {
			id, namespace := in.addressOf(p)
			in.printer.Note("no revision after %s has changed anything to roll back; to go further back, name a revision that `%s` lists",
				cmp.Or(p.Run, strconv.Itoa(p.To.Number)), in.deploy.Command.ForRecord(id, namespace, "history"))
		}
		if options.Hold != nil {
			in.printer.Warn("nothing is held, since nothing was restored")
		}
		return nil
	}
	options.Hold = in.hold.byClockOf(t.Client(t.Root), options.Hold)
	if caution := p.Caution(); caution != "" {
		in.printer.Warn("%s", caution)
	}
	if err := t.CheckIdentity(ctx); err != nil {
		return err
	}
	if p.Run == "" {
		in.printer.Note("rolling %s back from revision %d to %d", t.Root.Name(), p.From(), p.To.Number)
	} else {
		in.printer.Note("rolling %s back to what it was after %s", t.Root.Name(), p.Run)
	}
	if !in.isDryRun() {
		return execute.Run(ctx, t, options, result)
	}

	would, err := in.preview(ctx, t, options)
	if err != nil {
		return err
	}
	for _, owner := range would.Owners {
		if owner.SetsHold {
			in.printer.Note("%s would be %s", owner.Name(), options.Hold)
		}
	}
	would.Diffs = in.output != "json"
	defer in.printer.Diffs(result)
	return would.Changes(ctx, result)
}

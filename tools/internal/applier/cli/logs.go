package cli

import (
	"context"
	"errors"
	"time"

	"rules_k8s_stack/tools/internal/applier/load"
	"rules_k8s_stack/tools/internal/applier/logs"
	"rules_k8s_stack/tools/internal/applier/remote"
	"rules_k8s_stack/tools/internal/applier/store"
)

// logFlags are those of logs.
type logFlags struct {
	follow, previous bool
	since            time.Duration
	tail             int64
}

func showLogs(ctx context.Context, in *invocation) error {
	switch {
	case in.logs.follow && in.logs.previous:
		return errors.New("a previous log has ended, so there is nothing to follow; drop --follow or --previous")
	case in.logs.since < 0 || in.logs.tail < -1:
		return errors.New("--since must not be negative, and --tail must be a number of lines, or -1 for all")
	case in.logs.follow && in.output == "markdown":
		return errors.New("-o markdown prints at the end, which --follow never reaches; use -o text or -o json")
	}
	t, err := in.connectToNamed(ctx)
	if err != nil {
		return err
	}
	options := logs.Options{Since: in.logs.since, Previous: in.logs.previous, Warn: in.printer.Warn}
	if in.printedData = in.output != "markdown"; in.logs.tail >= 0 {
		options.Tail = &in.logs.tail
	}
	if in.logs.follow {
		return logs.Follow(ctx, t, options, in.printer.LogLine)
	}
	return logs.Read(ctx, t, options, in.printer.LogLine)
}

// connectToNamed selects the objects whose names are the arguments, as --only would with their kinds.
func (in *invocation) connectToNamed(ctx context.Context) (*load.Target, error) {
	connect := in.connect
	t, err := connect(ctx)
	if store.IsHidden(err) && in.looksByID() {
		if connect, err = in.byLabel(ctx, err); err == nil {
			t, err = connect(ctx)
		}
	}
	if err != nil || len(in.arguments) == 0 {
		return t, err
	}
	objects, err := t.Deployed(ctx)
	if err != nil {
		return nil, err
	}
	in.selection.Only = nil
	for _, name := range in.arguments {
		named := remote.Named(objects, name)
		if len(named) == 0 {
			return nil, t.Root.Errorf("it has no object %q; `status` lists those that it has", name)
		}
		in.selection.Only = append(in.selection.Only, named...)
	}
	return connect(ctx)
}

// byLabel returns what stands in for connect if the records are hidden.
func (in *invocation) byLabel(ctx context.Context, hidden error) (func(context.Context) (*load.Target, error), error) {
	home, err := in.home(ctx)
	if err != nil {
		return nil, err
	}
	source, err := in.labelledSource(ctx, home, hidden)
	return func(ctx context.Context) (*load.Target, error) { return in.loadDeployed(ctx, source) }, err
}

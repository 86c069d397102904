package cli

import (
	"context"
	"errors"
	"time"

	"rules_k8s_stack/tools/internal/applier/logs"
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
		return errors.New("--follow and --previous cannot be combined, since a previous log gets no new lines")
	case in.logs.since < 0 || in.logs.tail < -1:
		return errors.New("--since must not be negative, and --tail must be a number of lines, or -1 for all")
	case in.logs.follow && in.output == "markdown":
		return errors.New("--follow cannot be combined with -o markdown; use -o text or -o json")
	}
	t, err := in.connect(ctx)
	if store.IsHidden(err) && in.looksByID() {
		t, err = in.lookAt(ctx) // It can do without the records.
	}
	if err != nil {
		return err
	}
	options := logs.Options{Names: in.arguments, Since: in.logs.since, Previous: in.logs.previous, Warn: in.printer.Warn}
	if in.printedData = in.output != "markdown"; in.logs.tail >= 0 {
		options.Tail = &in.logs.tail
	}
	if in.logs.follow {
		return logs.Follow(ctx, t, options, in.printer.LogLine)
	}
	return logs.Read(ctx, t, options, in.printer.LogLine)
}

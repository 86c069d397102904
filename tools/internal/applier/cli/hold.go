package cli

import (
	"context"
	"errors"
	"fmt"
	"time"

	"rules_k8s_stack/tools/internal/applier/decide"
	"rules_k8s_stack/tools/internal/applier/execute"
	"rules_k8s_stack/tools/internal/applier/state"
	"rules_k8s_stack/tools/internal/applier/store"
	"rules_k8s_stack/tools/internal/cluster/kube"
	"rules_k8s_stack/tools/internal/spec/plan"
)

// holdFlags are those of hold, unhold and rollback --hold.
type holdFlags struct {
	reason, length, until   string
	withDeps, afterRollback bool
}

// wanted returns the hold that the flags describe, starting now.
func (f holdFlags) wanted() (*state.Hold, error) {
	if f.reason == "" {
		return nil, errors.New("a hold needs --reason, which tells others why their applies skip the unit")
	}
	return f.terms("hold")
}

// terms serves a freeze too; what says which it is.
func (f holdFlags) terms(what string) (*state.Hold, error) {
	now := time.Now().UTC()
	wanted := &state.Hold{Who: store.Author(), Reason: f.reason, At: now}
	switch {
	case f.length != "" && f.until != "":
		return nil, errors.New("give --for or --until, not both")
	case f.length != "":
		length, err := plan.ParseDuration(f.length)
		if err != nil {
			return nil, fmt.Errorf("--for=%s is not a duration such as 4h or 2d", f.length)
		}
		wanted.Until = now.Add(length)
	case f.until != "":
		var err error
		if wanted.Until, err = time.Parse(time.RFC3339, f.until); err != nil {
			wanted.Until, err = time.Parse(time.DateOnly, f.until)
		}
		if err != nil {
			return nil, fmt.Errorf("--until=%s is not a time such as 2030-01-31T09:00:00Z or 2030-01-31; for a duration, use --for",
				f.until)
		}
	}
	if !wanted.InForce(now) {
		return nil, fmt.Errorf("the %s would have ended already, at %s", what, wanted.Until.Format(time.RFC3339))
	}
	return wanted, nil
}

// byClockOf moves the terms to the clock of a server that has answered, since that clock ends them and this machine's may be wrong.
func (f holdFlags) byClockOf(client *kube.Client, terms *state.Hold) *state.Hold {
	if terms == nil {
		return nil
	}
	moved, skew := *terms, time.Until(client.Now()).Round(time.Second)
	if moved.At = moved.At.Add(skew); f.length != "" {
		moved.Until = moved.Until.Add(skew)
	}
	return &moved
}

// wantedAfterRollback returns nil if the rollback is to hold nothing.
func (f holdFlags) wantedAfterRollback() (*state.Hold, error) {
	switch {
	case f.afterRollback:
		return f.wanted()
	case f != holdFlags{}:
		return nil, errors.New("--reason, --for and --until describe a hold; add --hold, or drop them")
	default:
		return nil, nil
	}
}

func hold(ctx context.Context, in *invocation) error {
	wanted, err := in.hold.wanted()
	if err != nil {
		return err
	}
	return in.setHold(ctx, wanted)
}

func unhold(ctx context.Context, in *invocation) error { return in.setHold(ctx, nil) }

func (in *invocation) setHold(ctx context.Context, wanted *state.Hold) error {
	if in.isDryRun() {
		return fmt.Errorf("%s has no dry run; `list` shows the holds", in.verb.name)
	}
	if in.hold.withDeps && in.isNarrowed() {
		return errors.New("--with-deps covers the whole graph, so it takes no --shallow, --only or --selector")
	}
	t, err := in.connect(ctx)
	if err != nil {
		return err
	}
	in.deploy.Verb, in.deploy.Hold, in.deploy.WithDeps = decide.Hold, in.hold.byClockOf(t.Client(t.Root), wanted), in.hold.withDeps
	return execute.Run(ctx, t, in.deploy, &in.result)
}

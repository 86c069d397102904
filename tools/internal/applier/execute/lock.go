package execute

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"reflect"
	"slices"

	"rules_k8s_stack/tools/internal/applier/decide"
	"rules_k8s_stack/tools/internal/applier/store"
	"rules_k8s_stack/tools/internal/cluster/lock"
)

type lockLost struct{ error }

// lock takes the change set's locks. Once it has them it reads the records again and, if another
// run has been there, decides again, and asks again if that adds to the changes in a protected environment.
func (r *run) lock(ctx context.Context, stop context.CancelCauseFunc) (*lock.Lock, error) {
	host, _ := os.Hostname()
	options := lock.Options{
		Holder:  fmt.Sprintf("%s@%s, process %d (%s)", store.Login(), host, os.Getpid(), r.Root.Name()),
		TTL:     r.options.LockTTL,
		Timeout: cmp.Or(r.options.Timeout, defaultTimeout),
		Waiting: func(conflict lock.Conflict) { r.Note("waiting: %s", conflict) },
		Lost:    func(err error) { stop(lockLost{err}) },
	}
	for owners := r.Locks(); ; owners = append(owners, r.Locks()...) {
		held, err := lock.Acquire(ctx, r.wants(owners), options)
		if err != nil {
			return nil, r.Root.Errorf("%w", err)
		}
		if len(owners) == 0 {
			return held, nil
		}
		if err := r.catchUp(ctx); err != nil {
			held.Release(ctx)
			return nil, err
		}
		news, theirs := r.unconfirmed()
		if len(news) == 0 && reflect.DeepEqual(r.wants(owners), r.wants(slices.Concat(owners, r.Locks()))) {
			return held, nil
		}
		held.Release(ctx) // Nobody should have to wait for an answer.
		if err := r.ask(theirs, "another run came in between, so this one must also "+listSome(news)); err != nil {
			return nil, err
		}
	}
}

func (r *run) catchUp(ctx context.Context) error {
	switch current, err := r.IsCurrent(ctx); {
	case err != nil || (current && r.options.Check == nil):
		return err
	case current:
		return r.options.Check(ctx, r.Decision) // An edit by hand shows in no record.
	}
	if err := r.Target.Refresh(ctx); err != nil {
		return err
	}
	return r.decide(ctx, r.Target)
}

func (r *run) wants(owners []*decide.Owner) (all []lock.Want) {
	for _, owner := range owners {
		i := slices.IndexFunc(all, func(want lock.Want) bool {
			return want.Client.Server == owner.Cluster.Server && want.Namespace == owner.Namespace
		})
		if i < 0 {
			i, all = len(all), append(all, lock.Want{Client: r.Target.ClientOf(owner.Cluster), Namespace: owner.Namespace})
		}
		if !slices.Contains(all[i].IDs, owner.ID) {
			all[i].IDs = append(all[i].IDs, owner.ID)
		}
	}
	return all
}

// Package lock keeps two runs from changing one unit at the same time.
//
// A run creates one Lease in each namespace, listing the units that it wants, and
// then lists the Leases there. Of two runs that overlap, at least one sees the
// other, and steps back. The cost is the same for one unit or a thousand.
package lock

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"rules_k8s_stack/tools/internal/base/backoff"
	"rules_k8s_stack/tools/internal/cluster/kube"
)

// Want is the units of one namespace that a run would change.
type Want struct {
	Client    *kube.Client
	Namespace string
	IDs       []string
}

// Options say who locks, and how patiently.
type Options struct {
	// Holder names this run to those who wait for it.
	Holder string
	// TTL is how long a lock outlives a run that was killed.
	TTL time.Duration
	// Timeout bounds the wait for other holders.
	Timeout time.Duration
	// Waiting is told of each holder that the run waits for.
	Waiting func(Conflict)
	// Lost is called if the lock cannot be renewed. The run must then stop writing.
	Lost func(error)
}

// Conflict is another run that holds a unit.
type Conflict struct {
	ID, Holder string
	Since      time.Time
}

func (c Conflict) String() string {
	return fmt.Sprintf("%s is locked by %s since %s", c.ID, c.Holder, c.Since.Local().Format(time.TimeOnly))
}

// Lock is a set of Leases that is being renewed.
type Lock struct {
	leases   []*lease
	stop     context.CancelFunc
	renewing sync.WaitGroup
}

// turns has much jitter, so that two runs which met head-on do not meet again.
var turns = backoff.Policy{Pause: 50 * time.Millisecond, Factor: 1.5, Max: 200 * time.Millisecond, Jitter: 4}

// Acquire takes all the units or none, so that runs cannot deadlock.
func Acquire(ctx context.Context, wants []Want, options Options) (*Lock, error) {
	deadline := time.Now().Add(options.Timeout)
	var (
		lock     *Lock
		blocked  *lease
		reported Conflict
	)
	err := turns.Do(ctx, func(int) (again bool, err error) {
		var conflict *Conflict
		if blocked != nil {
			if conflict, err = blocked.findConflict(ctx); err != nil {
				return false, err
			}
		}
		if conflict == nil {
			// Two runs that meet head-on both step back, so what is found here is not reported.
			if lock, blocked, conflict, err = try(ctx, wants, options); err != nil || lock != nil {
				return false, err
			}
		} else if conflict.Holder != reported.Holder {
			reported = *conflict
			options.Waiting(reported)
		}
		if time.Now().After(deadline) {
			return false, fmt.Errorf("gave up after %s: %s; "+
				"try again once that run has ended, or raise --timeout (the lock of a killed run expires by itself)",
				options.Timeout, conflict)
		}
		return true, nil
	})
	return lock, err
}

func try(ctx context.Context, wants []Want, options Options) (_ *Lock, blocked *lease, _ *Conflict, _ error) {
	renewing, stop := context.WithCancel(context.WithoutCancel(ctx))
	lock := &Lock{stop: stop}
	for _, want := range wants {
		l := newLease(want, options)
		lock.leases = append(lock.leases, l)
		var conflict *Conflict
		err := l.create(ctx)
		if err == nil {
			// From now on, since the look at the others may outlast the Lease.
			lock.renewing.Go(func() {
				if err := l.keepRenewing(renewing); !errors.Is(err, context.Canceled) {
					options.Lost(fmt.Errorf("lost the lock in namespace %q, so stopped writing: %w; run again to finish",
						want.Namespace, err))
				}
			})
			conflict, err = l.findConflict(ctx)
		}
		if err != nil || conflict != nil {
			lock.Release(ctx)
			return nil, l, conflict, cmp.Or(context.Cause(ctx), err)
		}
	}
	return lock, nil, nil, nil
}

// Narrow lets go of every unit that wants doesn't list.
func (l *Lock) Narrow(ctx context.Context, wants []Want) error {
	for _, held := range l.leases {
		var ids []string
		for _, want := range wants {
			if want.Client.Server == held.Client.Server && want.Namespace == held.Namespace {
				ids = want.IDs
			}
		}
		if err := held.narrow(ctx, ids); err != nil {
			return err
		}
	}
	return nil
}

// Release works after ctx has ended, too. A Lease that it cannot delete expires.
func (l *Lock) Release(ctx context.Context) {
	l.stop()
	l.renewing.Wait()
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), 5*time.Second)
	defer cancel()
	for _, held := range l.leases {
		held.delete(ctx)
	}
	l.leases = nil
}

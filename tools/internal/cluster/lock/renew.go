package lock

import (
	"context"
	"errors"
	"sync"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

var errNotRenewed = errors.New("the server did not renew it in time (a longer --lock-ttl allows for a slow server)")

type renewal struct {
	started time.Time
	err     error
}

// keepRenewing returns once the Lease can no longer be relied on, which is before
// anyone else would take it for expired. A renewal doesn't wait for the one before,
// so that one stalled request doesn't cost the lock.
func (l *lease) keepRenewing(ctx context.Context) error {
	var running sync.WaitGroup
	defer running.Wait()
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	ended := make(chan renewal)
	renew := func() {
		started := time.Now()
		select {
		case ended <- renewal{started, l.update(ctx, "spec", renewedAt(started))}:
		case <-ctx.Done():
		}
	}

	due := time.After(l.options.TTL / 4)
	for renewed, failure := l.requested, errNotRenewed; ; {
		select {
		case <-due:
			due = time.After(l.options.TTL / 4)
			running.Go(renew)
		case last := <-ended:
			switch {
			case apierrors.IsNotFound(last.err):
				return last.err
			case last.err != nil:
				failure = last.err
			case last.started.After(renewed):
				renewed, failure = last.started, errNotRenewed
			}
		case <-time.After(time.Until(renewed.Add(l.options.TTL * 9 / 10))):
			return failure
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

func renewedAt(when time.Time) coordinationv1.LeaseSpec {
	return coordinationv1.LeaseSpec{RenewTime: new(metav1.NewMicroTime(when))}
}

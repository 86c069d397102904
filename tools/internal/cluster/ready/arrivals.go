package ready

import (
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
)

// arrivals contains when pods were seen to turn ready. A busy node reports that seconds late, and the
// crash that follows as late, so their settling counts from the report and not from its timestamps.
// The pods that were ready at the first look have the zero time.
type arrivals map[arrival]time.Time

type arrival struct {
	pod types.UID
	// up is in Unix seconds, by the pod's own timestamps.
	up int64
}

func arrivalOf(pod *corev1.Pod) arrival {
	up := latest(pod.CreationTimestamp.Time, podCondition(pod, corev1.PodReady).LastTransitionTime.Time)
	for _, status := range containerStatuses(pod) {
		if status.State.Running != nil {
			up = latest(up, status.State.Running.StartedAt.Time)
		}
	}
	return arrival{pod.UID, up.Unix()}
}

// update returns the arrivals of these pods. Before the first look, a is nil.
func (a arrivals) update(pods []*corev1.Pod, now time.Time) arrivals {
	next := arrivals{}
	for _, pod := range pods {
		if podCondition(pod, corev1.PodReady).Status != corev1.ConditionTrue {
			continue
		}
		key := arrivalOf(pod)
		seen, known := a[key]
		if !known && a != nil {
			seen = now
		}
		next[key] = seen
	}
	return next
}

// clockOf returns the time up to which a pod's node can be taken to have reported on it.
func (a arrivals) clockOf(pod *corev1.Pod, now time.Time) time.Time {
	key := arrivalOf(pod)
	if a[key].IsZero() {
		return now
	}
	// A node that was late once may be later still next time.
	lateness := min(max(a[key].Sub(dueAt(pod, key))-reportLag, 0), busyLag)
	return time.Unix(key.up, 0).Add(resolution + now.Sub(a[key]) - lateness)
}

// dueAt returns when a pod's readiness could have been reported: with no probe to pass, as its last container started.
func dueAt(pod *corev1.Pod, key arrival) time.Time {
	var started time.Time
	for _, c := range containersOf(pod, nil) {
		if c.spec.ReadinessProbe != nil || c.spec.StartupProbe != nil || len(pod.Spec.ReadinessGates) > 0 {
			return time.Unix(key.up, 0)
		}
		if c.State.Running != nil {
			started = latest(started, c.State.Running.StartedAt.Time)
		}
	}
	return started
}

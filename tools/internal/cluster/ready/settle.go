package ready

import (
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"

	"rules_k8s_stack/tools/internal/object/manifest"
)

const (
	// resolution is what the API drops of a timestamp.
	resolution = time.Second
	// reportLag is what a kubelet takes to tell of a probe's failure or a container's exit.
	reportLag = 2 * time.Second
	// busyLag is that of a node under heavy load. Only a container that has been in trouble pays for it.
	busyLag = 10 * time.Second
	// stretch is how many times as long settling takes after a restart, and at most to see a first liveness probe.
	stretch = 3
	// recentRun is the longest run that a restarted container must outlive.
	recentRun = time.Minute
)

// Goal is how far a wait goes.
type Goal int

// The goals, in the order in which they are reached.
const (
	notUp Goal = iota
	// Serving means that dependants may start: every new pod has settled, or has passed a readiness probe.
	Serving
	// Settled means that every new pod has stayed up.
	Settled
)

// settling is how far pods have come since they were ready.
type settling struct {
	reached Goal
	reason  string
	// troubled is unset if all that is missing is time.
	troubled bool
}

// settles reports whether an object has pods that must stay up.
func settles(live *manifest.Object) bool {
	kind := live.GroupKind()
	return kind == manifest.Pod || (kind != manifest.Job && podSelector(live) != "" && !isPaused(live))
}

// settle judges the pods of a workload whose own status is ready. It returns the one that is furthest behind.
func (s workloadState) settle(now time.Time, seen arrivals, usual time.Duration) settling {
	pods := s.livePods()
	// Each kind has a watch of its own, and that of the pods may be behind.
	if int64(len(pods)) < count(s.workload, "status", "updatedReplicas") {
		return settling{reason: "its pods have not been seen yet", troubled: true}
	}
	least, most := usual, stretch*usual
	if own := time.Duration(count(s.workload, "spec", "minReadySeconds")) * time.Second; own > 0 {
		least, most = own, own
	}
	worst := settling{reached: Settled}
	for _, pod := range pods {
		for _, c := range containersOf(pod, s.events) {
			found := c.settle(pod, seen.clockOf(pod, now), least, most)
			if found.reached < worst.reached || (found.troubled && !worst.troubled) {
				worst = found
			}
		}
	}
	return worst
}

func (c container) settle(pod *corev1.Pod, now time.Time, least, most time.Duration) settling {
	ready := podCondition(pod, corev1.PodReady)
	switch {
	case c.State.Terminated != nil && !c.hasCrashed():
		return settling{reached: Settled}
	case c.State.Running == nil || c.hasCrashed() || ready.Status != corev1.ConditionTrue:
		return settling{reason: fmt.Sprintf("pod %s is no longer ready", pod.Name), troubled: true}
	}
	started := latest(pod.CreationTimestamp.Time, c.State.Running.StartedAt.Time).Add(resolution)
	up := latest(started, ready.LastTransitionTime.Add(resolution))
	until := up.Add(least)
	if probe := c.spec.LivenessProbe; probe != nil {
		if answered := seconds(probe.InitialDelaySeconds + probe.PeriodSeconds); answered <= most {
			// A probe that hangs fails only at its timeout.
			until = latest(until, started.Add(answered+min(seconds(probe.TimeoutSeconds), most)+reportLag))
		}
	}
	if exit := c.LastTerminationState.Terminated; exit != nil && c.hasFailed(exit) {
		until = latest(until, up.Add(most))
		if lasted := exit.FinishedAt.Sub(exit.StartedAt.Time); lasted <= recentRun {
			until = latest(until, started.Add(lasted+busyLag))
		}
	}
	if c.probeIsUndecided(now, until) {
		return settling{reason: fmt.Sprintf("pod %s: container %s is failing its liveness probe", pod.Name, c.Name), troubled: true}
	}
	if !now.Before(until) {
		return settling{reached: Settled}
	}
	found := settling{reason: "new pods must stay up for " + until.Sub(up).String()}
	if c.RestartCount == 0 &&
		slices.ContainsFunc(pod.Spec.Containers, func(spec corev1.Container) bool { return spec.ReadinessProbe != nil }) {
		found.reached = Serving
	}
	return found
}

// probeIsUndecided reports whether the liveness probe failed before the end of settling, and may
// yet get the container killed. Successes leave no trace, so silence is the sign of one.
func (c container) probeIsUndecided(now, end time.Time) bool {
	probe, failures := c.spec.LivenessProbe, c.probeFailures("liveness")
	if probe == nil || !slices.ContainsFunc(failures, func(event *corev1.Event) bool { return !firstSeen(event).After(end) }) {
		return false
	}
	last, round := failures[len(failures)-1], seconds(probe.PeriodSeconds+probe.TimeoutSeconds)
	recovered := lastSeen(last).Add(resolution + 2*round + busyLag)
	// By then the failures that began while settling are over, one way or the other.
	outlived := end.Add(time.Duration(probe.FailureThreshold)*round + busyLag)
	return now.Before(recovered) && now.Before(outlived)
}

func seconds(n int32) time.Duration { return time.Duration(n) * time.Second }

func latest(a, b time.Time) time.Time {
	if a.After(b) {
		return a
	}
	return b
}

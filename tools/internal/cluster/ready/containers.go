package ready

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"rules_k8s_stack/tools/internal/object/manifest"
)

// container joins a container's status to its spec and its events.
type container struct {
	corev1.ContainerStatus
	spec corev1.Container
	// lasting is set if it is meant to run for ever, so that any exit is a crash.
	lasting bool
	events  []*corev1.Event
}

func containerStatuses(pod *corev1.Pod) []corev1.ContainerStatus {
	return slices.Concat(pod.Status.InitContainerStatuses, pod.Status.ContainerStatuses)
}

func containersOf(pod *corev1.Pod, events []*corev1.Event) (all []container) {
	for _, status := range containerStatuses(pod) {
		c := container{ContainerStatus: status}
		named := func(spec corev1.Container) bool { return spec.Name == status.Name }
		if i := slices.IndexFunc(pod.Spec.Containers, named); i >= 0 {
			c.spec, c.lasting = pod.Spec.Containers[i], pod.Spec.RestartPolicy == corev1.RestartPolicyAlways
		} else if i := slices.IndexFunc(pod.Spec.InitContainers, named); i >= 0 {
			c.spec, c.lasting = pod.Spec.InitContainers[i], isSidecar(pod.Spec.InitContainers[i])
		}
		for _, event := range events {
			if event.InvolvedObject.UID == pod.UID && containerOf(event) == status.Name {
				c.events = append(c.events, event)
			}
		}
		all = append(all, c)
	}
	return all
}

func isSidecar(initContainer corev1.Container) bool {
	return initContainer.RestartPolicy != nil && *initContainer.RestartPolicy == corev1.ContainerRestartPolicyAlways
}

func (c container) waitsFor() string {
	if c.State.Waiting == nil {
		return ""
	}
	return c.State.Waiting.Reason
}

// wasTried reports whether the kubelet has come as far as this container, and so has mounted the volumes.
func (c container) wasTried() bool {
	return c.waitsFor() != "ContainerCreating" && c.waitsFor() != "PodInitializing"
}

// lastExit returns the latest run that has ended, or nil.
func (c container) lastExit() *corev1.ContainerStateTerminated {
	return cmp.Or(c.State.Terminated, c.LastTerminationState.Terminated)
}

func (c container) hasFailed(exit *corev1.ContainerStateTerminated) bool {
	return c.lasting || exit.ExitCode != 0
}

// hasCrashed is true from a container's end until its restart. For one that a probe condemns
// it is true sooner, since it counts as ready for all of its grace period.
func (c container) hasCrashed() bool {
	if exit := c.State.Terminated; exit != nil {
		return c.hasFailed(exit)
	}
	return c.waitsFor() == "CrashLoopBackOff" || c.waitsFor() == "RunContainerError" ||
		(c.State.Running != nil && c.fatalProbe() != "")
}

// ofLatestRun reports whether an event last happened in the run that goes on, or else in the one that ended last.
func (c container) ofLatestRun(event *corev1.Event) bool {
	at, exit := lastSeen(event), c.lastExit()
	if running := c.State.Running; running != nil {
		// Times are in seconds, and a container may end and start within one.
		return !at.Before(running.StartedAt.Time) && (exit == nil || at.After(exit.FinishedAt.Time))
	}
	return exit != nil && !at.Before(exit.StartedAt.Time)
}

// probeFailures returns the latest run's failures of the probe with this name, oldest first.
func (c container) probeFailures(probe string) []*corev1.Event {
	return slices.DeleteFunc(slices.Clone(c.events), func(event *corev1.Event) bool {
		return event.Reason != "Unhealthy" ||
			!strings.HasPrefix(strings.ToLower(event.Message), probe+" probe") || !c.ofLatestRun(event)
	})
}

// fatalProbe names the probe for which the kubelet has killed the latest run, or returns "".
func (c container) fatalProbe() string {
	for _, probe := range []string{"liveness", "startup"} {
		if slices.ContainsFunc(c.events, func(event *corev1.Event) bool {
			return event.Reason == killing && strings.Contains(event.Message, "failed "+probe+" probe") && c.ofLatestRun(event)
		}) {
			return probe
		}
	}
	return ""
}

// crashKey is the same for crashes that end alike.
func (c container) crashKey() string {
	if exit := c.lastExit(); exit != nil && c.fatalProbe() == "" {
		return fmt.Sprintf("%s exits %d", c.Name, exit.ExitCode)
	}
	return c.Name + " is killed"
}

func (c container) describeCrash() string {
	text := "container " + c.Name
	if c.RestartCount > 0 {
		text += " keeps crashing: it"
	}
	switch probe, exit := c.fatalProbe(), c.lastExit(); {
	case probe != "":
		text += " failed its " + probe + " probe"
		if failures := c.probeFailures(probe); len(failures) > 0 {
			text += " (" + strings.TrimRight(failures[len(failures)-1].Message, ": \n") + ")"
		}
	case exit == nil:
		text += " cannot run (" + describeState(c.ContainerStatus) + ")"
	case exit.ExitCode == 0:
		text += " exited with code 0, but must keep running"
	case exit.Reason == "Error":
		text += fmt.Sprintf(" exited with code %d", exit.ExitCode)
	default:
		text += fmt.Sprintf(" exited with code %d (%s)", exit.ExitCode, strings.Trim(exit.Reason+": "+exit.Message, ": "))
	}
	return text
}

func (c container) adviseOnCrash() string {
	switch c.fatalProbe() {
	case "liveness":
		return "; if it is only slow to start, give it a startupProbe"
	case "startup":
		return "; if it is only slow to start, raise the probe's failureThreshold"
	default:
		return "; if it only waits for another service, add that to `deps` or raise --grace"
	}
}

func describeState(container corev1.ContainerStatus) string {
	switch state := container.State; {
	case state.Waiting != nil && state.Waiting.Message != "":
		return state.Waiting.Reason + ": " + state.Waiting.Message
	case state.Waiting != nil:
		return state.Waiting.Reason
	case state.Terminated != nil:
		return fmt.Sprintf("%s, exit code %d", state.Terminated.Reason, state.Terminated.ExitCode)
	case container.Ready:
		return "ready"
	default:
		return "running, not ready"
	}
}

// outdatedContainer names a container of a bare Pod that a write has given another image, and that
// the node has yet to replace. Until then, the pod's conditions are those of the old one.
func outdatedContainer(before, written, live *manifest.Object) string {
	if before == nil || live.GroupKind() != manifest.Pod {
		return ""
	}
	pods := typed[corev1.Pod]([]*manifest.Object{before, written, live})
	if len(pods) < 3 || isOver(pods[2]) {
		return ""
	}
	images, ids := map[string]string{}, map[string]string{}
	for _, c := range containersOf(pods[0], nil) {
		images[c.Name] = c.spec.Image
	}
	for _, c := range containersOf(pods[1], nil) {
		if c.State.Running != nil && c.spec.Image != images[c.Name] && images[c.Name] != "" {
			ids[c.Name] = c.ContainerID
		}
	}
	for _, status := range containerStatuses(pods[2]) {
		if status.State.Running != nil && status.ContainerID != "" && status.ContainerID == ids[status.Name] {
			return status.Name
		}
	}
	return ""
}

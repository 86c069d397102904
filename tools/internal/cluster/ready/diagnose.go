package ready

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"rules_k8s_stack/tools/internal/cluster/kube"
	"rules_k8s_stack/tools/internal/object/api"
	"rules_k8s_stack/tools/internal/object/manifest"
)

const (
	maxPods     = 5
	maxEvents   = 10
	maxLogs     = 2
	logLines    = 20
	maxLogBytes = 8 << 10
)

// Diagnose describes an object's conditions, its pods, recent events and the logs
// of failing containers. It leaves out what it may not read, and works after ctx
// has ended, since a timeout is when it is needed.
func Diagnose(ctx context.Context, client *kube.Client, live *manifest.Object) string {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), 10*time.Second)
	defer cancel()

	candidates, replicaSets := relatives(ctx, client, live)
	pods := newWorkloadState(live, typed[corev1.Pod](candidates), replicaSets).pods
	involved := []types.UID{live.Unstructured().GetUID()}
	for _, set := range replicaSets {
		// Only the newest matters, and a failure to create pods is reported there.
		if manifest.Field(set.Content, "spec", "replicas") != int64(0) && len(pods) == 0 {
			involved = append(involved, set.Unstructured().GetUID())
		}
	}
	// A pod that is over has been replaced, and explains less than the one that took its place.
	weight := func(pod *corev1.Pod) int {
		if isOver(pod) && live.GroupKind() != manifest.Job {
			return -1
		}
		return len(failing(pod))
	}
	slices.SortStableFunc(pods, func(a, b *corev1.Pod) int { return cmp.Compare(weight(b), weight(a)) })
	shown := pods[:min(len(pods), maxPods)]
	for _, pod := range shown[:min(len(shown), maxLogs)] {
		involved = append(involved, pod.UID)
	}

	var text strings.Builder
	section(&text, "Conditions", conditionLines(live))
	section(&text, "Pods", podLines(shown, len(pods)))
	section(&text, "Events", eventLines(ctx, client, eventsNamespace(live.Namespace()), slices.Compact(involved)))
	for _, pod := range shown[:min(len(shown), maxLogs)] {
		for _, container := range failing(pod) {
			section(&text, fmt.Sprintf("Log of %s, container %s", pod.Name, container.Name), logTail(ctx, client, pod, container))
		}
	}
	return text.String()
}

func section(text *strings.Builder, title string, lines []string) {
	if len(lines) > 0 {
		text.WriteString(title + ":\n  " + strings.Join(lines, "\n  ") + "\n")
	}
}

// relatives returns the pods and ReplicaSets of all of a workload's revisions.
func relatives(ctx context.Context, client *kube.Client, live *manifest.Object) (pods, replicaSets []*manifest.Object) {
	if live.GroupKind() == manifest.Pod {
		return []*manifest.Object{live}, nil
	}
	selector := podSelector(live)
	list := func(resource api.Resource) (found []*manifest.Object) {
		objects, _ := client.List(ctx, resource, live.Namespace(), selector)
		for i := range objects {
			found = append(found, &objects[i])
		}
		return found
	}
	if selector == "" {
		return nil, nil
	}
	if live.GroupKind() == manifest.Deployment {
		replicaSets = list(api.ReplicaSets)
	}
	return list(api.Pods), replicaSets
}

func conditionLines(live *manifest.Object) (lines []string) {
	for _, found := range manifest.Maps(live.Content, "status", "conditions") {
		lines = append(lines, strings.TrimSpace(fmt.Sprintf("%v=%v  %s", found["type"], found["status"], explain(found))))
	}
	return lines
}

func podLines(pods []*corev1.Pod, total int) (lines []string) {
	for _, pod := range pods {
		line := fmt.Sprintf("%s  %s", pod.Name, pod.Status.Phase)
		for _, container := range containerStatuses(pod) {
			line += fmt.Sprintf("; %s: %s", container.Name, describeState(container))
			if container.RestartCount > 0 {
				line += fmt.Sprintf(" (restarts: %d)", container.RestartCount)
			}
		}
		lines = append(lines, line)
	}
	if total > len(pods) {
		lines = append(lines, fmt.Sprintf("and %d more", total-len(pods)))
	}
	return lines
}

// failing returns the containers that have run, and have neither stayed ready nor finished their work.
func failing(pod *corev1.Pod) []corev1.ContainerStatus {
	return slices.DeleteFunc(containerStatuses(pod), func(container corev1.ContainerStatus) bool {
		state := container.State
		neverRan := state.Waiting != nil && container.RestartCount == 0 && container.LastTerminationState.Terminated == nil
		done := state.Terminated != nil && state.Terminated.ExitCode == 0
		return neverRan || (container.RestartCount == 0 && (container.Ready || done))
	})
}

func eventLines(ctx context.Context, client *kube.Client, namespace string, involved []types.UID) (lines []string) {
	var events []corev1.Event
	for _, uid := range involved {
		if list, err := client.Core.Events(namespace).List(ctx,
			metav1.ListOptions{FieldSelector: "involvedObject.uid=" + string(uid)}); err == nil {
			events = append(events, list.Items...)
		}
	}
	slices.SortStableFunc(events, func(a, b corev1.Event) int { return lastSeen(&a).Compare(lastSeen(&b)) })
	for _, event := range events[max(len(events)-maxEvents, 0):] {
		subject := event.InvolvedObject
		lines = append(lines, fmt.Sprintf("%s %s  %s/%s: %s",
			event.Type, event.Reason, strings.ToLower(subject.Kind), subject.Name, event.Message))
	}
	return lines
}

// logTail prefers the run that ended to one that has only just begun.
func logTail(ctx context.Context, client *kube.Client, pod *corev1.Pod, container corev1.ContainerStatus) []string {
	read := func(previous bool) ([]byte, error) {
		return client.Core.Pods(pod.Namespace).GetLogs(pod.Name, &corev1.PodLogOptions{
			Container:  container.Name,
			Previous:   previous,
			TailLines:  new(int64(logLines)),
			LimitBytes: new(int64(maxLogBytes)),
		}).DoRaw(ctx)
	}
	previous := container.State.Terminated == nil && container.LastTerminationState.Terminated != nil
	log, err := read(previous)
	if previous && (err != nil || isCollected(string(log))) {
		log, err = read(false)
	}
	if err != nil {
		return []string{"(not available: " + err.Error() + ")"}
	}
	return strings.FieldsFunc(string(log), func(r rune) bool { return r == '\n' })
}

// isCollected recognises what a kubelet sends, with status 200, for a container that it has removed.
func isCollected(log string) bool {
	return strings.HasPrefix(log, "unable to retrieve container logs for ")
}

package ready

import (
	"cmp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"rules_k8s_stack/tools/internal/object/health"
	"rules_k8s_stack/tools/internal/object/manifest"
)

// notice is something that went wrong during a wait, and may yet pass.
type notice struct {
	text string
	// key is the same for every replica, and every time that it happens.
	key string
}

// toldByStatus are the reasons of pods' events that repeat an obstacle.
var toldByStatus = []string{"BackOff", "ErrImageNeverPull", "Failed", "FailedMount", "FailedScheduling", "InspectFailed"}

// notices returns what is amiss with the newest revision, the most telling last: warnings
// since it was written, a Job's failed attempts, and obstacles.
func (s workloadState) notices(obstacles []obstacle) (all []notice) {
	since := health.LastWrites(s.workload).Object
	for _, event := range s.events {
		if event.Type != corev1.EventTypeWarning || lastSeen(event).Before(since) {
			continue
		}
		about, message := event.InvolvedObject.UID, strings.TrimRight(event.Message, ": \n")
		if i := slices.IndexFunc(s.pods, func(pod *corev1.Pod) bool { return pod.UID == about }); i >= 0 {
			if pod := s.pods[i]; !slices.Contains(toldByStatus, event.Reason) {
				all = append(all, notice{"pod " + pod.Name + ": " + message, containerOf(event) + ": " + anonymous(pod, message)})
			}
		} else if about == s.workload.Unstructured().GetUID() {
			all = append(all, notice{event.Reason + ": " + message, event.Reason})
		}
	}
	for _, pod := range s.pods {
		for _, c := range containersOf(pod, s.events) {
			if isOver(pod) && c.hasCrashed() && s.workload.GroupKind() == manifest.Job {
				all = append(all, notice{"pod " + pod.Name + ": " + c.describeCrash(), c.crashKey()})
			}
		}
	}
	for _, o := range slices.Backward(obstacles) {
		all = append(all, notice{o.reason, o.key})
	}
	return all
}

// anonymous removes what tells one replica's message from another's.
func anonymous(pod *corev1.Pod, message string) string {
	message = strings.TrimPrefix(message, "(combined from similar events): ")
	return strings.NewReplacer(pod.Name, "", string(pod.UID), "", cmp.Or(pod.Status.PodIP, pod.Name), "").Replace(message)
}

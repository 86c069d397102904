package ready

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"rules_k8s_stack/tools/internal/base/command"
	"rules_k8s_stack/tools/internal/object/manifest"
)

// obstacleKind decides how long an obstacle is tolerated.
type obstacleKind int

const (
	// stuck is a failure once it has lasted for the grace.
	stuck obstacleKind = iota
	// crashing also gets the restarts that the kubelet makes in that time.
	crashing
	// lacksConfig may be mended by a Job or an operator of the same run.
	lacksConfig
	// unmounted is like lacksConfig if that is its cause, and may pass otherwise.
	unmounted
	// mayPass leaves it to the timeout.
	mayPass
)

// obstacle is something that blocks a rollout.
type obstacle struct {
	kind obstacleKind
	// at is the pod or ReplicaSet.
	at     types.UID
	reason string
	// advice follows the reason once the obstacle has failed the rollout.
	advice string
	// key is that of its notice.
	key string
	// container is set for one that is crashing, and pod for one that is unmounted.
	container container
	pod       *corev1.Pod
}

var cannotStart = []string{"CreateContainerError", "ErrImageNeverPull", "InvalidImageName"}

const declareConfig = "; if a ConfigMap, a Secret or a key is missing, declare it in this stack or in its `deps`"

func (s workloadState) obstacles() (found []obstacle) {
	for _, pod := range s.livePods() {
		for _, o := range s.obstaclesOf(pod) {
			o.at, o.reason = pod.UID, fmt.Sprintf("pod %s%s", pod.Name, o.reason)
			found = append(found, o)
		}
	}
	if !hasSeenChange(s.workload) {
		return found
	}
	return slices.Concat(found, refusedPods(newestReplicaSet(s.workload, s.replicaSets)), s.strandedPods())
}

// obstaclesOf words each reason to follow the pod's name.
func (s workloadState) obstaclesOf(pod *corev1.Pod) (found []obstacle) {
	if scheduled := podCondition(pod, corev1.PodScheduled); scheduled.Reason == corev1.PodReasonUnschedulable {
		return []obstacle{{kind: mayPass, key: scheduled.Message, reason: " cannot be scheduled: " + scheduled.Message}}
	}
	containers := containersOf(pod, s.events)
	if event := s.lastEvent(pod.UID, "FailedMount"); event != nil && !slices.ContainsFunc(containers, container.wasTried) {
		return []obstacle{{kind: unmounted, pod: pod, key: anonymous(pod, event.Message), reason: ": " + event.Message, advice: declareConfig}}
	}
	for _, c := range containers {
		o := obstacle{
			key:    c.Name + " cannot start",
			reason: fmt.Sprintf(": container %s: %s", c.Name, describeState(c.ContainerStatus)),
		}
		switch reason := c.waitsFor(); {
		case reason == "CreateContainerConfigError":
			o.kind, o.key, o.advice = lacksConfig, c.State.Waiting.Message, declareConfig
		case reason == "ErrImagePull" || reason == "ImagePullBackOff":
			o.kind, o.advice = stuck, "; check the image's name, and the pod's imagePullSecrets"
		case slices.Contains(cannotStart, reason):
			o.kind = stuck
		case c.hasCrashed():
			o = obstacle{kind: crashing, container: c, key: c.crashKey(), reason: ": " + c.describeCrash(), advice: c.adviseOnCrash()}
			// A Job's controller counts its retries.
			if s.workload.GroupKind() == manifest.Job {
				o.kind = mayPass
			}
		default:
			continue
		}
		found = append(found, o)
	}
	return found
}

func hasSeenChange(workload *manifest.Object) bool {
	return manifest.Field(workload.Content, "status", "observedGeneration") == workload.Unstructured().GetGeneration()
}

func newestReplicaSet(deployment *manifest.Object, replicaSets []*manifest.Object) *manifest.Object {
	const revisionAnnotation = "deployment.kubernetes.io/revision"
	for _, set := range replicaSets {
		if metav1.IsControlledBy(set.Unstructured(), deployment.Unstructured()) &&
			set.Annotation(revisionAnnotation) == deployment.Annotation(revisionAnnotation) {
			return set
		}
	}
	return nil
}

// refusedPods reports a ReplicaSet whose pods the server doesn't admit.
func refusedPods(set *manifest.Object) []obstacle {
	if set == nil {
		return nil
	}
	failure := condition(set, "ReplicaFailure")
	if failure["status"] != "True" || failure["reason"] != "FailedCreate" {
		return nil
	}
	// A quota frees up as old pods go, and a webhook that is down may come back.
	message := manifest.String(failure, "message")
	refusal := obstacle{at: set.Unstructured().GetUID(), key: "FailedCreate", reason: "its pods cannot be created: " + message}
	if strings.Contains(message, "exceeded quota") || strings.Contains(message, "failed calling webhook") {
		refusal.kind = mayPass
	}
	return []obstacle{refusal}
}

// strandedPods returns the broken pods of earlier revisions that a StatefulSet won't
// replace: it waits for them to be ready first, or leaves that to the user.
func (s workloadState) strandedPods() (found []obstacle) {
	set := s.workload
	// Most versions replace a Parallel set's broken pods in their turn. In 1.35.0 to 1.35.3 those use up
	// maxUnavailable instead. That hangs on a feature gate, so this goes by what the controller does.
	mayReplace := manifest.String(set.Content, "spec", "podManagementPolicy") == "Parallel" && !updatesOnDelete(set)
	if set.GroupKind() != manifest.StatefulSet || (mayReplace && s.isReplacingAPod()) {
		return nil
	}
	for _, pod := range s.candidates {
		outdated := pod.Labels["controller-revision-hash"] != manifest.String(set.Content, "status", "updateRevision")
		if !outdated || pod.DeletionTimestamp != nil || isOver(pod) || !metav1.IsControlledBy(pod, set.Unstructured()) {
			continue
		}
		if mayReplace && isBelowPartition(set, pod) {
			continue
		}
		for _, o := range s.obstaclesOf(pod) {
			// The time of a crash runs on through gaps, and would add up the moments between two replacements.
			if mayReplace && o.kind == crashing {
				o.kind = stuck
			}
			o.at, o.advice, o.reason = pod.UID, "", fmt.Sprintf(
				"pod %s is of an earlier revision and broken (%s), and Kubernetes won't replace it; "+
					"run `%s`, and then this command again",
				pod.Name, strings.TrimLeft(o.reason, ": "),
				// Without --wait=false, kubectl may wait for the new pod of the same name to go.
				command.Kubectl(s.cluster, "delete", "pod", pod.Name, "--namespace="+pod.Namespace, "--wait=false"))
			found = append(found, o)
		}
	}
	return found
}

// isReplacingAPod reports whether a StatefulSet's controller is waiting for a pod to go, or for a new one to be available.
func (s workloadState) isReplacingAPod() bool {
	set, present := s.workload, int64(0)
	for _, pod := range s.candidates {
		if metav1.IsControlledBy(pod, set.Unstructured()) && pod.DeletionTimestamp == nil {
			present++
		}
	}
	return present < count(set, "spec", "replicas") ||
		count(set, "status", "availableReplicas") < count(set, "status", "readyReplicas") ||
		slices.ContainsFunc(s.pods, func(pod *corev1.Pod) bool {
			return podCondition(pod, corev1.PodReady).Status != corev1.ConditionTrue
		})
}

// isBelowPartition reports whether a StatefulSet's pod is meant to stay at its revision.
func isBelowPartition(set *manifest.Object, pod *corev1.Pod) bool {
	ordinal, _ := strconv.ParseInt(strings.TrimPrefix(pod.Name, set.Name()+"-"), 10, 64)
	return ordinal-count(set, "spec", "ordinals", "start") < count(set, "spec", "updateStrategy", "rollingUpdate", "partition")
}

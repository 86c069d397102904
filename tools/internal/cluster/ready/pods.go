package ready

import (
	"cmp"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"rules_k8s_stack/tools/internal/object/manifest"
)

var replicationController = schema.GroupKind{Kind: "ReplicationController"}

// podSelector returns "" for anything but a built-in workload.
func podSelector(workload *manifest.Object) string {
	declared := manifest.Map(workload.Content, "spec", "selector")
	switch kind := workload.GroupKind(); {
	case kind == replicationController:
		declared = map[string]any{"matchLabels": declared}
	case kind.Group != "apps" && kind != manifest.Job:
		return ""
	}
	var selector metav1.LabelSelector
	if runtime.DefaultUnstructuredConverter.FromUnstructured(declared, &selector) != nil {
		return ""
	}
	parsed, err := metav1.LabelSelectorAsSelector(&selector)
	if err != nil {
		return ""
	}
	return parsed.String()
}

// currentPods picks the pods of the workload's newest revision: the old ones may
// be crashing for the very reason that this deploy is here to fix.
func currentPods(workload *manifest.Object, candidates []*corev1.Pod, replicaSets []*manifest.Object) []*corev1.Pod {
	owner := workload.Unstructured().GetUID()
	observed := hasSeenChange(workload)
	revisionLabel, revision := "", ""
	switch workload.GroupKind() {
	case manifest.Deployment:
		newest := newestReplicaSet(workload, replicaSets)
		if newest == nil || !observed {
			return nil
		}
		owner = newest.Unstructured().GetUID()
	case manifest.StatefulSet:
		if !observed {
			return nil
		}
		revisionLabel, revision = "controller-revision-hash", manifest.String(workload.Content, "status", "updateRevision")
	case manifest.DaemonSet:
		revisionLabel, revision = "pod-template-generation", workload.Annotation("deprecated.daemonset.template.generation")
	}
	var pods []*corev1.Pod
	for _, pod := range candidates {
		controller := metav1.GetControllerOf(pod)
		owned := pod.UID == owner || (controller != nil && controller.UID == owner)
		if owned && pod.Labels[revisionLabel] == revision && pod.DeletionTimestamp == nil {
			pods = append(pods, pod)
		}
	}
	slices.SortFunc(pods, func(a, b *corev1.Pod) int { return cmp.Compare(a.Name, b.Name) })
	return pods
}

// workloadState is a workload with what explains its status, at one moment. All that is asked of it is pure.
type workloadState struct {
	workload *manifest.Object
	// candidates and replicaSets match the workload's selector, and pods are the current ones among them.
	candidates, pods []*corev1.Pod
	replicaSets      []*manifest.Object
	// events are the warnings and the kills that concern these, oldest first.
	events []*corev1.Event
	// cluster has the flags for a command of kubectl's.
	cluster []string
}

func newWorkloadState(workload *manifest.Object, candidates []*corev1.Pod, replicaSets []*manifest.Object) workloadState {
	s := workloadState{workload: workload, candidates: candidates, replicaSets: replicaSets}
	s.pods = currentPods(workload, s.candidates, replicaSets)
	return s
}

// livePods leaves out the pods that are over, as by an eviction. Others take their place.
func (s workloadState) livePods() []*corev1.Pod {
	return slices.DeleteFunc(slices.Clone(s.pods), isOver)
}

func isOver(pod *corev1.Pod) bool {
	return pod.Status.Phase == corev1.PodFailed || pod.Status.Phase == corev1.PodSucceeded
}

func podCondition(pod *corev1.Pod, kind corev1.PodConditionType) corev1.PodCondition {
	for _, found := range pod.Status.Conditions {
		if found.Type == kind {
			return found
		}
	}
	return corev1.PodCondition{}
}

// typed converts objects that the server has sent, and so has checked.
func typed[T any](objects []*manifest.Object) []*T { return new(conversions[T]).typed(objects) }

// conversions holds the results of the last call of typed. Converting a pod costs more than all that is asked of it.
type conversions[T any] map[*manifest.Object]*T

func (c *conversions[T]) typed(objects []*manifest.Object) (all []*T) {
	next := make(conversions[T], len(objects))
	for _, object := range objects {
		converted := (*c)[object]
		if converted == nil {
			if converted = new(T); runtime.DefaultUnstructuredConverter.FromUnstructured(object.Content, converted) != nil {
				continue
			}
		}
		next[object], all = converted, append(all, converted)
	}
	*c = next
	return all
}

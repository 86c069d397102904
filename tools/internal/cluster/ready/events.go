package ready

import (
	"cmp"
	"context"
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

// killing is the reason of the one event of type Normal that matters: nothing else tells
// a probe that has recovered from one whose container is being stopped.
const killing = "Killing"

var eventSelectors = []string{"type=" + corev1.EventTypeWarning, "reason=" + killing}

func firstSeen(event *corev1.Event) time.Time {
	return cmp.Or(event.FirstTimestamp.Time, event.EventTime.Time)
}

func lastSeen(event *corev1.Event) time.Time {
	if event.Series != nil {
		return event.Series.LastObservedTime.Time
	}
	return cmp.Or(event.LastTimestamp.Time, firstSeen(event))
}

// containerOf reads the name from a path such as spec.containers{main}.
func containerOf(event *corev1.Event) string {
	_, name, _ := strings.Cut(strings.TrimSuffix(event.InvolvedObject.FieldPath, "}"), "{")
	return name
}

// involved returns the objects whose events concern the workload.
func (s workloadState) involved() []types.UID {
	involved := []types.UID{s.workload.Unstructured().GetUID()}
	for _, pod := range s.candidates {
		if pod.UID != involved[0] {
			involved = append(involved, pod.UID)
		}
	}
	return involved
}

func (s workloadState) withEvents(events []*corev1.Event) workloadState {
	s.events = events
	slices.SortFunc(s.events, func(a, b *corev1.Event) int {
		return cmp.Or(lastSeen(a).Compare(lastSeen(b)), cmp.Compare(a.Name, b.Name))
	})
	return s
}

func (s workloadState) lastEvent(about types.UID, reason string) *corev1.Event {
	for _, event := range slices.Backward(s.events) {
		if event.InvolvedObject.UID == about && event.Reason == reason {
			return event
		}
	}
	return nil
}

// eventsNamespace is "default" for an object of the cluster.
func eventsNamespace(namespace string) string { return cmp.Or(namespace, metav1.NamespaceDefault) }

// listEvents returns those about some objects. It leaves out what it may not read.
func listEvents(ctx context.Context, client *kube.Client, namespace string, involved []types.UID) (events []*manifest.Object) {
	for _, selector := range eventSelectors {
		pages, _ := kube.Pages(ctx, metav1.ListOptions{FieldSelector: selector},
			client.Collection(api.Events, eventsNamespace(namespace)).List)
		for _, page := range pages {
			for _, item := range page.Items {
				if slices.Contains(involved, types.UID(manifest.String(item.Object, "involvedObject", "uid"))) {
					events = append(events, &manifest.Object{Content: item.Object})
				}
			}
		}
	}
	return events
}

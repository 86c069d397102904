// Package hook reads Helm's hook annotations, which any unit may use.
package hook

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"rules_k8s_stack/tools/internal/base/spelling"
	"rules_k8s_stack/tools/internal/object/manifest"
)

const (
	eventsAnnotation = "helm.sh/hook"
	weightAnnotation = "helm.sh/hook-weight"
	policyAnnotation = "helm.sh/hook-delete-policy"
)

// The operations that have a pre- and a post- event, and the events that stand alone.
const (
	Install  = "install"
	Upgrade  = "upgrade"
	Delete   = "delete"
	Rollback = "rollback"
	Test     = "test"
	// Canary is ours: it marks what a k8s_canary runs as an action.
	Canary = "canary"
)

// Pre returns the event before an operation.
func Pre(operation string) string { return "pre-" + operation }

// Post returns the event after an operation.
func Post(operation string) string { return "post-" + operation }

// Policy says when a hook's object is deleted.
type Policy string

// The delete policies.
const (
	BeforeCreation Policy = "before-hook-creation"
	Succeeded      Policy = "hook-succeeded"
	Failed         Policy = "hook-failed"
)

// Is reports whether an object is a hook, and so no part of the unit proper.
func Is(object manifest.Object) bool {
	return manifest.Field(object.Content, "metadata", "annotations", eventsAnnotation) != nil
}

// At returns the object as a hook that runs only at an event.
func At(object manifest.Object, event string) manifest.Object {
	object.Content = manifest.With(object.Content, event, "metadata", "annotations", eventsAnnotation)
	return object
}

// RunsAt reports whether a hook runs at an event.
func RunsAt(object manifest.Object, event string) bool {
	events := list(object, eventsAnnotation)
	return UnknownEvent(object) == "" &&
		(slices.Contains(events, event) || (event == Test && slices.Contains(events, "test-success")))
}

var (
	knownEvents = []string{
		Pre(Install), Post(Install), Pre(Upgrade), Post(Upgrade), Pre(Delete), Post(Delete), Pre(Rollback), Post(Rollback),
		Test, "test-success", Canary,
	}
	// obsoleteEvents are Helm 2's, which published charts still have.
	obsoleteEvents = []string{"crd-install", "test-failure"}
)

// UnknownEvent returns an event of the hook that Helm doesn't have, or "". Such a
// hook never runs.
func UnknownEvent(object manifest.Object) string {
	for _, event := range list(object, eventsAnnotation) {
		if !slices.Contains(knownEvents, event) {
			return strconv.Quote(event)
		}
	}
	return ""
}

// CheckSpelling fails if an event of a hook is a near miss of a real one.
func CheckSpelling(object manifest.Object) error {
	for _, event := range list(object, eventsAnnotation) {
		if slices.Contains(knownEvents, event) || slices.Contains(obsoleteEvents, event) {
			continue
		}
		if meant := meantBy(event); meant != "" {
			return fmt.Errorf("the hook would never run, since %q is not an event; did you mean %q?", event, meant)
		}
	}
	return nil
}

// meantBy returns what an unknown event is likely a slip for, or "".
func meantBy(event string) string {
	words := strings.Fields(strings.ReplaceAll(event, ";", " "))
	if len(words) > 1 && !slices.ContainsFunc(words, func(word string) bool { return !slices.Contains(knownEvents, word) }) {
		return strings.Join(words, ",")
	}
	// By its letters alone, pre-uninstall is nearest to its opposite.
	return spelling.Nearest(strings.Replace(event, "uninstall", Delete, 1), knownEvents)
}

// Deletes reports whether a hook has a delete policy. A CRD is never deleted, since
// its resources would go with it.
func Deletes(object manifest.Object, policy Policy) bool {
	if object.GroupKind() == manifest.CRD {
		return false
	}
	if _, stated := object.Annotations()[policyAnnotation]; !stated {
		// Helm's default would wipe a volume on every retry.
		kind := object.GroupKind()
		return policy == BeforeCreation && kind != manifest.PVC && kind != manifest.PV && kind != manifest.Namespace
	}
	return slices.Contains(list(object, policyAnnotation), string(policy))
}

// RunsOnce reports whether a hook does its work only when it is created.
func RunsOnce(object manifest.Object) bool {
	return object.GroupKind() == manifest.Job || object.GroupKind() == manifest.Pod
}

// Compare orders hooks by weight, then name, then kind.
func Compare(a, b manifest.Object) int {
	kindA, kindB := a.GroupKind().Kind, b.GroupKind().Kind
	return cmp.Or(cmp.Compare(weight(a), weight(b)), cmp.Compare(a.Name(), b.Name()),
		cmp.Compare(rank(kindA), rank(kindB)), cmp.Compare(kindA, kindB))
}

func weight(object manifest.Object) int {
	number, _ := strconv.Atoi(object.Annotation(weightAnnotation)) // Helm takes a bad weight for 0.
	return number
}

// kindOrder is Helm's, on which charts rely. The applier cannot import it, so a test compares the two.
var kindOrder = strings.Fields(`
	PriorityClass Namespace NetworkPolicy ResourceQuota LimitRange PodSecurityPolicy PodDisruptionBudget ServiceAccount
	Secret ConfigMap StorageClass PersistentVolume PersistentVolumeClaim CustomResourceDefinition
	ClusterRole ClusterRoleBinding Role RoleBinding Service
	DaemonSet Pod ReplicationController ReplicaSet Deployment HorizontalPodAutoscaler StatefulSet Job CronJob
	IngressClass Ingress APIService MutatingWebhookConfiguration ValidatingWebhookConfiguration`)

func rank(kind string) int {
	if i := slices.Index(kindOrder, kind); i >= 0 {
		return i
	}
	return len(kindOrder)
}

func list(object manifest.Object, annotation string) []string {
	values := strings.Split(strings.ToLower(object.Annotation(annotation)), ",")
	for i, value := range values {
		values[i] = strings.TrimSpace(value)
	}
	return values
}

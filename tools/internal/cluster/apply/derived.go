package apply

import (
	"reflect"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"rules_k8s_stack/tools/internal/object/diff"
	"rules_k8s_stack/tools/internal/object/manifest"
)

// derivation is a field that the server fills in from another, and only while it is empty.
type derivation struct{ field, source string }

var (
	// serviceAccount is a deprecated alias, and each of the two is filled in from the other.
	podDerivations       = []derivation{{"serviceAccount", "serviceAccountName"}, {"serviceAccountName", "serviceAccount"}}
	containerDerivations = []derivation{{"imagePullPolicy", "image"}}
	policyDerivations    = []derivation{{"policyTypes", "egress"}}
	jobDerivations       = []derivation{{"completions", "parallelism"}}
	volumeDerivations    = []derivation{{"pullPolicy", "reference"}}
)

// autoscalerForms are the fields that an autoscaler's two versions spell differently. What we own in one is nobody's in the other.
var autoscalerForms = []string{
	"metrics", "behavior",
	"targetCPUUtilizationPercentage", "autoscaling.alpha.kubernetes.io/metrics", "autoscaling.alpha.kubernetes.io/behavior",
}

// withFreshDefaults returns a body that has the server work out again what it once derived from
// a field that now changes. Nobody owns such a value, so an apply would leave it as it is.
// The error is for a value that the server carries over, and that cannot change.
func withFreshDefaults(body map[string]any, live *manifest.Object) (_ map[string]any, err error) {
	body = runtime.DeepCopyJSON(body)
	for place := range diff.Places(body, live) {
		left := func(field string) bool {
			return (place.Declared[field] == nil || place.Declared[field] == "") && place.Live[field] != nil && !place.Theirs.Own(field)
		}
		for _, d := range derivationsAt(place, live.GroupKind()) {
			if left(d.field) && !reflect.DeepEqual(place.Declared[d.source], place.Live[d.source]) {
				place.Declared[d.field] = nil
			}
		}
		if live.GroupKind() == manifest.HPA && changesVersion(live) {
			for _, field := range autoscalerForms {
				if left(field) {
					place.Declared[field] = nil
				}
			}
		}
		if live.GroupKind() != manifest.Service || place.Name != "spec" || place.Declared["type"] == "ExternalName" {
			continue
		}
		if left("clusterIP") && place.Declared["clusterIPs"] == nil && place.Live["clusterIP"] == corev1.ClusterIPNone {
			err = apierrors.NewInvalid(manifest.Service, live.Name(), field.ErrorList{
				field.Invalid(field.NewPath("spec", "clusterIP"), "", "field is immutable, so a headless Service stays headless"),
			})
		}
		// A headless Service with no selector has another default.
		if left("ipFamilyPolicy") && place.Live["ipFamilyPolicy"] != "SingleStack" && place.Declared["ipFamilies"] == nil &&
			place.Declared["clusterIPs"] == nil &&
			(place.Declared["clusterIP"] != corev1.ClusterIPNone || place.Declared["selector"] != nil) {
			place.Declared["ipFamilyPolicy"] = "SingleStack"
		}
	}
	return body, err
}

func derivationsAt(place diff.Place, kind schema.GroupKind) []derivation {
	switch {
	case kind == manifest.Pod:
		return nil // Admission fills those in, and they cannot change.
	case place.Live["containers"] != nil:
		return podDerivations
	case place.Name == "containers" || place.Name == "initContainers":
		return containerDerivations
	case place.Name == "image":
		return volumeDerivations
	case kind == manifest.Job && place.Declared["parallelism"] != nil:
		return jobDerivations
	case kind.Kind == "NetworkPolicy":
		return policyDerivations
	default:
		return nil
	}
}

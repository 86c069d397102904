// Package ready judges whether live objects are ready, waits for them by watch,
// and explains those that are not.
package ready

import (
	"cmp"
	"fmt"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/cli-utils/pkg/kstatus/status"

	"rules_k8s_stack/tools/internal/object/health"
	"rules_k8s_stack/tools/internal/object/manifest"
)

// Built-in kinds get the same verdicts as custom resources.
type (
	// State is an object's readiness.
	State = health.State
	// Verdict is a state and the reason for it.
	Verdict = health.Verdict
)

// The states.
const (
	Waiting = health.Waiting
	Ready   = health.Ready
	Failed  = health.Failed
)

var (
	isReady = Verdict{State: Ready}
	notSeen = waiting("its controller has not seen the change yet")
)

func waiting(format string, args ...any) Verdict {
	return Verdict{State: Waiting, Reason: fmt.Sprintf(format, args...)}
}

// MayWait reports whether an object of a kind can be anything but ready once it exists.
func MayWait(kind schema.GroupKind) bool {
	switch kind {
	case manifest.APIService, manifest.CRD, manifest.Job, manifest.Pod, manifest.PVC:
		return true
	default:
		return kind.Group == "apps" || kind == replicationController || !manifest.IsBuiltin(kind)
	}
}

// judgeBuiltin is kstatus, corrected where it calls ready what is not.
func judgeBuiltin(live *manifest.Object) Verdict {
	switch kind := live.GroupKind(); {
	case kind == manifest.Job:
		return judgeJob(live)
	case kind == manifest.Pod:
		return judgePod(live)
	case kind == manifest.APIService:
		return requireCondition(live, "Available")
	case kind.Group == "apps" && podSelector(live) != "" && !hasSeenChange(live) && !isPaused(live):
		return notSeen
	case kind == manifest.Deployment:
		return judgeDeployment(live)
	case kind.Group == "apps" && updatesOnDelete(live):
		return judgeOnDelete(live)
	case kind == manifest.StatefulSet:
		return judgeStatefulSet(live)
	default:
		return byKstatus(live)
	}
}

func byKstatus(live *manifest.Object) Verdict {
	result, err := status.Compute(live.Unstructured())
	switch {
	case err != nil:
		return waiting("its status is unreadable: %v", err)
	case result.Status == status.CurrentStatus:
		return isReady
	case result.Status == status.FailedStatus:
		return Verdict{State: Failed, Reason: result.Message}
	default:
		return Verdict{State: Waiting, Reason: result.Message}
	}
}

func judgeJob(job *manifest.Object) Verdict {
	for _, kind := range []string{"Failed", "FailureTarget"} {
		if failure := condition(job, kind); failure["status"] == "True" {
			return Verdict{State: Failed, Reason: "the Job failed: " + explain(failure)}
		}
	}
	if condition(job, "Complete")["status"] == "True" || manifest.Field(job.Content, "spec", "suspend") == true {
		return isReady
	}
	return waiting("the Job has not completed")
}

func judgePod(pod *manifest.Object) Verdict {
	switch phase := manifest.String(pod.Content, "status", "phase"); phase {
	case "Succeeded":
		return isReady
	case "Failed":
		return Verdict{State: Failed, Reason: "the pod failed"}
	default:
		// After a change of image, the conditions are at first those of the old containers.
		observed, tells := manifest.Field(pod.Content, "status", "observedGeneration").(int64)
		if tells && observed < pod.Unstructured().GetGeneration() {
			return waiting("its node has not seen the change yet")
		}
		if condition(pod, "Ready")["status"] == "True" {
			return isReady
		}
		return waiting("the pod is %s and not ready", cmp.Or(phase, "Pending"))
	}
}

func requireCondition(live *manifest.Object, kind string) Verdict {
	found := condition(live, kind)
	observed, tells := found["observedGeneration"].(int64)
	switch {
	case found == nil:
		return waiting("it has no %s condition yet", kind)
	case tells && observed < live.Unstructured().GetGeneration():
		return notSeen
	case found["status"] != "True":
		return waiting("%s is %v: %s", kind, found["status"], explain(found))
	default:
		return isReady
	}
}

func condition(live *manifest.Object, kind string) map[string]any {
	for _, found := range manifest.Maps(live.Content, "status", "conditions") {
		if found["type"] == kind {
			return found
		}
	}
	return nil
}

func explain(fields map[string]any) string {
	return strings.Trim(manifest.String(fields, "reason")+": "+manifest.String(fields, "message"), ": ")
}

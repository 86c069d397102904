package apply

import (
	"context"
	"errors"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"rules_k8s_stack/tools/internal/base/backoff"
	"rules_k8s_stack/tools/internal/cluster/kube"
	"rules_k8s_stack/tools/internal/object/api"
	"rules_k8s_stack/tools/internal/object/diff"
	"rules_k8s_stack/tools/internal/object/manifest"
)

// restartedAnnotation on a pod template is the time of the latest restart.
const restartedAnnotation = "k8s-stack/restarted-at"

// A workload's controller writes its status many times during a rollout.
var restartAgain = backoff.Policy{Attempts: 20, Pause: 10 * time.Millisecond, Factor: 1.5, Max: time.Second}

func restartPatch(stamp string) map[string]any {
	return manifest.With(map[string]any{}, stamp, "spec", "template", "metadata", "annotations", restartedAnnotation)
}

// Restart has a workload replace its pods. The outcome's two states differ by nothing else.
func Restart(ctx context.Context, client *kube.Client, ref api.Ref, live *manifest.Object, stamp string) (done diff.Outcome, _ error) {
	uid := live.Unstructured().GetUID()
	err := restartAgain.Do(ctx, func(attempt int) (again bool, err error) {
		if attempt > 1 {
			if live, err = client.Get(ctx, ref); err != nil {
				return false, err
			}
		}
		if diff.IsGoing(live) || live.Unstructured().GetUID() != uid {
			return false, errors.New("it was deleted during this run")
		}
		patch := withVersion(restartPatch(stamp), live.Unstructured().GetResourceVersion())
		after, err := client.Patch(ctx, ref, api.RestartManager, patch, false)
		if err == nil {
			done = diff.Outcome{Action: diff.Configured, Before: live, After: after}
		}
		return apierrors.IsConflict(err), err
	})
	return done, err
}

// DryRunRestart asks whether the server would allow a Restart.
func DryRunRestart(ctx context.Context, client *kube.Client, ref api.Ref, stamp string) error {
	_, err := client.Patch(ctx, ref, api.RestartManager, restartPatch(stamp), true)
	return err
}

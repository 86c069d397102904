package ready

import (
	"context"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	"rules_k8s_stack/tools/internal/cluster/kube"
)

const (
	// askTimeout bounds the questions to nodes, which the API server may be unable to reach.
	askTimeout = 3 * time.Second
	// reportTimeout is how long a restart may go unreported. After that, the node is one that has a log for any request.
	reportTimeout = 30 * time.Second
)

// unreportedRestart is a container that its node has restarted, while its pod's status says that
// it hasn't. A kubelet sends the statuses of its pods one at a time, so after a burst they lag.
type unreportedRestart struct {
	pod       types.UID
	container string
	found     time.Time
}

// findUnreportedRestart asks the nodes of the first few pods for the logs of previous runs, which
// they answer from what they know themselves. It returns nil if there is none.
func findUnreportedRestart(ctx context.Context, client *kube.Client, s workloadState) *unreportedRestart {
	ctx, cancel := context.WithTimeout(ctx, askTimeout)
	defer cancel()
	pods := s.livePods()
	for _, pod := range pods[:min(len(pods), maxPods)] {
		for _, c := range containersOf(pod, s.events) {
			options := &corev1.PodLogOptions{Container: c.Name, Previous: true, LimitBytes: new(int64(1))}
			if c.State.Running != nil && c.RestartCount == 0 &&
				client.Core.Pods(pod.Namespace).GetLogs(pod.Name, options).Do(ctx).Error() == nil {
				return &unreportedRestart{pod.UID, c.Name, time.Now()}
			}
		}
	}
	return nil
}

// stands reports whether the status has yet to catch up.
func (u *unreportedRestart) stands(s workloadState, now time.Time) bool {
	if u == nil || now.Sub(u.found) >= reportTimeout {
		return false
	}
	for _, pod := range s.livePods() {
		for _, status := range containerStatuses(pod) {
			if pod.UID == u.pod && status.Name == u.container {
				return status.RestartCount == 0
			}
		}
	}
	return false
}

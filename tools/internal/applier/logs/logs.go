// Package logs reads and follows the logs of a target's pods, with Secret values masked.
package logs

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"rules_k8s_stack/tools/internal/applier/event"
	"rules_k8s_stack/tools/internal/applier/load"
	"rules_k8s_stack/tools/internal/cluster/pods"
	"rules_k8s_stack/tools/internal/object/redact"
)

// maxShownBytes is far less than is read of a line, so that a value across the cut has been masked.
const maxShownBytes = 64 << 10

// Line is what is emitted. report.Printer.LogLine prints one.
type Line = event.LogLine

// Options say which pods and how much of the past are shown. Containers that start later are shown whole.
type Options struct {
	// Names, each a NAME or a KIND/NAME, select among the target's objects; none selects all.
	Names []string
	// Since is the age of the oldest line; zero for no limit.
	Since time.Duration
	// Tail is the number of each container's last lines; nil for all.
	Tail *int64
	// Previous takes each container's run before the last restart. A Follower ignores it.
	Previous bool
	// Warn, if set, is told of logs that cannot be had, perhaps more than once.
	Warn func(format string, args ...any)
}

// objects returns those of a target whose pods are shown.
func (o Options) objects(ctx context.Context, t *load.Target) ([]load.Deployed, error) {
	all, err := t.Deployed(ctx)
	if err != nil || len(o.Names) == 0 {
		return all, err
	}
	for _, name := range o.Names {
		if !slices.ContainsFunc(all, func(object load.Deployed) bool { return object.IsNamed(name) }) {
			return nil, t.Root.Errorf("it has no object %q; `status` lists its objects", name)
		}
	}
	return slices.DeleteFunc(all, func(object load.Deployed) bool { return !slices.ContainsFunc(o.Names, object.IsNamed) }), nil
}

// start returns the time of the oldest line to show, by a cluster's clock.
func (o Options) start(pod pods.Pod) time.Time {
	if o.Since == 0 {
		return time.Time{}
	}
	return pod.Client.Now().Add(-o.Since)
}

func (o Options) warn(format string, args ...any) {
	if o.Warn != nil {
		o.Warn(format, args...)
	}
}

func timeOrNil(at time.Time) *metav1.Time {
	if at.IsZero() {
		return nil
	}
	return &metav1.Time{Time: at}
}

func lineOf(pod pods.Pod, container string, at time.Time, text string) Line {
	return Line{
		Time: at.UTC(), Namespace: pod.Namespace, Kind: pod.Workload.Kind, Workload: pod.Workload.Name, Pod: pod.Name, Container: container,
		Text: text, Alone: len(pod.Spec.InitContainers)+len(pod.Spec.Containers)+len(pod.Spec.EphemeralContainers) == 1,
	}
}

// exitOf tells how a container's run ended.
func exitOf(pod pods.Pod, container string, end *corev1.ContainerStateTerminated) Line {
	line := lineOf(pod, container, end.FinishedAt.Time, fmt.Sprintf("exited with code %d", end.ExitCode))
	line.Event, line.ExitCode = event.LogExited, new(end.ExitCode)
	switch {
	case pod.DeletionTimestamp != nil && (end.FinishedAt.IsZero() || !end.FinishedAt.Time.Before(deletionStart(pod))):
		line.Event, line.Text = event.LogStopped, fmt.Sprintf("stopped with code %d, since the pod is deleted", end.ExitCode)
	case end.Reason == "StartError":
		line.Text += ": " + end.Message
	case end.Reason != "" && end.Reason != "Error" && end.Reason != "Completed":
		line.Text += " (" + end.Reason + ")"
	}
	return line
}

// deletionStart undoes the grace period that a deletionTimestamp includes.
func deletionStart(pod pods.Pod) time.Time {
	if grace := pod.DeletionGracePeriodSeconds; grace != nil && *grace > 0 {
		return pod.DeletionTimestamp.Add(-time.Duration(*grace) * time.Second)
	}
	return time.Time{} // The kubelet's own final delete has moved it.
}

// lastEnd returns how the container's latest run ended, or nil if that is running or there has been none.
func lastEnd(status corev1.ContainerStatus) *corev1.ContainerStateTerminated {
	if status.State.Waiting != nil {
		return status.LastTerminationState.Terminated
	}
	return status.State.Terminated
}

func hasRun(status corev1.ContainerStatus) bool {
	return status.State.Running != nil || lastEnd(status) != nil
}

// styles matches the sequences that colour a text or move the cursor. The printer replaces any other control character.
var styles = regexp.MustCompile("\x1b\\[[0-?]*[ -/]*[@-~]")

// clean makes a line fit to show.
func clean(line Line, secrets redact.Scrubber) Line {
	line.Text = secrets.Line(line.Text)
	if strings.Contains(line.Text, "\x1b[") {
		// Colours may have split a value.
		line.Text = secrets.Line(styles.ReplaceAllString(line.Text, ""))
	}
	if len(line.Text) > maxShownBytes {
		line.Text, line.Truncated = strings.ToValidUTF8(line.Text[:maxShownBytes], ""), true
	}
	return line
}

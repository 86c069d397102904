package ready

import (
	"context"
	"fmt"
	"io"
	"sync/atomic"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"rules_k8s_stack/tools/internal/cluster/kube"
	"rules_k8s_stack/tools/internal/cluster/pods"
)

const (
	// maxStreamedLines bounds what one container adds to a run's output, and maxLineBytes one line.
	maxStreamedLines, maxLineBytes = 1000, 1 << 19
	// maxStreams is how many of an object's containers are followed at a time.
	maxStreams = 10
	// drainTimeout bounds the wait for a log's end, which a sidecar may never reach.
	drainTimeout = 3 * time.Second
	// reopenPause spaces out the requests for a log that breaks off.
	reopenPause = time.Second
)

// logs streams the output of an object's containers, across their restarts. The zero value is ready for use.
type logs struct{ tails map[string]*tail }

// tail is one container's log. While busy is set, its other fields belong to the goroutine that reads.
type tail struct {
	busy atomic.Bool
	// runsRead counts the runs whose log has been read to its end.
	runsRead int32
	opened   time.Time
	cursor   pods.Cursor
	lines    int
}

// follow starts to read what is new, and reports whether nothing is left to read.
func (l *logs) follow(ctx context.Context, client *kube.Client, current []*corev1.Pod, show func(source, line string)) (done bool) {
	if l.tails == nil {
		l.tails = map[string]*tail{}
	}
	open := 0
	for _, t := range l.tails {
		if t.busy.Load() {
			open++
		}
	}
	done = open == 0
	for _, pod := range current {
		statuses := containerStatuses(pod)
		for _, status := range statuses {
			key, source := string(pod.UID)+"/"+status.Name, pod.Name
			if len(statuses) > 1 {
				source += "/" + status.Name
			}
			if l.tails[key] == nil {
				l.tails[key] = &tail{}
			}
			t := l.tails[key]
			if t.busy.Load() || t.lines > maxStreamedLines || t.runsRead >= runsOf(status) {
				continue
			}
			if done = false; open < maxStreams && (status.State.Running == nil || time.Since(t.opened) >= reopenPause) {
				open, t.opened = open+1, time.Now()
				t.busy.Store(true)
				go func() {
					defer t.busy.Store(false)
					t.read(ctx, client, pod, status, func(line string) { show(source, line) })
				}()
			}
		}
	}
	return done
}

func runsOf(status corev1.ContainerStatus) int32 {
	if status.State.Waiting != nil && status.LastTerminationState.Terminated == nil {
		return 0
	}
	return status.RestartCount + 1
}

// read catches up with a container as its status shows it. A log that cannot be had is no reason to fail a run.
func (t *tail) read(ctx context.Context, client *kube.Client, pod *corev1.Pod, status corev1.ContainerStatus, show func(string)) {
	fetch := func(options corev1.PodLogOptions) {
		options.Container, options.Timestamps = status.Name, true
		if since := t.cursor.Since(); !since.IsZero() {
			options.SinceTime = new(metav1.NewTime(since))
		}
		// It makes one attempt, since retries would hold up the end of the wait.
		if body, err := client.Core.Pods(pod.Namespace).GetLogs(pod.Name, &options).Stream(ctx); err == nil {
			defer body.Close()
			t.copy(body, show)
		}
	}
	if t.runsRead < status.RestartCount && status.State.Waiting == nil {
		fetch(corev1.PodLogOptions{Previous: true})
		t.runsRead = status.RestartCount
	}
	// Only of a run that had ended is the end of the response known to be the end of the log.
	if fetch(corev1.PodLogOptions{Follow: status.State.Running != nil}); status.State.Running == nil {
		t.runsRead = runsOf(status)
	}
}

// copy shows the lines that an earlier response did not have.
func (t *tail) copy(body io.ReadCloser, show func(string)) {
	isNew := t.cursor.Filter()
	_ = pods.Log{ReadCloser: body}.Each(true, func(entry pods.Entry) {
		if t.lines > maxStreamedLines || !isNew(entry) {
			return
		}
		switch t.lines++; {
		case t.lines > maxStreamedLines:
			show(fmt.Sprintf("(more than %d lines; `kubectl logs` has the rest)", maxStreamedLines))
			_ = body.Close()
		case len(entry.Text) > maxLineBytes: // It may have been cut within a Secret's value, which would not be masked.
			show("(a long line is left out)")
		default:
			show(entry.Text)
		}
	})
}

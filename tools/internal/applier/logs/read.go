package logs

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"rules_k8s_stack/tools/internal/applier/event"
	"rules_k8s_stack/tools/internal/applier/load"
	"rules_k8s_stack/tools/internal/cluster/pods"
)

// parallelReads bounds the logs that are fetched at a time.
const parallelReads = 8

// find returns a target's pods, and learns the values that their logs may hold.
func find(ctx context.Context, t *load.Target, options Options, known *secrets) (found []pods.Pod, _ error) {
	objects, err := options.objects(ctx, t)
	if err != nil {
		return nil, err
	}
	scopes := load.PodScopes(objects)
	if len(scopes) == 0 {
		return nil, t.Root.Errorf("%w", errNoWorkloads)
	}
	if err := known.addTarget(ctx, t); err != nil {
		return nil, err
	}
	for _, scope := range scopes {
		more, err := pods.Find(ctx, scope)
		if err == nil {
			err = known.read(ctx, scope)
		}
		if err != nil {
			return nil, t.Root.Errorf("%w", err)
		}
		found = append(found, more...)
	}
	if len(found) == 0 {
		return nil, t.Root.Errorf("%w in namespace %q", errNoPods, scopes[0].Namespace)
	}
	return found, nil
}

var (
	errNoPods      = errors.New("it has no pods")
	errNoWorkloads = errors.New("none of the selected objects is a workload or a custom resource, so there are no logs")
)

// Read emits what the target's containers have written so far, in the order of time. It shows the rest if some logs cannot be had.
func Read(ctx context.Context, t *load.Target, options Options, emit func(Line) error) error {
	var known secrets
	found, err := find(ctx, t, options, &known)
	switch {
	case errors.Is(err, errNoPods):
		options.warn("%v; `apply` deploys it, and --follow waits for pods", err)
		return nil
	case errors.Is(err, errNoWorkloads):
		options.warn("%v", err)
		return nil
	case err != nil:
		return err
	}
	excerpts := readAll(ctx, found, options)
	if len(excerpts) == 0 {
		options.warn("no container of %s has restarted, so there is no previous log", t.Root.Name())
	}
	var problems []error
	for _, e := range excerpts {
		problems = append(problems, e.err)
	}
	scrubber := known.current()
	for _, line := range merge(excerpts) {
		if err := cmp.Or(context.Cause(ctx), emit(clean(line, scrubber))); err != nil {
			return err
		}
	}
	// One cause, such as a missing right, would be told for every container.
	return scrubber.Error(cmp.Or(problems...))
}

// excerpt is what was read of one container.
type excerpt struct {
	lines []Line
	err   error
}

func readAll(ctx context.Context, found []pods.Pod, options Options) (excerpts []*excerpt) {
	var group errgroup.Group
	group.SetLimit(parallelReads)
	for _, pod := range found {
		if len(pod.Containers()) == 0 && !options.Previous {
			excerpts = append(excerpts, &excerpt{lines: []Line{waitingOf(pod, "", cmp.Or(pod.Status.Reason, string(pod.Status.Phase)))}})
		}
		for _, status := range pod.Containers() {
			if options.Previous && status.LastTerminationState.Terminated == nil {
				continue
			}
			e := &excerpt{}
			excerpts = append(excerpts, e)
			group.Go(func() error {
				e.read(ctx, pod, status, options)
				return nil
			})
		}
	}
	_ = group.Wait() // Each excerpt has its own error.
	return excerpts
}

func (e *excerpt) read(ctx context.Context, pod pods.Pod, status corev1.ContainerStatus, options Options) {
	if !hasRun(status) {
		e.lines = []Line{waitingOf(pod, status.Name, cmp.Or(status.State.Waiting, &corev1.ContainerStateWaiting{}).Reason)}
		return
	}
	start, end := options.start(pod), lastEnd(status)
	if options.Previous {
		end = status.LastTerminationState.Terminated
	}
	log, err := pod.OpenLog(ctx, corev1.PodLogOptions{
		Container: status.Name, Previous: options.Previous, TailLines: options.Tail, SinceTime: timeOrNil(start),
	})
	if err == nil {
		defer log.Close()
		err = log.Each(true, func(entry pods.Entry) { e.lines = append(e.lines, lineOf(pod, status.Name, entry.At, entry.Text)) })
	}
	if _, complaint := errors.AsType[pods.Complaint](err); complaint || apierrors.IsBadRequest(err) {
		options.warn("pod %s has no log of container %s now: the node has removed it, or the container is restarting", pod.Name, status.Name)
	} else if err != nil && !apierrors.IsNotFound(err) {
		e.err = logError(pod, status.Name, err)
	}
	if end != nil && isNews(pod, status.Name, end) && !end.FinishedAt.Time.Before(start.Truncate(time.Second)) {
		e.lines = append(e.lines, exitOf(pod, status.Name, end))
	}
}

func logError(pod pods.Pod, container string, err error) error {
	return fmt.Errorf("reading the log of pod %s, container %s: %w", pod.Name, container, pod.Client.Explain(err))
}

// isNews is false of an init container that has done its job.
func isNews(pod pods.Pod, container string, end *corev1.ContainerStateTerminated) bool {
	return end.ExitCode != 0 || !slices.ContainsFunc(pod.Spec.InitContainers, func(c corev1.Container) bool {
		return c.Name == container && c.RestartPolicy == nil
	})
}

func waitingOf(pod pods.Pod, container, reason string) Line {
	line := lineOf(pod, container, pod.Client.Now(), strings.TrimSuffix("has not started: "+reason, ": "))
	line.Event = event.LogWaiting
	return line
}

// merge sorts by time, but keeps the order within each container.
func merge(excerpts []*excerpt) []Line {
	type timed struct {
		at   time.Time
		line *Line
	}
	var all []timed
	for _, e := range excerpts {
		var latest time.Time
		for i := range e.lines {
			latest = later(latest, e.lines[i].Time)
			all = append(all, timed{latest, &e.lines[i]})
		}
	}
	slices.SortStableFunc(all, func(a, b timed) int { return a.at.Compare(b.at) })
	lines := make([]Line, len(all))
	for i, one := range all {
		lines[i] = *one.line
	}
	return lines
}

func later(a, b time.Time) time.Time {
	if b.After(a) {
		return b
	}
	return a
}

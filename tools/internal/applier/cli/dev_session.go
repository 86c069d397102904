package cli

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"rules_k8s_stack/tools/internal/applier/decide"
	"rules_k8s_stack/tools/internal/applier/dev"
	"rules_k8s_stack/tools/internal/applier/event"
	"rules_k8s_stack/tools/internal/applier/forward"
	"rules_k8s_stack/tools/internal/applier/load"
	"rules_k8s_stack/tools/internal/applier/logs"
	"rules_k8s_stack/tools/internal/applier/report"
	"rules_k8s_stack/tools/internal/spec/graph"
)

// session is what lasts from one of dev's builds to the next.
type session struct {
	in           *invocation
	follower     *logs.Follower
	forwarder    *forward.Forwarder
	destinations dev.Destinations

	// mutex is held through a deploy, which changes its target.
	mutex  sync.Mutex
	target *load.Target
	// pushed is set once a deploy has succeeded.
	pushed bool
	// troubled is set while the last line on the screen tells of a failure.
	troubled atomic.Bool
}

func newSession(ctx context.Context, in *invocation, wishes []forward.Wish) *session {
	s := &session{
		in: in, destinations: dev.Destinations{},
		// What was logged before the loop began is for `logs` to show.
		follower: logs.NewFollower(logs.Options{Tail: new(int64(0)), Warn: in.printer.Warn}, func(line logs.Line) {
			// Every save stops a pod, and the deploy's line tells of a Job that has succeeded.
			if line.Event != event.LogStopped && (line.ExitCode == nil || *line.ExitCode != 0) {
				_ = in.printer.LogLine(line) // The exit code tells of a stdout that cannot be written.
			}
		}),
		forwarder: in.newForwarder(wishes),
	}
	go s.forwardNewServices(ctx)
	return s
}

func (s *session) close() {
	s.follower.Close()
	s.forwarder.Close()
}

// forwardNewServices serves those that operators make between deploys.
func (s *session) forwardNewServices(ctx context.Context) {
	for {
		select {
		case <-ctx.Done():
			return
		case <-s.forwarder.Changed():
			s.mutex.Lock()
			s.forward(ctx)
			s.mutex.Unlock()
		}
	}
}

// forward prints the URLs that are new. The caller holds the mutex.
func (s *session) forward(ctx context.Context) {
	opened, err := s.forwarder.Use(ctx, s.target)
	if err != nil && ctx.Err() == nil {
		s.in.printer.Warn("%v", err)
	}
	_ = s.in.printer.Ports(describePorts(opened))
}

func (s *session) buildFailed(build dev.Build) {
	s.troubled.Store(true)
	s.in.printer.BuildOutput(build.Output)
	s.in.printer.Save(report.Save{Built: build.Took}, &event.Result{}, build.Err)
}

// deploy returns only the errors that end the loop.
func (s *session) deploy(ctx context.Context, build dev.Build) error {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	times := &stopwatch{Reporter: s.in.printer, started: time.Now()}
	run := *s.in
	run.result, run.deploy.Verb, run.deploy.Reporter = event.Result{}, decide.Apply, times
	run.deploy.ImagesChecked = s.pushed
	t, err := run.connectTo(ctx, build.Executable)
	if err != nil && len(s.destinations) == 0 {
		return err // No save will bring a kubeconfig or a login.
	}
	if err == nil {
		if refusal := s.admit(ctx, t); refusal != nil {
			return refusal
		}
		if err := s.follower.Use(ctx, t); err != nil && ctx.Err() == nil {
			s.in.printer.Warn("the logs cannot be followed: %v", err)
		}
		err = run.carryOut(ctx, t)
	}
	save := times.save(build)
	s.pushed = s.pushed || err == nil
	switch first := s.target == nil; {
	case errors.Is(context.Cause(ctx), dev.ErrSuperseded) && err != nil:
		s.in.printer.Aside(dev.ErrSuperseded.Error())
		return nil
	case ctx.Err() != nil:
		return nil
	case s.troubled.Swap(err != nil) || first || err != nil || !build.CatchesUp || run.result.Differs():
		s.in.printer.Save(save, &run.result, err)
	}
	if t != nil {
		s.target = t
		s.forward(ctx)
	}
	return nil
}

// connectTo loads another build of the target.
func (in *invocation) connectTo(ctx context.Context, executable string) (*load.Target, error) {
	built, err := load.FindBuilt(executable)
	if err != nil {
		return nil, err
	}
	if built == nil {
		return nil, fmt.Errorf("%s is no longer a target that deploys", in.built.Launch.Label)
	}
	in.built, built.Resolving = built, in.built.Resolving
	return in.connect(ctx)
}

// admit refuses a build that would write to a protected environment, or elsewhere than the earlier ones.
func (s *session) admit(ctx context.Context, t *load.Target) error {
	const instead = "and dev would change it at each save; choose a personal environment, or use `apply`"
	destinations := dev.Destinations{}
	for _, node := range t.Nodes {
		if t.Mode(node) != graph.Write {
			continue
		}
		if decide.ProtectedID(node) != "" {
			return node.Errorf("the environment %s is protected, %s", node.Environment.Label, instead)
		}
		destinations[node.Name()+node.Declared.Variant] = dev.Destination{
			Server: t.Client(node).Server, Namespace: node.Destination.Namespace,
			Environment: node.EnvironmentID(), Registry: node.Destination.ImageChroot,
		}
	}
	// If the records cannot be read, the deploy says so.
	if records, err := t.Store(ctx, t.Client(t.Root), t.Root.Destination.Namespace); err == nil && records.Protection.IsProtected() {
		return t.Root.Errorf("namespace %q is protected, %s", t.Root.Destination.Namespace, instead)
	}
	if len(s.destinations) == 0 {
		s.in.printer.Note("%s, namespace %q", t.Client(t.Root), t.Root.Destination.Namespace)
	}
	return s.destinations.Keep(destinations)
}

// stopwatch times a deploy, and leaves out its progress: the logs show that.
type stopwatch struct {
	event.Reporter
	started time.Time
	// written is when the deploy first began to wait, as time since started.
	written atomic.Int64
}

func (*stopwatch) Begin([]*graph.Stage, bool) {}
func (*stopwatch) End()                       {}
func (*stopwatch) Log(string, string)         {}
func (*stopwatch) Image(event.Push)           {}

func (w *stopwatch) Object(object event.Object) {
	if object.Drift && object.Action.Changes() {
		w.Reporter.Object(object)
	}
}

func (w *stopwatch) Stage(_ *graph.Stage, state event.State, _ string) {
	if state == event.Settling {
		w.written.CompareAndSwap(0, int64(time.Since(w.started)))
	}
}

func (w *stopwatch) save(build dev.Build) report.Save {
	save := report.Save{Built: build.Took, Applied: time.Since(w.started)}
	if written := time.Duration(w.written.Load()); written > 0 {
		save.Applied, save.Waited = written, save.Applied-written
	}
	return save
}

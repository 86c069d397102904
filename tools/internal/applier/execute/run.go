package execute

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"sync"
	"time"

	"rules_k8s_stack/tools/internal/applier/decide"
	"rules_k8s_stack/tools/internal/applier/event"
	"rules_k8s_stack/tools/internal/applier/load"
	"rules_k8s_stack/tools/internal/applier/observe"
	"rules_k8s_stack/tools/internal/applier/state"
	"rules_k8s_stack/tools/internal/cluster/kube"
	"rules_k8s_stack/tools/internal/cluster/ready"
	"rules_k8s_stack/tools/internal/object/manifest"
	"rules_k8s_stack/tools/internal/spec/graph"
)

const defaultTimeout = 5 * time.Minute

// run is a change set that is being carried out.
type run struct {
	*observe.Decision
	event.Reporter
	options Options
	result  *event.Result
	// lifetime ends with the run, and with it the watches.
	lifetime context.Context
	// confirmed holds what the user has agreed to.
	confirmed map[deed]bool

	// revision is the run's entry in its target's history, if it has one.
	revision *state.Revision
	// again is set while stages wait to be decided again, earlier once they have been, and reported at the run's end.
	again, reported bool
	earlier         progress

	tasks   map[*decide.Step]*task
	stages  map[*graph.Stage]*decide.Stage
	waiters map[*state.Cluster]*ready.Waiter
	// hookRuns maps the first of a unit's hooks to a function that runs them all, once.
	hookRuns  sync.Map
	recording sync.Mutex
	// outages maps each webhook that is down to when that was first seen, so that the run waits for it once.
	outages sync.Map

	mutex    sync.Mutex
	states   map[*graph.Stage]event.Stack
	rollouts map[*graph.Node]chan struct{}
	// others holds the outcomes of hooks and removals, in the order in which they came.
	others    []event.Object
	completed map[*decide.Owner]bool
}

func (r *run) use(d *observe.Decision) {
	r.Decision, r.tasks, r.stages = d, map[*decide.Step]*task{}, map[*graph.Stage]*decide.Stage{}
	r.waiters, r.states = map[*state.Cluster]*ready.Waiter{}, map[*graph.Stage]event.Stack{}
	r.rollouts, r.completed = map[*graph.Node]chan struct{}{}, map[*decide.Owner]bool{}
	maps.Copy(r.states, r.earlier.stacks)
	for _, s := range d.AllSteps() {
		r.tasks[s] = r.newTask(s)
	}
	for _, stage := range d.Stages {
		r.stages[stage.Stage] = stage
	}
	for _, cluster := range d.Clusters {
		r.waiters[cluster] = ready.NewWaiter(r.lifetime, d.Target.ClientOf(cluster),
			ready.Options{Grace: r.options.Grace, Settle: r.options.Settle})
	}
}

// task is a step during a run. Stages that share a unit share its tasks, so a diamond is written once.
type task struct {
	// Step is a copy, since a removal is reconsidered if its object changes.
	decide.Step
	client  *kube.Client
	rule    func() ready.Rule
	writing sync.Once

	mutex   sync.Mutex
	result  decide.Result
	outcome event.Object
	// reached is how far waits have seen it come.
	reached ready.Goal
	// cause is the error of a failure.
	cause error
	// unchecked says why an object that is only waited for could not be judged: it is absent or unreadable.
	unchecked error
}

func (r *run) newTask(s *decide.Step) *task {
	return &task{Step: *s, client: r.Target.ClientOf(s.Cluster), result: decide.Result{Live: s.Live}, outcome: r.earlier.objects[s.Key()],
		rule: sync.OnceValue(func() ready.Rule {
			rule, _ := load.RuleOf(s.Object) // An invalid one is refused.
			return rule
		})}
}

func (r *run) tasksOf(steps []*decide.Step) []*task {
	tasks := make([]*task, len(steps))
	for i, s := range steps {
		tasks[i] = r.tasks[s]
	}
	return tasks
}

// with calls a function that reads or changes what other stages may too.
func (t *task) with(access func()) {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	access()
}

func (t *task) live() (live *manifest.Object) {
	t.with(func() { live = t.result.Live })
	return live
}

func (t *task) failed() (failed bool) {
	t.with(func() { failed = t.result.Failed })
	return failed
}

// reach keeps the state in which a wait ended, unless another has come further.
func (t *task) reach(live *manifest.Object, goal ready.Goal) {
	t.with(func() {
		if goal >= t.reached {
			t.result.Live, t.reached = live, goal
		}
	})
}

func (r *run) results(succeeded bool) decide.Results {
	results := decide.Results{Steps: map[*decide.Step]decide.Result{}, Completed: r.completed, Succeeded: succeeded}
	for s, t := range r.tasks {
		t.result.Ready = t.reached == ready.Settled
		t.result.Broken = t.MayExpire && t.result.Live != nil && t.rule().Judge(t.result.Live).State == ready.Failed
		results.Steps[s] = t.result
	}
	return results
}

// rootStage lends its settings to what belongs to no stage.
func (r *run) rootStage() *decide.Stage {
	if len(r.Stages) == 0 {
		return nil
	}
	return r.Stages[len(r.Stages)-1]
}

func (r *run) timeout(stage *decide.Stage) time.Duration {
	return cmp.Or(r.options.Timeout, stage.Timeout, defaultTimeout)
}

// bounded returns a context for one wait within a stage.
func (r *run) bounded(ctx context.Context, stage *decide.Stage) (context.Context, context.CancelFunc) {
	timeout := r.timeout(stage)
	return context.WithTimeoutCause(ctx, timeout, fmt.Errorf("timed out after %s", timeout))
}

func (r *run) setState(stage *decide.Stage, state event.State, detail string) {
	if _, finished := r.earlier.stacks[stage.Stage]; finished && !state.Blocks() {
		return
	}
	detail = r.scrub(detail)
	r.mutex.Lock()
	r.states[stage.Stage] = event.NewStack(stage.Stage, state, detail)
	r.mutex.Unlock()
	r.Stage(stage.Stage, state, detail)
}

func (r *run) stateOf(stage *graph.Stage) event.State {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	return r.states[stage].State
}

func (r *run) scrub(text string) string { return r.Target.Secrets.Text(text) }

func (r *run) warnOf(warnings []string) {
	for _, warning := range warnings {
		r.Warn("%s", warning)
	}
}

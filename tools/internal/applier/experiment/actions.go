package experiment

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os/exec"
	"slices"
	"strings"
	"time"

	"rules_k8s_stack/tools/internal/applier/decide"
	"rules_k8s_stack/tools/internal/applier/event"
	"rules_k8s_stack/tools/internal/object/hook"
	"rules_k8s_stack/tools/internal/object/manifest"
	"rules_k8s_stack/tools/internal/spec/canary"
	"rules_k8s_stack/tools/internal/spec/plan"
)

// The events. At eventFinish, the actions of the outcome run as well.
const (
	eventStart  = "start"
	eventLoop   = "loop"
	eventFinish = "finish"
	eventExport = "export"
)

// stateVariable contains the message in a Job's containers, and in a program's environment.
const stateVariable = "K8S_STACK_CANARY"

// message is what an action is told.
type message struct {
	Version int    `json:"version"`
	Event   string `json:"event"`
	event.Experiment
	Namespace string `json:"namespace"`
	Candidate string `json:"candidate"`
	// Loop counts the finished loops.
	Loop int `json:"loop"`
	// Directory is set when there are files to publish.
	Directory string `json:"directory,omitempty"`
}

func (e *experiment) message(name string, outcome event.Outcome) message {
	m := message{Version: 1, Event: name, Experiment: *e.result(outcome), Namespace: e.Workload.Namespace(), Loop: e.state.Loops}
	m.Workload, m.Candidate = e.Workload.Name(), canary.CandidateName(e.Workload.Name())
	return m
}

// gate takes a failed action, a smoke test say, for a verdict.
func (e *experiment) gate(ctx context.Context, name string) error {
	if err := e.act(ctx, e.message(name, event.Running)); err != nil {
		return &rejection{err.Error()}
	}
	return nil
}

// notify cannot change the outcome any more.
func (e *experiment) notify(ctx context.Context, outcome event.Outcome) {
	if err := e.act(ctx, e.message(eventFinish, outcome)); err != nil {
		e.Reporter.Warn("%s: %v", e.Node.Name(), err)
	}
}

func (e *experiment) act(ctx context.Context, m message) error {
	state, err := json.Marshal(m)
	if err != nil {
		return err
	}
	var problems []error
	for _, action := range slices.Concat(e.Spec.Actions, e.Actions) {
		due := slices.Contains(action.Events, m.Event) || (m.Event == eventFinish && slices.Contains(action.Events, string(m.Outcome)))
		if !due || (len(problems) > 0 && m.Event != eventFinish) {
			continue
		}
		name := plan.ShortLabel(action.Job)
		if action.Program != nil {
			name = cmp.Or(action.Program.Short, action.Program.Path)
		}
		e.host.Tell(fmt.Sprintf("running the %s action %s", m.Event, name))
		if action.Program != nil {
			err = e.runProgram(ctx, name, *action.Program, state)
		} else {
			err = e.runJob(ctx, action.Job, state)
		}
		if err != nil {
			problems = append(problems, fmt.Errorf("the %s action %s failed: %w", m.Event, name, err))
		}
	}
	return errors.Join(problems...)
}

func (e *experiment) runProgram(ctx context.Context, name string, program plan.File, state []byte) error {
	ctx, cancel := e.host.Bounded(ctx)
	defer cancel()
	command := e.Command(ctx, program)
	command.Stdin, command.Env = bytes.NewReader(state), append(command.Environ(), stateVariable+"="+string(state))
	// A child that it leaves running must not keep us waiting on its output.
	command.Stdout, command.Stderr, command.WaitDelay = nil, nil, 2*time.Second
	output, err := command.CombinedOutput()
	if text := strings.TrimSpace(string(output)); text != "" {
		e.Reporter.Note("%s: %s", name, e.host.Scrub(text))
	}
	if errors.Is(err, exec.ErrWaitDelay) {
		return nil
	}
	return cmp.Or(context.Cause(ctx), err)
}

// runJob applies a unit's other objects, such as a ConfigMap with a script, before its Jobs.
func (e *experiment) runJob(ctx context.Context, label string, state []byte) error {
	for _, runs := range []bool{false, true} {
		for _, step := range e.Jobs[label] {
			if hook.RunsOnce(step.Manifest) == runs {
				if err := e.host.RunJob(ctx, withState(step, state)); err != nil {
					return err
				}
			}
		}
	}
	return nil
}

func withState(declared *decide.Step, state []byte) *decide.Step {
	step, object := *declared, *declared.Object
	step.Object, object.Manifest = &object, object.Manifest.Clone()
	pod := manifest.Map(step.Manifest.Content, "spec", "template", "spec")
	if step.ID.GroupKind() == manifest.Pod {
		pod = manifest.Map(step.Manifest.Content, "spec")
	}
	// The kubelet would expand $(NAME), and turns $$ into $.
	variable := map[string]any{"name": stateVariable, "value": strings.ReplaceAll(string(state), "$", "$$")}
	for _, container := range slices.Concat(manifest.Maps(pod, "initContainers"), manifest.Maps(pod, "containers")) {
		others, _ := container["env"].([]any)
		container["env"] = append([]any{variable}, others...)
	}
	return &step
}

package cluster

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"time"

	"rules_k8s_stack/tools/devcluster/internal/controlplane"
	"rules_k8s_stack/tools/internal/base/command"
	"rules_k8s_stack/tools/internal/base/process"
)

// SuperviseCommand is the argument with which this program must call Supervise.
const SuperviseCommand = "supervise"

// Options adjust Up.
type Options struct {
	// Node is the kind of node that is wanted.
	Node NodeKind
	// Timeout limits the wait for readiness.
	Timeout time.Duration
	// Owner, if set, is a process that the cluster must not outlive.
	Owner *process.ID
}

// Up and the supervisor exchange three JSON values over the supervisor's standard streams: Up
// sends Options, the supervisor an outcome, and Up a confirmation. If the input ends before
// that, Up was interrupted or killed, and the supervisor takes the cluster down again.
type (
	outcome struct {
		Node  Node
		Error string
	}
	confirmation struct{}
)

// Up makes sure that a cluster is ready in dir, and reports whether it had to start one.
// After an error nothing is left running.
func Up(ctx context.Context, dir Dir, options Options) (node Node, started bool, err error) {
	if dir.running() {
		return existing(dir, options.Node)
	}
	if err := controlplane.CheckPrograms(); err != nil {
		return Node{}, false, err
	}
	if err := dir.claim(); err != nil {
		return Node{}, false, err
	}
	unlock, err := dir.lock()
	if err != nil {
		return Node{}, false, err
	}
	defer unlock()
	if dir.running() { // Another Up held the lock.
		return existing(dir, options.Node)
	}
	if _, err := teardown(dir); err != nil {
		return Node{}, false, err
	}
	if err := dir.prepare(); err != nil {
		return Node{}, false, err
	}
	if node, err = launch(ctx, dir, options); err != nil {
		_, cleanup := teardown(dir)
		return Node{}, false, errors.Join(err, cleanup)
	}
	return node, true, nil
}

// existing is the result of Up for a cluster that is running already.
func existing(dir Dir, wanted NodeKind) (node Node, started bool, err error) {
	node.Kind = dir.nodeKind()
	if wanted != Auto && wanted != node.Kind {
		err = fmt.Errorf("a cluster with a %s node is running in %s; to replace it, first run `%s`",
			node.Kind, dir, command.Join(os.Args[0], "down", string(dir)))
	}
	return node, false, err
}

// launch starts the supervisor, and leaves it running only if the cluster becomes ready.
func launch(ctx context.Context, dir Dir, options Options) (Node, error) {
	self, err := os.Executable()
	if err != nil {
		return Node{}, fmt.Errorf("finding this program: %w", err)
	}
	log, err := os.Create(dir.supervisorLog())
	if err != nil {
		return Node{}, err
	}
	defer func() { _ = log.Close() }()

	cmd := exec.Command(self, SuperviseCommand, string(dir))
	cmd.Dir, cmd.Stderr = string(dir), log
	process.Detach(cmd)
	in, err := cmd.StdinPipe()
	if err != nil {
		return Node{}, err
	}
	out, err := cmd.StdoutPipe()
	if err != nil {
		return Node{}, err
	}
	if err := cmd.Start(); err != nil {
		return Node{}, fmt.Errorf("starting the supervisor: %w", err)
	}
	hangUp := func() { _ = in.Close() }
	defer hangUp()
	defer context.AfterFunc(ctx, hangUp)()

	node, err := handshake(json.NewEncoder(in), json.NewDecoder(out), options)
	if err == nil {
		return node, cmd.Process.Release()
	}
	hangUp()
	_ = cmd.Wait() // The error at hand says more than the exit status.
	if errors.Is(err, errNoAnswer) {
		if ctx.Err() != nil {
			return Node{}, errInterrupted
		}
		return Node{}, fmt.Errorf("%w (%s)\n%s", err, cmd.ProcessState, process.LogTail(dir.supervisorLog()))
	}
	return Node{}, err
}

var (
	errNoAnswer    = errors.New("the supervisor stopped")
	errInterrupted = errors.New("interrupted")
)

func handshake(send *json.Encoder, receive *json.Decoder, options Options) (Node, error) {
	var result outcome
	if send.Encode(options) != nil || receive.Decode(&result) != nil {
		return Node{}, errNoAnswer
	}
	if result.Error != "" {
		return Node{}, errors.New(result.Error)
	}
	if send.Encode(confirmation{}) != nil {
		return Node{}, errNoAnswer
	}
	return result.Node, nil
}

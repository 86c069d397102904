package faults

import (
	"os"
	"os/exec"
	"os/signal"
	"strings"
	"syscall"
	"testing"

	"rules_k8s_stack/e2e/must"
	"rules_k8s_stack/e2e/testcluster"
	"rules_k8s_stack/e2e/testproxy"
)

// exit runs a command, and returns its exit code, which is -1 after a signal, and its stderr.
func exit(command *exec.Cmd) (code int, said string) {
	var stderr strings.Builder
	if command.Stderr == nil {
		command.Stderr = &stderr
	}
	_ = command.Run()
	return command.ProcessState.ExitCode(), stderr.String()
}

// closedPipe is what head leaves behind.
func closedPipe(t *testing.T) *os.File {
	reader, writer, err := os.Pipe()
	must.Succeed(err)
	must.Succeed(reader.Close())
	t.Cleanup(func() { _ = writer.Close() })
	return writer
}

func (w *world) wantNoLock() {
	w.t.Helper()
	if leases := w.kubectl("get", "leases", "-o=name", "--ignore-not-found"); leases != "" {
		w.t.Errorf("the run left %s", leases)
	}
}

func TestOutputThatCannotBeWrittenIsAFailure(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	readOnly := must.Get(os.Open(os.DevNull))
	defer func() { _ = readOnly.Close() }()
	for _, line := range []string{
		"applier --help", "applier show", "applier validate -o=json", "applier diff -o=text", "applier diff -o=markdown",
		"applier apply -o=json", "applier apply -o=name", "applier status -o=text", "applier delete -o=text",
		"resolver --help", "resolver yaml -", "resolver yaml - -o=json",
	} {
		words := strings.Fields(line)
		command := exec.Command(testcluster.Binary(t, words[0]), words[1:]...)
		if words[0] == "applier" && words[1] != "--help" {
			command.Args = append(command.Args, "-f-", "--id=plain", "--kubeconfig="+w.proxy.Kubeconfig, "--namespace="+w.namespace)
		}
		command.Stdin, command.Stdout = strings.NewReader(settings), readOnly
		if code, said := exit(command); code != 2 || strings.Count(said, "error: the output is incomplete") != 1 {
			t.Errorf("%s exits with %d, and says:\n%s", line, code, said)
		}
	}
}

func TestARunOutlivesItsReader(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	command := w.apply(settings, "-o=text")
	command.Stdout, command.Stderr = closedPipe(t), closedPipe(t)
	if code, _ := exit(command); code != 2 {
		t.Errorf("it ended with %v", command.ProcessState)
	}
	w.wantNoLock()
	if did := w.run(w.apply(settings)); len(did) != 1 || !strings.HasSuffix(did[0], " unchanged") {
		t.Errorf("the next run did %v", did)
	}

	show := exec.Command(testcluster.Binary(t, "applier"), "show", "-f-", "--kubeconfig="+w.proxy.Kubeconfig)
	show.Stdin, show.Stdout = strings.NewReader(settings), closedPipe(t)
	if code, said := exit(show); code != 2 || said != "" {
		t.Errorf("show exits with %d, and says:\n%s", code, said)
	}
}

func TestAHangupInterruptsARun(t *testing.T) {
	// If these tests run under nohup, the applier must not inherit that.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGHUP)
	defer signal.Reset(syscall.SIGHUP)
	w := newWaitingWorld(t)
	command := w.apply(gated)
	hangUp := testproxy.Before(func() { _ = command.Process.Signal(syscall.SIGHUP) })
	w.proxy.Add(testproxy.Rule{Match: testproxy.Match("WATCH", "/events"), Times: 1, Action: hangUp})
	w.proxy.Add(testproxy.Rule{Match: testproxy.Match("PUT", "/secrets"), Times: 1, Action: hangUp})
	w.fails(command, "interrupted")
	w.wantNoLock()
}

func TestASIGTERMInterruptsARun(t *testing.T) {
	w := newWaitingWorld(t)
	command := w.apply(gated)
	terminate := testproxy.Before(func() { _ = command.Process.Signal(syscall.SIGTERM) })
	w.proxy.Add(testproxy.Rule{Match: testproxy.Match("WATCH", "/events"), Times: 1, Action: terminate})
	w.fails(command)
	w.wantNoLock()
	if outcomes := w.proxy.Matching(testproxy.Match("PUT", "/secrets")); len(outcomes) == 0 {
		t.Error("it did not record how far it came")
	}
}

func TestAHangupIsIgnoredUnderNohup(t *testing.T) {
	w := newWaitingWorld(t)
	command := w.apply(gated)
	command.Path, command.Args = must.Get(exec.LookPath("nohup")), append([]string{"nohup"}, command.Args...)
	w.proxy.Add(testproxy.Rule{Match: testproxy.Match("WATCH", "/events"), Times: 1, Action: testproxy.Before(func() {
		_ = command.Process.Signal(syscall.SIGHUP)
		w.openGate()
	})})
	w.run(command)
}

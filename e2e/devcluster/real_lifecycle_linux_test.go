package devcluster_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"rules_k8s_stack/e2e/must"
	"rules_k8s_stack/e2e/testcluster"
)

// nodeProcesses returns a function that lists, by name, the processes in the user namespace of a
// cluster's real node.
func nodeProcesses(t *testing.T, dir string) func() map[string]int {
	t.Helper()
	var first struct{ PID int }
	must.Succeed(json.Unmarshal(must.Get(os.ReadFile(filepath.Join(dir, ".devcluster/state/pids/node"))), &first))
	// While it is open, no later namespace gets its number.
	namespace := must.Get(os.Open(fmt.Sprintf("/proc/%d/ns/user", first.PID)))
	t.Cleanup(func() { _ = namespace.Close() })
	return func() map[string]int {
		found := map[string]int{}
		for _, proc := range must.Get(filepath.Glob("/proc/[0-9]*")) {
			theirs, err := os.Stat(proc + "/ns/user") // It may have exited, or be another user's.
			status, _ := os.ReadFile(proc + "/status")
			if err == nil && os.SameFile(theirs, must.Get(namespace.Stat())) && !strings.Contains(string(status), "(zombie)") {
				name, _ := os.ReadFile(proc + "/comm")
				found[strings.TrimSpace(string(name))] = must.Get(strconv.Atoi(filepath.Base(proc)))
			}
		}
		return found
	}
}

func TestRealNodeLeavesNothing(t *testing.T) {
	t.Parallel()
	for name, end := range map[string]func(s site, inside map[string]int){
		"down": func(s site, _ map[string]int) {
			s.run(0, "already running. Its node runs containers", "up", "--node=auto")
			s.run(2, "a cluster with a real node is running", "up", "--node=simulated")
			s.run(0, "Stopped", "down")
			s.mustBeGone()
		},
		"the supervisor is killed": func(s site, _ map[string]int) { kill(s.t, s.dir, "devcluster") },
		"the node's first process is killed": func(_ site, inside map[string]int) {
			must.Succeed(syscall.Kill(inside["devcluster"], syscall.SIGKILL))
		},
		"containerd is killed": func(_ site, inside map[string]int) {
			must.Succeed(syscall.Kill(inside["containerd"], syscall.SIGKILL))
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := newSite(t)
			s.run(0, "Its node runs containers", "up", "--node=real", "--while-pid", strconv.Itoa(os.Getpid()))
			registry := strings.TrimSpace(string(must.Get(os.ReadFile(filepath.Join(s.dir, "registry")))))
			cluster := &testcluster.Cluster{Dir: t.TempDir(), Kubeconfig: filepath.Join(s.dir, "kubeconfig"), Registry: registry}
			cluster.Kubectl(t, "", "run", "app", "--image="+cluster.Busybox(t), "--", "sleep", "inf")
			inside := nodeProcesses(t, s.dir)
			eventually(t, func() error { return match(fmt.Sprint(inside()), "containerd:.* devcluster:.* sleep:") })

			end(s, inside())
			eventually(t, func() error { return match(fmt.Sprint(inside(), processes(t, s.dir)), `^map\[\] map\[\]$`) })
			must.Succeed(filepath.Walk(s.dir, func(path string, info fs.FileInfo, err error) error {
				if err == nil && int(info.Sys().(*syscall.Stat_t).Uid) != os.Getuid() {
					t.Errorf("%s belongs to another user", path)
				}
				return err
			}))
		})
	}
}

func TestMachineWithoutARealNode(t *testing.T) {
	owner := "--while-pid=" + strconv.Itoa(os.Getpid())
	t.Run("programs are missing", func(t *testing.T) {
		s := newSite(t)
		for _, program := range []string{
			"etcd", "kube-apiserver", "kube-controller-manager", "kube-scheduler", "newuidmap", "newgidmap",
		} {
			if path, err := exec.LookPath(program); err == nil { // Root needs no newuidmap.
				must.Succeed(os.Symlink(path, filepath.Join(s.fake, program)))
			}
		}
		up := s.command("up", "--node=real", owner)
		up.Env = []string{"PATH=" + s.fake}
		output, _ := up.CombinedOutput()
		mustMatch(t, string(output),
			`^devcluster: cannot run a real node: PATH lacks .*kubelet.*; run: micromamba install .*kubernetes-node.*\n$`)
		s.mustBeGone()
	})
	t.Run("containerd is too new", func(t *testing.T) {
		s := newSite(t)
		s.replace("containerd", "echo containerd github.com/containerd/containerd/v2 v2.1.4 abc")
		s.run(2, "containerd is not containerd 1.6 or 1.7", "up", "--node=real", owner)
	})
	t.Run("no pod starts", func(t *testing.T) {
		s := newSite(t)
		s.replace("runc", "exit 1")
		must.Succeed(errors.Join(os.Chmod(s.fake, 0o755), os.Chmod(filepath.Join(s.fake, "runc"), 0o755)))
		s.run(0, `Its node is simulated and runs no containers.\nA real node cannot run here: no pod can start: .*runc.*\n  kubeconfig`, "up", "--node=auto", owner)
		if left := processes(t, s.dir); len(left) != 5 {
			t.Errorf("the processes are %v, want those of one cluster", left)
		}
	})
	t.Run("the kind is unknown", func(t *testing.T) { newSite(t).run(2, "must be real, simulated or auto", "up", "--node=docker") })
}

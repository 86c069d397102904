package scenarios

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/rogpeppe/go-internal/testscript"
	"k8s.io/client-go/tools/clientcmd"

	"rules_k8s_stack/e2e/testcluster"
)

var commands = map[string]func(*testscript.TestScript, bool, []string){
	// exits CODE PROGRAM ARGS... runs a program that must end with this exit code.
	"exits": command(func(ts *testscript.TestScript, _ *story, args []string) {
		code := 0
		if err := ts.Exec(args[1], args[2:]...); err != nil {
			exit, ok := errors.AsType[*exec.ExitError](err)
			if !ok {
				ts.Fatalf("%v", err)
			}
			code = exit.ExitCode()
		}
		if strconv.Itoa(code) != args[0] {
			ts.Fatalf("exit code %d, want %s", code, args[0])
		}
	}),
	// eventually REGEXP PROGRAM ARGS... repeats a program until its stdout matches.
	"eventually": command(func(ts *testscript.TestScript, _ *story, args []string) {
		for deadline := time.Now().Add(2 * time.Minute); ; time.Sleep(200 * time.Millisecond) {
			if ts.Exec(args[1], args[2:]...) == nil && regexp.MustCompile("(?m)"+args[0]).MatchString(ts.ReadFile("stdout")) {
				return
			}
			if time.Now().After(deadline) {
				ts.Fatalf("the output never matched %s", args[0])
			}
		}
	}),
	// field OBJECT JSONPATH WANT [KUBECTL_ARGS...] compares a field of a live object.
	"field": command(func(ts *testscript.TestScript, _ *story, args []string) {
		ts.Check(ts.Exec("kubectl", append([]string{"get", args[0], "-o", "jsonpath={" + args[1] + "}"}, args[3:]...)...))
		if got := ts.ReadFile("stdout"); got != args[2] {
			ts.Fatalf("%s of %s is %q, want %q", args[1], args[0], got, args[2])
		}
	}),
	// save NAME puts the last stdout into a variable.
	"save": command(func(ts *testscript.TestScript, _ *story, args []string) {
		value := strings.TrimSpace(ts.ReadFile("stdout"))
		if value == "" {
			ts.Fatalf("there is no output to save")
		}
		ts.Setenv(args[0], value)
	}),
	// edit FILE OLD NEW replaces text that must be there.
	"edit": command(func(ts *testscript.TestScript, _ *story, args []string) {
		text := ts.ReadFile(args[0])
		if !strings.Contains(text, args[1]) {
			ts.Fatalf("%s doesn't hold %q", args[0], args[1])
		}
		ts.Check(os.WriteFile(ts.MkAbs(args[0]), []byte(strings.ReplaceAll(text, args[1], args[2])), 0o644))
	}),
	// mark makes audit, writes and pushes start from here.
	"mark": command(func(_ *testscript.TestScript, s *story, _ []string) {
		s.auditMark, s.pushedMark = len(s.cluster.Audit(s.t)), len(s.cluster.RegistryRequests(s.t))
	}),
	// audit prints the applier's requests, and the controllers' status updates in $NS.
	"audit": command(func(ts *testscript.TestScript, s *story, _ []string) {
		s.printRequests(ts, func(r testcluster.Request) bool {
			return s.isOurs(r) || (r.Namespace == s.namespace && r.Subresource == "status" && r.Code == 200)
		})
	}),
	// writes prints the applier's writes.
	"writes": command(func(ts *testscript.TestScript, s *story, _ []string) {
		s.printRequests(ts, func(r testcluster.Request) bool { return s.isOurs(r) && r.IsWrite() })
	}),
	// pushes prints the registry's requests for repositories named after $NS.
	"pushes": command(func(ts *testscript.TestScript, s *story, _ []string) {
		lines := s.cluster.RegistryRequests(s.t)[s.pushedMark:]
		fmt.Fprint(ts.Stdout(), strings.Join(slices.DeleteFunc(lines, func(line string) bool {
			return !strings.Contains(line, s.namespace)
		}), "\n"))
	}),
	// before A B checks that in stdout the last match of A precedes the first of B.
	"before": command(func(ts *testscript.TestScript, _ *story, args []string) {
		a, b := matches(ts, args[0]), matches(ts, args[1])
		if a[len(a)-1][0] >= b[0][0] {
			ts.Fatalf("%s does not come before %s", args[0], args[1])
		}
	}),
	// follow REGEXP [FILE] runs a command that was printed.
	"follow": follow,
	// The commands of build_test.go.
	"build":         buildOrRun("build"),
	"run":           buildOrRun("run"),
	"bazel":         bazel,
	"own-workspace": command(ownWorkspace),
	// The commands of images_test.go.
	"testimage":     command(testImage),
	"pullable":      command(pullable),
	"collect":       command(collect),
	"old-registry":  command(oldRegistry),
	"dead-registry": command(deadRegistry),
	// forge-record ID FILE and forge-snapshot ID REVISION FILE edit those as $TENANT.
	"forge-record":   command(forgeRecord),
	"forge-snapshot": command(forgeSnapshot),
	// restore FILE brings back objects that a release wrote.
	"restore": command(restore),
	// tunnel NAME CONTEXT adds a context with the story's server URL, and a proxy-url that leads to CONTEXT's cluster.
	"tunnel": command(tunnel),
	// second-cluster starts another cluster, as the context "second".
	"second-cluster": command(func(ts *testscript.TestScript, s *story, _ []string) {
		own, err := clientcmd.LoadFromFile(s.kubeconfig)
		ts.Check(err)
		second, err := clientcmd.LoadFromFile(testcluster.Start(s.t).Kubeconfig)
		ts.Check(err)
		context := second.Contexts[second.CurrentContext]
		own.Clusters["second"], own.AuthInfos["second"] = second.Clusters[context.Cluster], second.AuthInfos[context.AuthInfo]
		context.Cluster, context.AuthInfo, own.Contexts["second"] = "second", "second", context
		ts.Check(clientcmd.WriteToFile(*own, s.kubeconfig))
	}),
}

func command(run func(*testscript.TestScript, *story, []string)) func(*testscript.TestScript, bool, []string) {
	return func(ts *testscript.TestScript, negated bool, args []string) {
		if negated {
			ts.Fatalf("this command cannot be negated")
		}
		run(ts, ts.Value(storyKey{}).(*story), args)
	}
}

func matches(ts *testscript.TestScript, pattern string) [][]int {
	found := regexp.MustCompile("(?m)"+pattern).FindAllStringIndex(ts.ReadFile("stdout"), -1)
	if found == nil {
		ts.Fatalf("nothing matches %s", pattern)
	}
	return found
}

func (s *story) isOurs(r testcluster.Request) bool {
	return r.UserAgent == "k8s-stack" && strings.HasPrefix(r.User, "system:serviceaccount:"+s.namespace+":")
}

func (s *story) printRequests(ts *testscript.TestScript, keep func(testcluster.Request) bool) {
	out := ts.Stdout()
	requests := s.cluster.Audit(s.t)[s.auditMark:]
	// A request is logged when its handler ends, which may be after its effect was seen.
	slices.SortStableFunc(requests, func(a, b testcluster.Request) int { return a.Received.Compare(b.Received) })
	for _, r := range requests {
		if keep(r) {
			verb := r.Verb
			if r.DryRun {
				verb = "dry-run"
			}
			fmt.Fprintln(out, strings.TrimSpace(verb+" "+strings.TrimSuffix(r.Resource+"/"+r.Subresource, "/")+" "+r.Name))
		}
	}
}

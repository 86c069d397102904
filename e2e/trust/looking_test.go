package trust

import (
	"fmt"
	"strings"
	"testing"
)

const viewerRole = `
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: {name: viewer}
rules:
- {apiGroups: ["", apps, batch], resources: [configmaps, services, deployments, jobs, pods, replicasets, events], verbs: [get, list]}
- {apiGroups: ["", apps], resources: [statefulsets, daemonsets, pods/log], verbs: [get, list]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: {name: narrow}
rules:
- {apiGroups: ["", apps, batch], resources: [configmaps, services, jobs], verbs: [get, list]}
`

func (s *site) expect(kubeconfig string, what step, code int, texts ...string) {
	s.Helper()
	result := s.run(what, "--kubeconfig", kubeconfig)
	for _, text := range texts {
		if !strings.Contains(result.stdout+result.stderr, text) {
			s.Errorf("%s does not say %q: %v", what, text, result)
		}
	}
	if result.code != code {
		s.Errorf("%s exits %d, want %d: %v", what, result.code, code, result)
	}
}

func (s *site) applyNamespacedRoles(r rights) {
	for document := range strings.SplitSeq(r.manifests, "---\n") {
		if !strings.Contains(document, "kind: ClusterRole") {
			s.kubectl(document, "apply", "-f", "-")
		}
	}
}

func TestLookingNeedsNoRightToWriteOrToReadSecrets(t *testing.T) {
	t.Parallel()
	r, s := readRights(t), newSite(t)
	s.applyNamespacedRoles(r)
	s.kubectl(viewerRole, "apply", "-f", "-")
	r.roles["viewer"] = r.roles["k8s-stack-read"] // userWith waits for its first right, which the viewer has too.
	reader, viewer := s.userWith(r, r.byVerb["status"]), s.userWith(r, []string{"viewer"})
	s.write("app/workloads.yaml", s.read("workloads.yaml"))
	s.expect(s.cluster.Kubeconfig, "apply -f app --id ID", 0)

	s.kubectl("", "set", "env", "deployment/web", "UNDECLARED=1")
	s.kubectl("", "rollout", "status", "deployment/web")
	statuses := []step{"status --id ID", "status -f app --id ID"}
	for _, status := range statuses {
		s.expect(reader, status, 0, "ready")
		s.expect(viewer, status+" --fail-on=unready", 0, "ready", "drift and holds are unknown")
		s.expect(viewer, status+" --fail-on=drift", 2, "can only check `unready`")
	}
	s.expect(s.userWith(r, []string{"k8s-stack-read-records"}), "list", 0, "unknown")
	s.expect(viewer, "status --id a-stack -o json", 0, `"unknown":["missing","drift","holds"]`, "all labelled objects", `"name":"web"`)
	s.expect(viewer, "logs web --id a-stack", 0, "drift and holds are unknown")
	s.expect(viewer, "show --id ID", 2, "ask for that right")
	s.expect(s.userWith(r, nil), "status --id ID", 2, "ask for that right")

	// What cannot be read is not ready, with the records or without.
	s.kubectl("", "create", "role", "records", "--verb=get,list", "--resource=secrets")
	r.roles["narrow"], r.roles["records"] = r.roles["k8s-stack-read"], r.roles["k8s-stack-read-records"]
	for _, user := range []string{s.userWith(r, []string{"narrow"}), s.userWith(r, []string{"narrow", "records"})} {
		s.expect(user, "status --id ID --fail-on=unready", 2, "unknown (you may not read", "its health is unknown")
		s.expect(user, "status --id ID --fail-on=unready -o json", 2, `"health"]`, `"state":"unknown"`)
	}

	s.kubectl("", "set", "image", "deployment/web", "*=example/edited")
	for _, status := range statuses {
		s.expect(reader, status, 1, "drift: it was edited", ".image (by kubectl-set")
	}

	s.edit("app/workloads.yaml", "{labels: {app: web}}", "{labels: {app: web}, annotations: {k8s-stack/dev-crash: last words}}")
	s.expect(reader, "status -f app --id ID", 1, "pending: to be configured")
	s.expect(s.cluster.Kubeconfig, "apply -f app --id ID --grace=1ms", 2)
	for _, user := range []string{reader, viewer} {
		s.expect(user, "status --id ID --fail-on=unready", 1, "web: not ready")
		s.expect(user, "describe --id ID", 0, "Name:       web", "Pods:")
		s.expect(user, "logs web --id ID", 0, "last words")
	}
}

func TestListMakesNoMoreRequestsForMoreTargets(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	requests := func() (count int) {
		for _, request := range s.cluster.Audit(t) {
			if request.Namespace == s.namespace && request.UserAgent == "k8s-stack" && request.Verb != "watch" {
				count++
			}
		}
		return count
	}
	for i := range 4 {
		s.write("one.yaml", fmt.Sprintf("{apiVersion: batch/v1, kind: Job, metadata: {name: job-%d}, spec: {suspend: true, "+
			"template: {spec: {restartPolicy: Never, containers: [{name: main, image: example/job}]}}}}", i))
		s.expect(s.cluster.Kubeconfig, step(fmt.Sprintf("apply -f one.yaml --id job-%d", i)), 0)
	}
	before := requests()
	s.expect(s.cluster.Kubeconfig, "list", 0, "job-0", "job-3", "ready")
	if count := requests() - before; count != 2 {
		t.Errorf("list made %d requests, want one for the records and one for the Jobs", count)
	}
}

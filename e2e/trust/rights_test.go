package trust

import (
	"net/http"
	"os"
	"os/user"
	"regexp"
	"strings"
	"testing"

	"rules_k8s_stack/e2e/must"

	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/client-go/tools/clientcmd"
	"sigs.k8s.io/yaml"
)

// rights is what docs/reference/guarantees.md says that each verb needs.
type rights struct {
	manifests string
	roles     map[string]rbacv1.Role
	byVerb    map[string][]string
}

func readRights(t *testing.T) rights {
	page, err := os.ReadFile("../../docs/reference/guarantees.md")
	if err != nil {
		t.Fatal(err)
	}
	_, section, _ := strings.Cut(string(page), "\n## Rights\n")
	table, rest, _ := strings.Cut(section, "```yaml\n")
	r := rights{roles: map[string]rbacv1.Role{}, byVerb: map[string][]string{}}
	r.manifests, _, _ = strings.Cut(rest, "```")
	for document := range strings.SplitSeq(r.manifests, "---\n") {
		var role rbacv1.Role
		if err := yaml.UnmarshalStrict([]byte(document), &role); err != nil {
			t.Fatal(err)
		}
		r.roles[role.Name] = role
	}
	names := regexp.MustCompile(`[a-z][a-z0-9-]+`)
	for _, row := range regexp.MustCompile("(?m)^\\| (`.*) \\| (`.*`|none) \\|$").FindAllStringSubmatch(table, -1) {
		for _, verb := range names.FindAllString(row[1], -1) {
			r.byVerb[verb] = names.FindAllString(strings.TrimPrefix(row[2], "none"), -1)
		}
	}
	return r
}

// userWith returns the kubeconfig of a user who has some of the roles, and nothing else.
func (s *site) userWith(r rights, names []string) string {
	user := strings.Join(append([]string{s.namespace}, names...), ".")
	path := s.path(user + ".kubeconfig")
	if _, err := os.Stat(path); err == nil {
		return path
	}
	for _, name := range names {
		role := r.roles[name]
		kind := strings.ToLower(role.Kind)
		s.kubectl("", "create", kind+"binding", user+"-"+name, "--"+kind, name, "--user", user)
		rule := role.Rules[0]
		eventually(s.T, "the binding of "+name, func() bool {
			_, err := s.cluster.TryKubectl("", "auth", "can-i", rule.Verbs[0],
				rule.Resources[0], "--as", user, "--namespace", s.namespace)
			return err == nil
		})
	}
	config, err := clientcmd.LoadFromFile(s.cluster.Kubeconfig)
	if err == nil {
		config.AuthInfos[config.Contexts[config.CurrentContext].AuthInfo].Impersonate = user
		err = clientcmd.WriteToFile(*config, path)
	}
	if err != nil {
		s.Fatal(err)
	}
	return path
}

func TestTheDocumentedRolesAreEnough(t *testing.T) {
	t.Parallel()
	r, s := readRights(t), newSite(t)
	s.kubectl(r.manifests, "apply", "-f", "-")
	s.write("app/workloads.yaml", s.read("workloads.yaml"))
	s.deploy()
	// Give the runs drift to mend, a rollout to follow, and a namespace to remove.
	s.kubectl("", "scale", "deployment/web", "--replicas=2")
	s.edit("app/workloads.yaml", "example/web", "example/web:2")
	s.kubectl("", "label", "namespace", s.cluster.Namespace(t), "k8s-stack/personal=true", "k8s-stack/ttl=1ns")

	runAs := func(what step) outcome {
		roles, listed := r.byVerb[what.verb()]
		if what == "show --id ID" {
			roles = r.byVerb["describe"]
		}
		if !listed {
			t.Fatalf("docs/reference/guarantees.md gives no roles for %s", what.verb())
		}
		return s.run(what, "--kubeconfig", s.userWith(r, roles))
	}
	for _, step := range tour {
		if step.verb() == "unprotect" {
			s.kubectl(s.read("protection.yaml"), "create", "-f", "-")
		}
		if result := runAs(step); result.code == 2 && !step.failsAlways() {
			t.Errorf("%s failed: %s", step, result.stderr)
		}
	}

	if result := runAs("restart --id ID"); result.code != 0 {
		t.Errorf("restart failed: %s", result.stderr)
	}

	s.edit("app/workloads.yaml", "{labels: {app: web}}", "{labels: {app: web}, annotations: {k8s-stack/dev-crash: last words}}")
	for _, step := range []step{"apply -f app --id ID --grace=1ms", "describe -f app"} {
		if result := runAs(step); !strings.Contains(result.stdout+result.stderr, "Log of web-") {
			t.Errorf("%s does not explain the failure: %v", step, result)
		}
	}

	s.kubectl("", "label", "namespace", s.namespace, "k8s-stack/personal=true")
	s.kubectl("", "annotate", "namespace", s.namespace, "k8s-stack/owner="+must.Get(user.Current()).Username)
	if result := runAs("reset --wait=false"); result.code != 0 {
		t.Errorf("reset failed: %s", result.stderr)
	}

	// A run does without some things, such as events, and would not have said so. `status` does without dry runs.
	for _, request := range s.cluster.Audit(t) {
		if request.Namespace == s.namespace && request.UserAgent == "k8s-stack" &&
			request.Code == http.StatusForbidden && request.Resource != "namespaces" && !request.DryRun {
			t.Errorf("the roles don't allow %s %s", request.Verb, request.URI)
		}
	}
	if result := s.run("list", "--kubeconfig", s.userWith(r, nil)); result.code != 2 {
		t.Errorf("a user with no role could list the records: %v", result)
	}
}

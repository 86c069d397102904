package graph

import (
	"math/rand/v2"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/util/validation"

	"rules_k8s_stack/tools/internal/spec/plan"
)

func TestDNSLabelsAreValidAndDistinct(t *testing.T) {
	pieces := []string{"Jane", "jane", ".", "_", "-", "@corp", `DOMAIN\`, "é", "名", strings.Repeat("x", 40)}
	r := rand.New(rand.NewPCG(5, 6))
	origins := map[string]string{}
	for range 5000 {
		name := ""
		for range 1 + r.IntN(5) {
			name += pieces[r.IntN(len(pieces))]
		}
		label := DNSLabel(name)
		if problems := validation.IsDNS1123Label(label); len(problems) > 0 {
			t.Fatalf("%q gave %q: %v", name, label, problems)
		}
		if other, taken := origins[label]; taken && other != name {
			t.Fatalf("%q and %q both gave %q", name, other, label)
		}
		origins[label] = name
	}
	// People's namespaces must not move between releases.
	if DNSLabel("dev-jane") != "dev-jane" || DNSLabel("dev-Jane.Doe@corp") != "dev-jane-doe-corp-30417958" {
		t.Errorf("got %q", DNSLabel("dev-Jane.Doe@corp"))
	}
}

func TestPinsBeatFlagsWhichBeatTheEnvironment(t *testing.T) {
	got, err := ResolveDestination(DestinationInputs{
		Environment: &plan.Environment{Destination: plan.Destination{Context: "env", User: "env", Namespace: "env", ImageChroot: "r/{team}"}, Vars: map[string]string{"team": "{USER}"}},
		Overrides:   plan.Overrides{Destination: plan.Destination{Context: "flag", Namespace: "flag"}},
		Fixed:       plan.Destination{Namespace: "pin"},
		Stamps:      map[string]string{"USER": "jane"},
	})
	if want := (plan.Destination{Context: "flag", Namespace: "pin", ImageChroot: "r/jane"}); err != nil || got.Destination != want {
		t.Errorf("got %+v, %v", got.Destination, err)
	}
}

func TestADestinationNeverFallsBackSilently(t *testing.T) {
	for namespace, want := range map[string]string{
		"{EMPTY}": "expands to nothing", "{NONE}": "has no value", "{BAD}": "not a valid namespace",
	} {
		_, err := ResolveDestination(DestinationInputs{
			Fixed: plan.Destination{Namespace: namespace}, Stamps: map[string]string{"EMPTY": "", "BAD": "Jane"},
		})
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v", namespace, err)
		}
	}
}

func TestAVariableCannotUseAnotherOrTheNamespace(t *testing.T) {
	for host, want := range map[string]string{
		"{namespace}.example": "write {namespace} beside it in the unit's",
		"www.{domain}":        "write {domain} beside it in the unit's",
		"{GIT_BRANCH}":        "print it from --workspace_status_command",
	} {
		_, err := ResolveDestination(DestinationInputs{
			Environment: &plan.Environment{Vars: map[string]string{"domain": "example", "host": host}},
		})
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v", host, err)
		}
	}
}

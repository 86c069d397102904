package decide_test

import (
	"errors"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"rules_k8s_stack/tools/internal/applier/decide"
	"rules_k8s_stack/tools/internal/applier/state"
	"rules_k8s_stack/tools/internal/object/manifest"
	"rules_k8s_stack/tools/internal/spec/plan"
)

type (
	objects = []manifest.Object
	lines   = []string
)

// situation is what has happened since some objects were deployed.
type situation struct {
	name     string
	deployed objects
	since    func(*fixture)
	want     lines
}

func (s situation) fixture() *fixture {
	f := deployed(s.deployed...)
	if s.since != nil {
		s.since(f)
	}
	return f
}

func expectLines(t *testing.T, got, want lines) {
	t.Helper()
	if !slices.Equal(got, want) {
		t.Errorf("got:\n  %s\nwant:\n  %s", strings.Join(got, "\n  "), strings.Join(want, "\n  "))
	}
}

func hold(until time.Time) *state.Hold { return &state.Hold{Who: "jo", Reason: "a fix", Until: until} }

var applies = []situation{
	{"unchanged", objects{config}, nil, lines{"keep config"}},
	{"new", nil, func(f *fixture) { f.declare(config) }, lines{"create config"}},
	{"edited in the source", objects{config}, func(f *fixture) { f.declare(newConfig) }, lines{"update config"}},
	{"edited by hand", objects{config}, func(f *fixture) { f.put(with(f.live["config"], "3", "data", "key")) }, lines{"update config (drift)"}},
	{"added to by hand", objects{config}, func(f *fixture) { f.put(with(f.live["config"], "3", "data", "other")) }, lines{"keep config"}},
	{"deleted by hand", objects{config}, func(f *fixture) { delete(f.live, "config") }, lines{"create config (drift)"}},
	{"immutable", objects{config}, func(f *fixture) { f.declare(newConfig); f.immutable = true }, lines{"replace config"}},
	{"another tool's", nil, func(f *fixture) { f.declare(config); f.put(newConfig) }, lines{"adopt config"}},
	{
		"another target's", nil, func(f *fixture) { f.declare(config); f.put(claimedBy(newConfig, "other")) },
		lines{"update config, refused: it belongs to other (namespace prod), which declares it differently; make the two the same, or pass --adopt to take it over"},
	},
	{
		"created twice", objects{config}, func(f *fixture) { f.policy.Verb = decide.CreateOnly },
		lines{"keep config, refused: it already exists; use `apply` to update it"},
	},
	{
		"external", objects{config}, func(f *fixture) { f.environment = &plan.Environment{External: []string{"db"}} },
		lines{"wait schemas: it is external", "keep config"},
	},

	{
		"held", objects{config, extra, migrate}, func(f *fixture) { f.declare(newConfig, migrate); f.records["app"].Hold = hold(time.Time{}) },
		lines{"skip config: it is held by jo until `unhold`: a fix"},
	},
	{"held until now", objects{config}, func(f *fixture) { f.declare(newConfig); f.records["app"].Hold = hold(now) }, lines{"update config"}},
	{
		"held, and that ignored", objects{config},
		func(f *fixture) {
			f.declare(newConfig)
			f.records["app"].Hold, f.policy.IgnoreHolds = hold(time.Time{}), true
		}, lines{"update config"},
	},

	{"a hook, with no change", objects{config, migrate}, nil, lines{"keep config"}},
	{
		"a hook, at first", nil, func(f *fixture) { f.declare(config, migrate); delete(f.records, "app") },
		lines{"create config", "run migrate at pre-install"},
	},
	{"a hook, for a change", objects{config, migrate}, func(f *fixture) { f.declare(newConfig, migrate) }, lines{"update config", "run migrate at post-upgrade"}},
	{
		"a hook, after a failure", objects{config, migrate}, func(f *fixture) { f.records["app"].HooksOwed = "upgrade" },
		lines{"keep config", "run migrate at post-upgrade"},
	},
	{"--no-hooks", objects{config, migrate}, func(f *fixture) { f.declare(newConfig, migrate); f.policy.NoHooks = true }, lines{"update config"}},

	{"a Job that has removed itself", objects{job}, func(f *fixture) { delete(f.live, "job") }, lines{"keep job"}},
	{
		"such a Job, never seen to end", objects{job}, func(f *fixture) { delete(f.live, "job"); f.records["app"].Objects[0].State = state.Pending },
		lines{"create job"},
	},

	{"dropped", objects{config, extra}, func(f *fixture) { f.declare(config) }, lines{"keep config", "delete extra"}},
	{"dropped and gone", objects{config, extra}, func(f *fixture) { f.declare(config); delete(f.live, "extra") }, lines{"keep config", "forget extra"}},
	{
		"moved to another unit", objects{config, extra}, func(f *fixture) { f.declare(config); f.units["db"] = objects{schemas, extra} },
		lines{"update extra", "keep config", "forget extra"},
	},
	{
		"dropped and shared", objects{config, extra}, func(f *fixture) { f.declare(config); f.put(claimedBy(extra, "app", "other")) },
		lines{"keep config", "release extra: it is also declared by other (namespace prod)"},
	},
	{
		"dropped and taken over", objects{config, extra}, func(f *fixture) { f.declare(config); f.put(claimedBy(extra, "other")) },
		lines{"keep config", "forget extra: it belongs to other (namespace prod)"},
	},
	{
		"dropped and to be kept", objects{config, annotated(extra, "helm.sh/resource-policy", "keep")}, func(f *fixture) { f.declare(config) },
		lines{"keep config", "release extra: it is annotated helm.sh/resource-policy: keep"},
	},
	{
		"--prune=false", objects{config, extra}, func(f *fixture) { f.declare(config); f.policy.Prune = decide.PruneNothing },
		lines{"keep config", "spare extra: it is no longer declared; --prune deletes it"},
	},
	{
		"all dropped", objects{config}, func(f *fixture) { f.declare() },
		lines{"spare config: app has become empty, which may be a mistake; --allow-empty prunes it"},
	},
	{
		"a volume dropped", objects{config, data}, func(f *fixture) { f.declare(config) },
		lines{"keep config", "spare data: it is no longer declared, but it may hold data; --prune=all deletes it"},
	},
	{"--prune=all", objects{config, data}, func(f *fixture) { f.declare(config); f.policy.Prune = decide.PruneAll }, lines{"keep config", "delete data"}},
}

var deletes = []situation{
	{"with its dependency", objects{config}, nil, lines{"delete schemas", "delete config"}},
	{"with a hook", objects{migrate}, nil, lines{"run migrate at pre-delete", "delete schemas", "delete migrate"}},
	{
		"a dependency that was applied by itself", objects{config}, func(f *fixture) { f.records["db"].Indirect = false },
		lines{"skip schemas: it was also applied on its own", "delete config"},
	},
	{
		"a dependency that another stack needs", objects{config},
		func(f *fixture) {
			f.records["blog"] = &state.Record{ID: "blog", Kind: plan.Stack, Deps: f.records["shop"].Deps}
		},
		lines{"skip schemas: it is needed by blog", "delete config"},
	},
	{"a volume", objects{data}, nil, lines{"delete schemas", "spare data: it may hold data; to delete it, run `delete --prune=all --id=app --namespace=prod`"}},
	{
		"a volume of a unit that has left the sources", objects{data},
		func(f *fixture) {
			f.declare()
			f.put(claimedBy(data, "old"))
			f.records["app"].ID, f.records["shop"].Members[0].ID = "old", "old"
		},
		lines{"delete schemas", "spare data: it may hold data; --prune=all deletes it"},
	},
	{
		"a personal environment", objects{data}, func(f *fixture) { f.environment, f.records["db"].Indirect = &plan.Environment{Personal: true}, false },
		lines{"delete schemas", "delete data"},
	},
	{"an empty Namespace", objects{scratch}, nil, lines{"delete schemas", "delete scratch"}},
	{
		"a Namespace with another's object", objects{scratch}, func(f *fixture) { f.put(with(extra, "scratch", "metadata", "namespace")) },
		lines{"delete schemas", "spare scratch: it contains ConfigMap scratch/extra; to delete it with all its contents, pass --delete-contents=scratch (--dry-run lists them)"},
	},
}

// inEverySituation runs a test for each of applies and deletes, with a way to make its fixture.
func inEverySituation(t *testing.T, test func(t *testing.T, fixture func() *fixture, want lines)) {
	for _, s := range applies {
		t.Run("apply/"+s.name, func(t *testing.T) { test(t, s.fixture, s.want) })
	}
	for _, s := range deletes {
		t.Run("delete/"+s.name, func(t *testing.T) {
			test(t, func() *fixture {
				f := s.fixture()
				f.policy.Verb = decide.Delete
				return f
			}, s.want)
		})
	}
}

func TestEachStepsActionAndReason(t *testing.T) {
	inEverySituation(t, func(t *testing.T, fixture func() *fixture, want lines) {
		d := fixture().decide(t)
		expectLines(t, d.steps(), want)
		if err := errors.Join(d.Refusals...); err != nil {
			t.Error(err)
		}
	})
}

func TestTheSameInputsGiveTheSameChangeSet(t *testing.T) {
	inEverySituation(t, func(t *testing.T, fixture func() *fixture, _ lines) {
		f := fixture()
		d := f.decide(t)
		again, questions, err := decide.Decide(d.Desired, d.world, f.policy)
		if len(questions) > 0 || err != nil || !reflect.DeepEqual(again, d.ChangeSet) {
			t.Errorf("a second call gives %q, with the questions %v and the error %v", decision{ChangeSet: again}.steps(), questions, err)
		}
	})
}

func TestDecideChangesNoInput(t *testing.T) {
	inEverySituation(t, func(t *testing.T, fixture func() *fixture, _ lines) {
		d, untouched := fixture().decide(t), fixture()
		for question, answer := range d.world.Answers {
			if about, want := untouched.answer(question); !reflect.DeepEqual(answer.Value, want) {
				t.Errorf("it has changed an answer: %s", about)
			}
		}
		want := untouched.desired()
		for i, node := range d.Nodes {
			if !reflect.DeepEqual(node, want.Nodes[i]) || !reflect.DeepEqual(d.Objects[node], want.Objects[want.Nodes[i]]) {
				t.Errorf("it has changed what is desired of %s", node.Name())
			}
		}
	})
}

func TestWhatIsAskedInEachRound(t *testing.T) {
	const records, metadata = "records", "metadata of config, metadata of schemas"
	for _, s := range []situation{
		{"an unchanged run asks only for records and metadata", objects{config}, nil, lines{records, metadata}},
		{"nothing of a hook that is not due", objects{config, migrate}, nil, lines{records, metadata}},
		{"the object if only its version has moved", objects{config}, func(f *fixture) { f.put(f.live["config"]) }, lines{records, metadata, "object config"}},
		{"a dry run for a new object", nil, func(f *fixture) { f.declare(config) }, lines{records, metadata, "dry run of config"}},
		{"both for an edit", objects{config}, func(f *fixture) { f.declare(newConfig) }, lines{records, metadata, "object config", "dry run of config"}},
		{
			"all dry runs at once", nil, func(f *fixture) { f.declare(config, extra) },
			lines{records, "metadata of config, metadata of extra, metadata of schemas", "dry run of config, dry run of extra"},
		},
		{
			"the volumes before a prune", objects{config, extra}, func(f *fixture) { f.declare(config) },
			lines{records, "metadata of config, metadata of extra, metadata of schemas", "all persistentvolumeclaims", "dry run of deleting extra"},
		},
		{"only records for a hold", objects{config}, func(f *fixture) { f.policy.Verb, f.policy.Hold = decide.Hold, hold(now) }, lines{records}},
		{"nothing to describe", objects{config}, func(f *fixture) { f.policy.Verb = decide.Describe }, nil},
	} {
		t.Run(s.name, func(t *testing.T) { expectLines(t, s.fixture().decide(t).asked, s.want) })
	}
}

func TestWhatCannotBeReadIsAnErrorThatNamesTheObject(t *testing.T) {
	f, outage := deployed(config), errors.New("the server is down")
	d := f.decide(t)
	for question := range d.world.Answers {
		if about, _ := f.answer(question); about == "metadata of config" {
			d.world.Answers[question] = state.Answer{Err: outage}
		}
	}
	if c, _, err := decide.Decide(d.Desired, d.world, f.policy); c != nil || !errors.Is(err, outage) || !strings.Contains(err.Error(), "ConfigMap prod/config") {
		t.Errorf("got the change set %v and the error %v", c, err)
	}
}

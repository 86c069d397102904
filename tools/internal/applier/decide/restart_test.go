package decide_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"rules_k8s_stack/tools/internal/applier/decide"
	"rules_k8s_stack/tools/internal/applier/state"
	"rules_k8s_stack/tools/internal/object/diff"
	"rules_k8s_stack/tools/internal/object/manifest"
	"rules_k8s_stack/tools/internal/spec/plan"
)

var (
	web     = newObject("apps/v1", "Deployment", "web")
	cache   = newObject("apps/v1", "StatefulSet", "cache")
	lonePod = newObject("v1", "Pod", "lone")
)

func TestWhatARestartRolls(t *testing.T) {
	edit := func(name string, value any, path ...string) func(*fixture) {
		return func(f *fixture) { f.put(with(f.live[name], value, path...)) }
	}
	hold := func(f *fixture) { f.records["app"].Hold = &state.Hold{Who: "ann", Reason: "incident"} }
	for name, test := range map[string]struct {
		arrange              func(*fixture)
		rolls, says, refusal string
	}{
		"all":         {func(*fixture) {}, "web cache", "a bare Pod cannot be restarted", ""},
		"undeclared":  {func(f *fixture) { f.declare(config) }, "web cache", "", ""},
		"undeployed":  {func(f *fixture) { f.declare(newObject("apps/v1", "Deployment", "next")) }, "web cache", "doesn't exist", ""},
		"paused":      {edit("web", true, "spec", "paused"), "cache", "web: it is paused", ""},
		"scaled down": {edit("web", int64(0), "spec", "replicas"), "cache", "web: it has no replicas", ""},
		"OnDelete":    {edit("cache", "OnDelete", "spec", "updateStrategy", "type"), "web", "cache: its updateStrategy is OnDelete", ""},
		"partition":   {edit("cache", int64(2), "spec", "updateStrategy", "rollingUpdate", "partition"), "web cache", "ordinal below 2", ""},
		"taken over":  {func(f *fixture) { f.put(claimedBy(web, "other")) }, "cache", "web: this target has not deployed it", ""},
		"canary": {func(f *fixture) {
			f.records["shop"].Experiment = &state.Experiment{Workload: web.ID(), Objects: []manifest.ID{{Name: "web-canary"}}}
		}, "cache", "web: its canary is running", ""},
		"held":         {hold, "", "", "--ignore-holds"},
		"hold ignored": {func(f *fixture) { hold(f); f.policy.IgnoreHolds = true }, "web cache", "", ""},
		"protected":    {func(f *fixture) { f.protection.Environments = []string{"shop//:prod"} }, "web cache", "", "is protected"},
		"borrowed": {func(f *fixture) {
			f.environment, f.away = &plan.Environment{Label: "//:dev", Personal: true}, true
		}, "", "", "it is borrowed"},
	} {
		t.Run(name, func(t *testing.T) {
			f := deployed(config, job, web, cache, lonePod)
			f.policy.Verb = decide.Restart
			test.arrange(f)
			d := f.decide(t)
			var rolls []string
			for _, s := range d.Changes() {
				rolls = append(rolls, s.ID.Name)
			}
			if got := strings.Join(rolls, " "); got != test.rolls {
				t.Errorf("it rolls %q, want %q", got, test.rolls)
			}
			if said := fmt.Sprint(d.steps(), d.Warnings); !strings.Contains(said, test.says) {
				t.Errorf("it says %s, want %q", said, test.says)
			}
			refusal := errors.Join(d.Refusals...)
			if (refusal == nil) != (test.refusal == "") || !strings.Contains(fmt.Sprint(refusal), test.refusal) {
				t.Errorf("the refusal is %v, want %q", refusal, test.refusal)
			}
			if locks := len(d.Locks()); locks != min(len(rolls), 1) || d.Revises {
				t.Errorf("it takes %d locks, and is a revision: %t", locks, d.Revises)
			}
		})
	}
}

func TestARestartHidesNoEdit(t *testing.T) {
	for _, edits := range []int64{0, 1} {
		f := deployed(with(web, int64(1), "metadata", "generation"))
		record := f.records["app"]
		record.Objects[0].Generation, f.policy.Verb = 1, decide.Restart
		recorded := record.Objects[0]
		before := with(f.live["web"], 1+edits, "metadata", "generation")
		if edits > 0 {
			before = with(before, int64(9), "spec", "replicas")
		}
		after := with(with(before, "now", "spec", "template", "metadata", "annotations", "mark"), 2+edits, "metadata", "generation")
		d := f.decide(t)
		results := decide.Results{Succeeded: true, Steps: map[*decide.Step]decide.Result{
			d.Steps[0]: {Write: diff.Outcome{Before: &before, After: &after}},
		}}
		for _, round := range decide.Commit(d.ChangeSet, results) {
			for _, edit := range round {
				edit.Edit(record)
			}
		}
		if edits == 0 {
			recorded.Generation, recorded.Fingerprint = 2, diff.Fingerprint(&after)
		}
		if record.Objects[0] != recorded {
			t.Errorf("after %d edits the entry is %+v, want %+v", edits, record.Objects[0], recorded)
		}
	}
}

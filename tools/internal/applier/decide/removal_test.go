package decide_test

import (
	"fmt"
	"testing"

	"rules_k8s_stack/tools/internal/applier/decide"
	"rules_k8s_stack/tools/internal/applier/state"
	"rules_k8s_stack/tools/internal/object/claim"
	"rules_k8s_stack/tools/internal/object/manifest"
	"rules_k8s_stack/tools/internal/spec/plan"
)

var (
	disk     = with(newObject("v1", "PersistentVolume", "disk"), nil, "metadata", "namespace")
	database = newObject("example.com/v1", "Database", "database")
)

func ownedBy(object, owner manifest.Object) manifest.Object {
	ref := map[string]any{"apiVersion": owner.APIVersion(), "kind": owner.ID().Kind, "name": owner.Name(), "uid": owner.Name()}
	return with(object, []any{ref}, "metadata", "ownerReferences")
}

func (d decision) fateOf(t *testing.T, object manifest.Object) decide.Action {
	t.Helper()
	for _, s := range d.Removals {
		if s.ID == object.ID() {
			return s.Action
		}
	}
	t.Fatalf("%s is none of the removals in %q", object.ID(), d.steps())
	return decide.Keep
}

func TestAVolumeGoesOnlyWithPruneAll(t *testing.T) {
	const claims = "all persistentvolumeclaims"
	for _, c := range []struct {
		name      string
		object    manifest.Object
		beside    objects
		forbidden string
		isVolume  bool
	}{
		{name: "a PersistentVolumeClaim", object: data, isVolume: true},
		{name: "a PersistentVolume", object: disk, isVolume: true},
		{name: "the owner of a claim", object: database, beside: objects{ownedBy(data, database)}, isVolume: true},
		{name: "its owner's owner", object: database, beside: objects{ownedBy(data, extra), ownedBy(extra, database)}, isVolume: true},
		{name: "a resource beside a claim", object: database, beside: objects{data}},
		{name: "a pod's ephemeral volume", object: web, beside: objects{ownedBy(data, lonePod), ownedBy(lonePod, web)}},
		{name: "a resource, if claims cannot be listed", object: database, forbidden: claims, isVolume: true},
		{name: "a Deployment, if claims cannot be listed", object: web, forbidden: claims},
		{
			name: "a resource, if a claim's owner cannot be read", object: database,
			beside: objects{ownedBy(data, extra), extra}, forbidden: "metadata of extra", isVolume: true,
		},
	} {
		for _, verb := range []decide.Verb{decide.Apply, decide.Delete} {
			for _, prune := range []decide.Prune{decide.PruneAsDeclared, decide.PruneAll} {
				t.Run(fmt.Sprint(c.name, "/", verb, "/", prune), func(t *testing.T) {
					f := deployed(config, c.object)
					f.policy.Verb, f.policy.Prune, f.forbidden = verb, prune, c.forbidden
					for _, object := range c.beside {
						f.put(object)
					}
					if verb == decide.Apply {
						f.declare(config)
					}
					want := decide.Remove
					if c.isVolume && prune != decide.PruneAll {
						want = decide.Spare
					}
					if d := f.decide(t); d.fateOf(t, c.object) != want {
						t.Errorf("want %v, got %q", want, d.steps())
					}
				})
			}
		}
	}
}

func TestWhenADeleteNeedsNoFlagForAVolume(t *testing.T) {
	personal := func(f *fixture) { f.environment = &plan.Environment{Personal: true} }
	for _, c := range []struct {
		name    string
		arrange func(*fixture)
		want    decide.Action
	}{
		{"a personal environment", personal, decide.Remove},
		{"one that is protected", func(f *fixture) {
			f.environment = &plan.Environment{Label: "//:mine", Personal: true, Protected: true}
		}, decide.Spare},
		{"a target that a stack still needs", func(f *fixture) {
			personal(f)
			f.records["blog"] = &state.Record{ID: "blog", Kind: plan.Stack, Deps: []state.Ref{{ID: "shop", Namespace: home}}}
		}, decide.Spare},
	} {
		t.Run(c.name, func(t *testing.T) {
			f := deployed(disk, database)
			f.policy.Verb = decide.Delete
			f.put(ownedBy(data, database))
			c.arrange(f)
			if d := f.decide(t); d.fateOf(t, disk) != c.want || d.fateOf(t, database) != c.want {
				t.Errorf("want %v, got %q", c.want, d.steps())
			}
		})
	}
}

func TestWhatKeepsADeletedNamespace(t *testing.T) {
	inside := func(object manifest.Object) manifest.Object {
		return with(object, scratch.Name(), "metadata", "namespace")
	}
	for _, c := range []struct {
		name    string
		arrange func(*fixture)
		want    decide.Action
	}{
		{"nothing", func(*fixture) {}, decide.Remove},
		{"not the cluster's certificate", func(f *fixture) { f.put(inside(newObject("v1", "ConfigMap", "kube-root-ca.crt"))) }, decide.Remove},
		{"a kind that cannot be listed", func(f *fixture) { f.forbidden = "metadata of all databases" }, decide.Spare},
		{"not another's object, with --delete-contents", func(f *fixture) {
			f.put(inside(extra))
			f.policy.DeleteContents = []string{scratch.Name()}
		}, decide.Remove},
		{"a claim, with --delete-contents", func(f *fixture) {
			f.put(inside(data))
			f.policy.DeleteContents = []string{scratch.Name()}
		}, decide.Spare},
		{"a claim, with --prune=all", func(f *fixture) {
			f.put(inside(data))
			f.policy.Prune = decide.PruneAll
		}, decide.Spare},
		{"not a claim, with both", func(f *fixture) {
			f.put(inside(data))
			f.policy.DeleteContents, f.policy.Prune = []string{scratch.Name()}, decide.PruneAll
		}, decide.Remove},
	} {
		t.Run(c.name, func(t *testing.T) {
			f := deployed(scratch)
			f.policy.Verb = decide.Delete
			c.arrange(f)
			if d := f.decide(t); d.fateOf(t, scratch) != c.want {
				t.Errorf("want %v, got %q", c.want, d.steps())
			}
		})
	}
}

// `kubectl replace` wipes an object's annotations. Anyone who may write the namespace's Secrets can edit a record.
func TestARecordAloneVouchesOnlyForItsOwnNamespace(t *testing.T) {
	for _, c := range []struct {
		name   string
		object manifest.Object
		uid    string
		want   decide.Action
	}{
		{"the recorded object", extra, extra.Name(), decide.Remove},
		{"a later one of its name", extra, "later", decide.Forget},
		{"one in another namespace", with(extra, "other", "metadata", "namespace"), extra.Name(), decide.Forget},
	} {
		t.Run(c.name, func(t *testing.T) {
			f := deployed(config, c.object)
			f.declare(config)
			f.live[c.object.Name()] = with(with(f.live[c.object.Name()], nil, "metadata", "annotations", claim.OwnersAnnotation), c.uid, "metadata", "uid")
			if d := f.decide(t); d.fateOf(t, c.object) != c.want {
				t.Errorf("want %v, got %q", c.want, d.steps())
			}
		})
	}
}

package decide_test

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"

	"rules_k8s_stack/e2e/must"
	"rules_k8s_stack/tools/internal/applier/decide"
	"rules_k8s_stack/tools/internal/applier/state"
	"rules_k8s_stack/tools/internal/object/api"
	"rules_k8s_stack/tools/internal/object/claim"
	"rules_k8s_stack/tools/internal/object/diff"
	"rules_k8s_stack/tools/internal/object/manifest"
	"rules_k8s_stack/tools/internal/spec/graph"
	"rules_k8s_stack/tools/internal/spec/place"
	"rules_k8s_stack/tools/internal/spec/plan"
)

const home = "prod"

var now = time.Date(2030, 1, 31, 9, 0, 0, 0, time.UTC)

func newObject(apiVersion, kind, name string) manifest.Object {
	return manifest.Object{Content: map[string]any{"apiVersion": apiVersion, "kind": kind, "metadata": map[string]any{"name": name, "namespace": home}}}
}

func with(object manifest.Object, value any, path ...string) manifest.Object {
	return manifest.Object{Content: manifest.With(object.Content, value, path...)}
}

func annotated(object manifest.Object, key, value string) manifest.Object {
	return with(object, value, "metadata", "annotations", key)
}

func claimedBy(object manifest.Object, units ...string) manifest.Object {
	var owners claim.Set
	for _, unit := range units {
		owners = owners.With(claim.Owner{ID: unit, Namespace: home})
	}
	return annotated(with(object, "true", "metadata", "labels", claim.ManagedLabel), claim.OwnersAnnotation, owners.Encode())
}

var (
	config    = with(newObject("v1", "ConfigMap", "config"), "1", "data", "key")
	newConfig = with(config, "2", "data", "key")
	extra     = newObject("v1", "ConfigMap", "extra")
	schemas   = newObject("v1", "ConfigMap", "schemas")
	data      = newObject("v1", "PersistentVolumeClaim", "data")
	job       = with(newObject("batch/v1", "Job", "job"), int64(0), "spec", "ttlSecondsAfterFinished")
	migrate   = annotated(newObject("batch/v1", "Job", "migrate"), "helm.sh/hook", "pre-install,post-upgrade,pre-delete")
	scratch   = with(newObject("v1", "Namespace", "scratch"), nil, "metadata", "namespace")
)

// fixture is the stack shop, which has the unit app and depends on the unit db, and what a cluster has of it.
type fixture struct {
	units       map[string][]manifest.Object
	environment *plan.Environment
	policy      decide.Policy
	// images are those of app.
	images []plan.Image
	// reshape, if set, edits the declaration of shop.
	reshape func(shop *plan.Node)

	live       map[string]manifest.Object
	records    map[string]*state.Record
	protection state.Protection
	freezes    map[string]*state.Freeze
	// away fixes the whole stack to a namespace that is not its environment's.
	away bool
	// immutable has a dry run replace any object that it would change.
	immutable bool
	// forbidden is a question that the server refuses, as answer describes it.
	forbidden string
}

// deployed returns the fixture as an apply of shop has left it, with some objects in app.
func deployed(objects ...manifest.Object) *fixture {
	refs := func(id string) []state.Ref { return []state.Ref{{ID: id, Namespace: home}} }
	f := &fixture{
		units: map[string][]manifest.Object{"app": objects, "db": {schemas}}, live: map[string]manifest.Object{},
		records: map[string]*state.Record{"shop": {ID: "shop", Kind: plan.Stack, Members: refs("app"), Deps: refs("db")}},
	}
	for unit, objects := range f.units {
		record := &state.Record{ID: unit, Kind: plan.Unit, Indirect: true, UsedBy: refs("shop")}
		var hashes []string
		for _, object := range objects {
			hash, name := manifest.Hash(object.Content), object.Name()
			f.put(annotated(claimedBy(object, unit), claim.HashAnnotation, hash))
			entry := state.Entry{ID: object.ID(), State: state.Ready, Hash: hash, UID: types.UID(name), ResourceVersion: "1", Fingerprint: diff.Fingerprint(new(f.live[name]))}
			if name == migrate.Name() {
				entry = state.Entry{ID: object.ID(), State: state.Hook}
			}
			hashes = append(hashes, hash)
			record.Put(entry)
		}
		slices.Sort(hashes)
		record.Completed, f.records[unit] = manifest.Hash(hashes), record
	}
	return f
}

func (f *fixture) declare(objects ...manifest.Object) { f.units["app"] = objects }

// put stores an object, under the next resource version.
func (f *fixture) put(object manifest.Object) {
	version := manifest.String(f.live[object.Name()].Content, "metadata", "resourceVersion") + "1"
	f.live[object.Name()] = with(with(object.Clone(), object.Name(), "metadata", "uid"), version, "metadata", "resourceVersion")
}

func (f *fixture) desired() *state.Desired {
	shop := plan.Node{Label: "shop", ID: "shop", Kind: plan.Stack, Prune: true, Members: []string{"app"}, Deps: []string{"db"}}
	if f.reshape != nil {
		f.reshape(&shop)
	}
	g := must.Get(graph.Build(&plan.Plan{Root: "shop", Nodes: []plan.Node{
		shop,
		{Label: "app", ID: "app", Kind: plan.Unit},
		{Label: "db", ID: "db", Kind: plan.Unit},
	}}, graph.Options{Overrides: plan.Overrides{Destination: plan.Destination{Namespace: home}}}))
	for _, node := range g.Nodes {
		node.Environment, node.Away, node.Rendered = f.environment, f.away, &plan.Rendered{}
		if node.ID == "app" {
			node.Rendered.Images = f.images
		}
		for _, object := range f.units[node.ID] {
			node.Rendered.Objects = append(node.Rendered.Objects, object.Clone())
		}
	}
	cluster := &state.Cluster{Server: "server", Name: "cluster", Kinds: discovery()}
	d := &state.Desired{
		Graph: g, Selected: must.Get(graph.Selection{}.Select(g)), Placement: must.Get(place.Objects(g, nil)),
		Clusters: map[graph.Cluster]*state.Cluster{{}: cluster}, Objects: map[*graph.Node][]*state.Object{}, Declarers: map[state.ObjectKey][]*graph.Node{},
	}
	for _, unit := range g.Units() {
		for _, declared := range unit.Objects {
			id, hash := declared.ID(), manifest.Hash(declared.Content)
			o := &state.Object{
				ID: id, Unit: unit, Cluster: cluster, Ref: cluster.Ref(id), Served: true, Manifest: declared, Hash: hash, Mark: hash,
				IsHook: id.Name == migrate.Name(), Waits: id.Kind == "Job",
			}
			d.Objects[unit], d.Declarers[o.Key()] = append(d.Objects[unit], o), append(d.Declarers[o.Key()], unit)
		}
	}
	return d
}

func discovery() *api.Discovery {
	d := &api.Discovery{Preferred: map[schema.GroupKind]api.Resource{}, Stored: map[schema.GroupVersionResource]struct{}{}}
	for _, object := range []manifest.Object{config, data, job, scratch, web, cache, lonePod, disk, database, autoscaler, scaledObject} {
		resource := object.GVK().GroupVersion().WithResource(strings.ToLower(object.ID().Kind) + "s")
		d.Preferred[object.GroupKind()], d.Stored[resource] = api.Resource{GroupVersionResource: resource, Namespaced: object.ID().Namespace != ""}, struct{}{}
	}
	return d
}

// decision is a change set with all that led to it.
type decision struct {
	*decide.ChangeSet
	world *state.World
	// asked lists the questions of each round.
	asked []string
}

func (f *fixture) decide(t *testing.T) decision {
	t.Helper()
	desired, d := f.desired(), decision{world: &state.World{Now: now, Answers: map[state.Question]state.Answer{}}}
	for {
		c, questions, err := decide.Decide(desired, d.world, f.policy)
		if err != nil {
			t.Fatal(err)
		}
		if d.ChangeSet = c; len(questions) == 0 {
			return d
		}
		var round []string
		for _, question := range questions {
			about, value := f.answer(question)
			d.world.Answers[question], round = state.Answer{Value: value}, append(round, about)
			if about == f.forbidden {
				d.world.Answers[question] = state.Answer{Err: apierrors.NewForbidden(schema.GroupResource{}, about, errors.New("no role"))}
			}
		}
		slices.Sort(round)
		d.asked = append(d.asked, strings.Join(slices.Compact(round), ", "))
	}
}

func (f *fixture) answer(question state.Question) (about string, value any) {
	switch q := question.(type) {
	case state.RecordsIn:
		records := state.Records{Protection: f.protection, Freeze: f.freezes[q.Namespace]}
		if q.Namespace == home {
			records.All = slices.SortedFunc(maps.Values(f.records), func(a, b *state.Record) int { return cmp.Compare(a.ID, b.ID) })
		}
		return "records", records
	case state.FreezeOf:
		return "freeze", f.freezes[q.Namespace]
	case state.ProtectionOf:
		return "protection", state.Protection{}
	case state.MetadataAt:
		if q.Ref.Name == home {
			return "metadata of " + home, &metav1.ObjectMeta{}
		}
		return "metadata of " + q.Ref.Name, metadataOf(f.find(q.Ref.Name))
	case state.ObjectAt:
		return "object " + q.Ref.Name, f.find(q.Ref.Name)
	case state.MetadataIn:
		var all []*metav1.ObjectMeta
		for _, object := range f.list(q.Collection) {
			all = append(all, metadataOf(&object))
		}
		return "metadata of all " + q.Resource.Resource, all
	case state.ObjectsIn:
		return "all " + q.Resource.Resource, f.list(q.Collection)
	case state.DeletionOf:
		return "dry run of deleting " + q.Ref.Name, nil
	case state.ExpansionOf:
		return "dry run of expanding " + q.Ref.Name, nil
	case state.RollOf:
		return "dry run of restarting " + q.Ref.Name, nil
	case state.DryRunOf:
		return "dry run of " + q.Object.ID.Name, f.write(q.Object)
	default:
		panic(fmt.Sprintf("no answer to a %T", q))
	}
}

func (f *fixture) find(name string) *manifest.Object {
	if object, found := f.live[name]; found {
		return &object
	}
	return nil
}

func (f *fixture) list(in state.Collection) []manifest.Object {
	return slices.DeleteFunc(slices.Collect(maps.Values(f.live)), func(object manifest.Object) bool {
		return discovery().Preferred[object.GroupKind()] != in.Resource || (in.Namespace != "" && object.ID().Namespace != in.Namespace)
	})
}

func metadataOf(object *manifest.Object) *metav1.ObjectMeta {
	if object == nil {
		return nil
	}
	live := object.Unstructured()
	return &metav1.ObjectMeta{
		Name: live.GetName(), Namespace: live.GetNamespace(), UID: live.GetUID(), ResourceVersion: live.GetResourceVersion(),
		Labels: live.GetLabels(), Annotations: live.GetAnnotations(), OwnerReferences: live.GetOwnerReferences(),
	}
}

// write returns what a server would make of an object. It goes by the data alone.
func (f *fixture) write(object *state.Object) diff.Outcome {
	after := with(with(object.Manifest, object.ID.Name, "metadata", "uid"), "2", "metadata", "resourceVersion")
	outcome := diff.Outcome{Action: diff.Configured, Before: f.find(object.ID.Name), After: &after}
	switch {
	case outcome.Before == nil:
		outcome.Action = diff.Created
	case manifest.String(outcome.Before.Content, "data", "key") == manifest.String(after.Content, "data", "key"):
		outcome.Action = diff.Unchanged
	case f.immutable:
		outcome.Action = diff.Replaced
	}
	return outcome
}

// steps lists all but those that keep db's one object.
func (d decision) steps() (lines []string) {
	for _, s := range slices.Concat(d.Steps, d.Hooks, d.Removals) {
		line := fmt.Sprint(s.Action, " ", s.ID.Name)
		for _, part := range [][2]string{{" at ", s.Hook}, {": ", s.Reason}} {
			if part[1] != "" {
				line += part[0] + part[1]
			}
		}
		if s.Drift {
			line += " (drift)"
		}
		if s.Refusal != nil {
			line += ", refused: " + s.Refusal.Error()
		}
		if line != "keep schemas" {
			lines = append(lines, line)
		}
	}
	return lines
}

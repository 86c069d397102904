package decide

import (
	"cmp"
	"path/filepath"
	"reflect"
	"slices"

	"rules_k8s_stack/tools/internal/applier/gitops"
	"rules_k8s_stack/tools/internal/applier/state"
	"rules_k8s_stack/tools/internal/object/manifest"
	"rules_k8s_stack/tools/internal/spec/canary"
	"rules_k8s_stack/tools/internal/spec/configref"
	"rules_k8s_stack/tools/internal/spec/graph"
	"rules_k8s_stack/tools/internal/spec/secretsource"
)

// Export is the directory of a canary in GitOps mode.
type Export struct {
	gitops.Directory
	// Declared is what the directory is to contain in the end, and Found what it contains, less a candidate.
	Declared, Found []manifest.Object
	// Behind is set if the directory, or the cluster, is not as Declared says.
	Behind bool
}

// Old returns an object as the directory has it, or nil.
func (e *Export) Old(id manifest.ID) *manifest.Object { return objectWith(e.Found, id) }

// New returns an object as it is to be exported, or nil.
func (e *Export) New(id manifest.ID) *manifest.Object { return objectWith(e.Declared, id) }

func objectWith(objects []manifest.Object, id manifest.ID) *manifest.Object {
	if at := slices.IndexFunc(objects, func(object manifest.Object) bool { return object.ID() == id }); at >= 0 {
		return &objects[at]
	}
	return nil
}

// isExported reports whether a node is a unit whose objects are a reconciler's to write.
func (c *ChangeSet) isExported(unit *graph.Node) bool {
	return !c.Policy.Canary.Off && slices.ContainsFunc(unit.Stacks, func(stack *graph.Node) bool {
		return stack.Declared.Canary != nil && stack.Declared.Canary.Directory != "" && stack.Members[0] == unit
	})
}

// ExportOf returns the directory through which a step's object goes out, or nil.
func (c *ChangeSet) ExportOf(s *Step) *Export {
	for _, stack := range s.Unit.Stacks {
		if o := c.byNode[stack]; o != nil && o.Trial != nil && o.Trial.Unit == s.Unit {
			return o.Trial.Export
		}
	}
	return nil
}

// compareWithExport is compareWithCluster for a baseline that a reconciler keeps.
func (d *decision) compareWithExport(t *Trial) (restarts bool, changed []manifest.Object, err error) {
	if err := d.readExport(t); err != nil {
		return false, nil, err
	}
	e := t.Export
	e.Behind = len(e.Found) != len(e.Declared)
	for _, object := range e.Declared {
		old := e.Old(object.ID())
		differs := old == nil || !reflect.DeepEqual(old.Content, object.Content)
		if e.Behind = e.Behind || differs; differs && old != nil && configref.IsConfig(object.ID()) {
			changed = append(changed, object)
		}
	}
	live, err := d.Object(t.Baseline.Cluster, t.Baseline.Ref)
	// An earlier run may have written the files, and then failed to commit them.
	e.Behind = e.Behind || live == nil || !gitops.Arrived(*e.New(t.Baseline.ID), live.Annotations())
	old := e.Old(t.Baseline.ID)
	template := func(object *manifest.Object) any { return manifest.Field(object.Content, "spec", "template") }
	return old != nil && !reflect.DeepEqual(template(old), template(&t.Workload)) && d.hasBaseline(t, live), changed, err
}

func (d *decision) readExport(t *Trial) error {
	if !d.Whole(t.Unit) {
		return t.Unit.Errorf("it is exported to a `gitops_directory`, which takes only whole units; select all of it")
	}
	if len(t.Unit.Rendered.Deferred) > 0 || slices.ContainsFunc(t.Unit.Rendered.Objects, secretsource.LacksValues) {
		return t.Unit.Errorf("it has values that are generated or read at deploy time, which must not be exported; " +
			"move its Secrets to a unit in `deps`")
	}
	path, err := t.Expand("gitops_directory", t.Spec.Directory)
	if err != nil {
		return err
	}
	if !filepath.IsAbs(path) {
		path = filepath.Join(d.Policy.Canary.Workspace, path)
	}
	e := &Export{Directory: gitops.Directory{Path: path, Owner: t.Node.ID, Adopt: d.Policy.Adopt}}
	t.Export, e.Declared = e, gitops.ArgoCD{
		Stages: []*graph.Stage{{Node: t.Node, Units: []*graph.Node{t.Unit}}}, Kinds: d.Kinds(t.Unit), Warn: d.warn,
		Objects: func(unit *graph.Node) []manifest.Object { return unit.Objects },
	}.Annotate()
	for i, object := range e.Declared {
		if !t.IsRoute(object.ID()) && !gitops.IsArgoHook(object) {
			e.Declared[i] = gitops.Stamp(object)
		}
	}
	found, err := state.Ask(&d.Inquiry, state.ExportOf{Canary: t.Node})
	stored := cmp.Or(t.Owner.Record.Experiment, &state.Experiment{})
	for _, object := range found {
		if !slices.Contains(stored.Objects, object.ID()) {
			object, _ = canary.AtRest(object, stored.Fields) // Routes are exported as declared in any case.
			e.Found = append(e.Found, object)
		}
	}
	return err
}

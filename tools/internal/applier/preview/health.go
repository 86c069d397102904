package preview

import (
	"cmp"
	"context"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"rules_k8s_stack/tools/internal/applier/decide"
	"rules_k8s_stack/tools/internal/applier/event"
	"rules_k8s_stack/tools/internal/applier/load"
	"rules_k8s_stack/tools/internal/applier/observe"
	"rules_k8s_stack/tools/internal/applier/state"
	"rules_k8s_stack/tools/internal/cluster/ready"
	"rules_k8s_stack/tools/internal/object/diff"
	"rules_k8s_stack/tools/internal/object/manifest"
	"rules_k8s_stack/tools/internal/spec/graph"
)

const maxLooksAtOnce = 8

// Survey is a target's objects as the cluster has them. It takes no right to write, and none to read the records.
type Survey struct {
	Preview
	// steps leaves out the objects that the user may not read.
	steps []*decide.Step
	lives map[*decide.Step]*manifest.Object
	// unread names, for each stage, what the user may not read and could be unready.
	unread map[*graph.Stage][]string
	// source is nil, and entries empty, unless the target comes from the records.
	source  *load.Live
	entries map[*decide.Step]state.Entry
}

// NewSurvey reads the objects, in about one request for each kind.
func NewSurvey(ctx context.Context, t *load.Target, reporter event.Reporter) (*Survey, error) {
	d, err := observe.Decide(ctx, t, observe.Options{Policy: decide.Policy{Verb: decide.Describe}})
	if err != nil {
		return nil, err
	}
	v := &Survey{Preview: Preview{Decision: d, Reporter: reporter}, entries: map[*decide.Step]state.Entry{}}
	steps := slices.DeleteFunc(inApplyOrder(d.ChangeSet), func(s *decide.Step) bool { return s.Manifest.Name() == "" })
	if v.lives, err = d.Readable(ctx, steps); err != nil {
		return nil, err
	}
	var hidden []string
	for _, s := range steps {
		if _, readable := v.lives[s]; readable {
			v.steps = append(v.steps, s)
		} else {
			hidden = append(hidden, s.ID.String())
		}
	}
	if len(hidden) > 0 && len(v.steps) == 0 {
		return nil, t.Root.Errorf("you may read none of its objects in %s, such as %s; ask for that right, or check the namespace",
			steps[0].Cluster, hidden[0])
	}
	if len(hidden) > 0 && reporter != nil {
		reporter.Warn("left out, since you may not read them: %s", decide.ListSome(hidden, 3))
	}
	if source, recorded := t.Source.(load.Live); recorded {
		v.source = &source
		v.findEntries()
	}
	v.findUnread()
	return v, nil
}

func (v *Survey) findEntries() {
	for _, s := range v.steps {
		entries := v.source.Record(s.Unit).Objects
		if i, found := slices.BinarySearchFunc(entries, s.ID, state.Entry.Compare); found {
			v.entries[s] = entries[i]
		}
	}
}

// isStale reports whether a step's manifest is not the one that was last applied.
func (v *Survey) isStale(s *decide.Step) bool {
	entry, recorded := v.entries[s]
	return recorded && entry.Hash != s.Hash
}

// look judges each object, and then hands it to more.
func (v *Survey) look(ctx context.Context, settle time.Duration, more func(*decide.Step, *event.Object)) []event.Object {
	outcomes := make([]event.Object, len(v.steps))
	var group errgroup.Group
	group.SetLimit(maxLooksAtOnce)
	for i, s := range v.steps {
		group.Go(func() error {
			outcomes[i] = v.judgeLive(ctx, s, settle)
			more(s, &outcomes[i])
			return nil
		})
	}
	_ = group.Wait() // None fails.
	return outcomes
}

func (v *Survey) judgeLive(ctx context.Context, s *decide.Step, settle time.Duration) event.Object {
	outcome, live := s.Outcome(event.Unchanged), v.lives[s]
	entry, recorded := v.entries[s]
	unfinished := recorded && entry.State == state.Pending
	if live == nil {
		outcome.Action, outcome.Reason = event.Skipped, "it doesn't exist"
		if s.ID.GroupKind() == manifest.Job && !unfinished && (s.RemovesItself() || v.isStale(s)) {
			outcome.Ready = new(true)
		}
		return outcome
	}
	step, object := *s, *s.Object
	if step.Object = &object; v.isStale(s) {
		object.Manifest = *live // Its annotations say when it is ready.
	}
	if unfinished {
		step.Recorded = &entry
	}
	v.judge(ctx, &step, live, settle, &outcome)
	return outcome
}

// Health is Status with no decision of what an apply would do. If the target comes from the records, it tells of drift from them.
func (v *Survey) Health(ctx context.Context, settle time.Duration, result *event.Result) error {
	standings, err := observe.Ask(ctx, v.Decision, func(in *state.Inquiry) map[*decide.Step]decide.Standing {
		standings := map[*decide.Step]decide.Standing{}
		for s, entry := range v.entries {
			if standings[s] = v.Stand(in, s, entry, v.lives[s]); v.lives[s] != nil && standings[s].Drift && v.isOnTrial(s.Unit) {
				standings[s] = decide.Standing{Action: diff.Unchanged, Unchecked: "a canary is running, which may have changed it"}
			}
		}
		return standings
	})
	if err != nil {
		return err
	}
	result.DryRun = true
	result.Objects = v.look(ctx, settle, func(s *decide.Step, outcome *event.Object) {
		standing, known := standings[s]
		if outcome.Unchecked = standing.Unchecked; !known || standing.Action == diff.Unchanged {
			return
		}
		outcome.Action, outcome.Drift, outcome.Pending = event.Action(standing.Action), standing.Drift, standing.Pending
		for _, edit := range standing.Edits {
			edit.Fields = v.Target.Secrets.Paths(edit.Fields)
			outcome.Edits = append(outcome.Edits, edit)
		}
	})
	outcomes := map[*decide.Step]*event.Object{}
	var guesses ready.Guesses
	for i, s := range v.steps {
		outcomes[s] = &result.Objects[i]
		guesses.Add(s.ID, outcomes[s].Guess)
	}
	for _, warning := range slices.Concat(guesses.Lines(), unchecked(result.Objects)) {
		v.Reporter.Warn("%s", warning)
	}
	v.tellOfRecords(result)
	v.tellOfUnread(result)
	for _, stage := range v.Stages {
		seen := *stage
		seen.Steps = slices.DeleteFunc(slices.Clone(stage.Steps), func(s *decide.Step) bool { return outcomes[s] == nil })
		seen.Owners = v.owners(stage)
		result.Stacks = append(result.Stacks, v.qualify(v.summarize(&seen, outcomes, result.Stacks), stage, result))
	}
	return nil
}

// owners returns a stage's units with their records, if those are known.
func (v *Survey) owners(stage *decide.Stage) (owners []*decide.Owner) {
	if v.source != nil {
		for _, unit := range stage.Units {
			owners = append(owners, &decide.Owner{ID: unit.ID, Node: unit, Settings: unit, Record: v.source.Record(unit)})
		}
	}
	return owners
}

func (v *Survey) isOnTrial(unit *graph.Node) bool {
	return v.source != nil && slices.ContainsFunc(v.Nodes, func(node *graph.Node) bool {
		return v.source.Record(node).Experiment != nil && graph.Reach(graph.Own, node)[unit]
	})
}

// tellOfRecords adds what no object shows: holds, canaries, and how the target's last run ended.
func (v *Survey) tellOfRecords(result *event.Result) {
	if v.source == nil {
		return
	}
	now := v.Target.Client(v.Root).Now()
	for _, node := range v.Nodes {
		record := v.source.Record(node)
		if v.Mode(node) == graph.Ignore {
			continue
		}
		if record.Hold.InForce(now) {
			result.Records = append(result.Records, event.NewRecorded(record, now))
			v.Reporter.Warn("%s is %s", node.Name(), record.Hold)
		}
		result.Experiments = append(result.Experiments, storedExperiment(node.Name(), record)...)
	}
	if freeze := v.source.Records().Freeze; freeze.InForce(now) {
		result.Freezes = append(result.Freezes, event.NewFreeze(v.Root.Destination.Namespace, freeze))
	}
	if result.Withheld = v.withheld(); len(result.Withheld) > 0 {
		v.Reporter.Warn("a hold kept the last release from deploying %s", decide.ListSome(result.Withheld, 3))
	}
	if last := v.source.Record(v.Root).History.Latest(); last != nil && last.Outcome != state.Succeeded {
		v.Reporter.Warn("the last run of %s, revision %d by %s, is recorded as %s", v.Root.Name(), last.Number, last.Who, last.Outcome)
	}
}

// withheld names the units that some target's last run left waiting for a hold, and that no run has changed since.
func (v *Survey) withheld() (names []string) {
	byName := map[string]*graph.Node{}
	for _, node := range v.Nodes {
		byName[node.Name()] = node
	}
	for _, record := range v.source.Records().All {
		last := cmp.Or(record.History.Latest(), &state.Revision{})
		for _, name := range last.Withheld {
			// One that is new has no record yet.
			waits := record.ID == v.Root.ID && v.Whole(v.Root)
			if node := byName[name]; node != nil {
				waits = v.Mode(node) != graph.Ignore &&
					!slices.ContainsFunc(v.source.Record(node).ChangedBy, func(run state.Run) bool { return run.After(*last) })
			}
			if waits && !slices.Contains(names, name) {
				names = append(names, name)
			}
		}
	}
	return names
}

// Manifests returns what was applied, masked. The live object stands in for a manifest that was not kept.
func (v *Survey) Manifests() (objects []manifest.Object) {
	stale := map[manifest.ID]*decide.Step{}
	for _, s := range v.steps {
		if v.isStale(s) {
			stale[s.ID] = s
		}
	}
	var notKept []string
	for _, object := range v.Target.Objects() {
		if s := stale[object.ID()]; s != nil && v.lives[s] == nil {
			continue
		} else if s != nil {
			object.Content = diff.Essence(manifest.With(v.lives[s].Content, nil, "metadata", "annotations", diff.LastApplied))
			notKept = append(notKept, s.ID.String())
		}
		object.Content = v.Target.Secrets.Object(object.Content)
		objects = append(objects, object)
	}
	if len(notKept) > 0 {
		v.Reporter.Warn("these are shown as they are live, since the applied manifests were not kept: %s", decide.ListSome(notKept, 3))
	}
	return objects
}

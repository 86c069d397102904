package decide

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"rules_k8s_stack/tools/internal/applier/event"
	"rules_k8s_stack/tools/internal/applier/state"
	"rules_k8s_stack/tools/internal/base/command"
	"rules_k8s_stack/tools/internal/object/claim"
	"rules_k8s_stack/tools/internal/object/diff"
	"rules_k8s_stack/tools/internal/object/manifest"
	"rules_k8s_stack/tools/internal/spec/graph"
)

// This file has the verb Restart. It goes by the records and the live objects: the sources, which may
// have moved on, say only which units there are and in which order.

func (d *decision) readUnitRecords() {
	for _, unit := range d.Units() {
		// No flag lets a personal run restart what others use.
		if d.Mode(unit) != graph.Write || unit.RefuseIfBorrowed() != nil {
			continue
		}
		if owner, err := d.ownerAt(d.ClusterOf(unit), unit.Destination.Namespace, unit.ID, unit); err != nil {
			d.Fail(d.Root.Errorf("%w", err))
		} else {
			d.addOwner(owner, unit)
		}
	}
}

// runsPods picks what someone who restarts a target expects to hear of. A Job ends by itself.
func runsPods(id manifest.ID) bool {
	return manifest.IsWorkload(id.GroupKind()) || id.GroupKind() == manifest.Pod || id.GroupKind() == manifest.ReplicaSet
}

func (d *decision) findWorkloads() {
	for _, o := range d.Owners {
		for _, entry := range o.Record.Objects {
			if runsPods(entry.ID) && entry.State != state.Hook && d.SelectsID(o.Node, entry.ID) {
				d.addWorkload(o, entry.ID)
			}
		}
		for _, object := range d.Objects[o.Node] {
			if runsPods(object.ID) && !object.IsHook && o.entries[object.ID] == nil {
				d.addWorkload(o, object.ID)
			}
		}
	}
	for _, s := range d.Steps {
		if s.Reason = whyNotRolled(s); s.Reason != "" {
			continue
		}
		s.Action, s.Stamp = Roll, d.Now.UTC().Format(time.RFC3339Nano)
		for _, o := range s.Owners {
			o.Effect = OnObjects
		}
		if from, _ := manifest.Field(s.Live.Content, "spec", "updateStrategy", "rollingUpdate", "partition").(int64); from > 0 {
			d.warn("%s: %s has a partition, so its pods with an ordinal below %d are not restarted", s.Unit.Name(), s.ID, from)
		}
	}
}

// addWorkload gives an object one step, however many units have it. Its manifest is the live one.
func (d *decision) addWorkload(o *Owner, id manifest.ID) {
	object := &state.Object{ID: id, Unit: o.Node, Cluster: o.Cluster, Ref: o.Cluster.Ref(id), Served: true, Waits: true}
	live, err := d.Object(o.Cluster, object.Ref)
	if err != nil {
		d.Fail(o.Node.Errorf("%s: %w", id, err))
	}
	object.Manifest.Source.File = "in the cluster"
	if live != nil {
		object.Manifest.Content = live.Content
	} else {
		object.Manifest.Content = map[string]any{
			"apiVersion": object.Ref.GroupVersion().String(), "kind": id.Kind,
			"metadata": map[string]any{"name": id.Name, "namespace": id.Namespace},
		}
	}
	if !d.Selects(o.Node, object.Manifest) {
		return
	}
	s := d.declared[object.Key()]
	if s == nil {
		s = &Step{Object: object, Action: Skip, Live: live}
		d.declared[object.Key()], d.Steps = s, append(d.Steps, s)
	}
	s.Owners, o.Steps, d.unitSteps[o.Node] = append(s.Owners, o), append(o.Steps, s), append(d.unitSteps[o.Node], s)
}

// whyNotRolled is empty for a workload that a restart rolls.
func whyNotRolled(s *Step) string {
	if s.Held() != nil {
		return "it is " + s.Held().String() + "; " + pastHolds
	}
	if diff.IsGoing(s.Live) {
		return "it doesn't exist; `apply` creates it"
	}
	claims, spec := claim.Read(s.Live.Annotations()), manifest.Map(s.Live.Content, "spec")
	switch {
	case !slices.ContainsFunc(s.Owners, func(o *Owner) bool { return o.entries[s.ID] != nil && slices.Contains(claims, o.Claim()) }):
		return "this target has not deployed it"
	case s.ID.GroupKind() == manifest.Pod:
		return "a bare Pod cannot be restarted; delete it, and run `apply`"
	case s.ID.GroupKind() == manifest.ReplicaSet:
		return "a ReplicaSet has no rollout; delete its pods"
	case isOnTrial(s):
		return "its canary is running; run `apply` to finish it, or with --abort-canary to end it"
	case spec["paused"] == true:
		return fmt.Sprintf("it is paused; to resume it, run `%s`",
			command.Kubectl(s.Cluster.Flags, "rollout", "resume", "deployment/"+s.ID.Name, "--namespace="+s.ID.Namespace))
	case manifest.String(spec, "updateStrategy", "type") == "OnDelete":
		return "its updateStrategy is OnDelete; delete its pods"
	case spec["replicas"] == int64(0):
		return "it has no replicas"
	default:
		return ""
	}
}

// isOnTrial reports whether a canary compares the workload with a candidate, which new pods would skew.
func isOnTrial(s *Step) bool {
	return slices.ContainsFunc(s.Owners, func(o *Owner) bool {
		return slices.ContainsFunc(o.Records.All, func(r *state.Record) bool {
			return r.Experiment.InPlace() && r.Experiment.Workload == s.ID
		})
	})
}

// tryRolls has the server refuse a run before its first write, not halfway.
func (d *decision) tryRolls() {
	for _, s := range d.Changes() {
		_, s.Refusal = state.Ask(&d.Inquiry, state.RollOf{Address: s.Address(), Stamp: s.Stamp})
	}
}

// markIdleStages keeps a stage that nobody has looked at from being called ready.
func (d *decision) markIdleStages() {
	for _, stage := range d.Stages {
		if stage.Covered && len(stage.Units) > 0 && !slices.ContainsFunc(stage.Steps, (*Step).Changes) {
			stage.Busy, stage.Done, stage.Detail = "", event.NotRun, "nothing to restart"
		}
	}
}

// guardRolls refuses a restart that would restart nothing, which must not pass for one that did.
func guardRolls(d *decision) error {
	if len(d.Changes()) > 0 {
		return nil
	}
	var reasons []error
	for _, s := range d.Steps {
		reasons = append(reasons, s.Unit.Errorf("%s: %s", s.ID, s.Reason))
	}
	for _, unit := range d.Units() {
		if d.Mode(unit) == graph.Write && d.byNode[unit] == nil {
			reasons = append(reasons, unit.Errorf("it is borrowed, and a personal environment restarts only what is in your namespace"))
		}
	}
	if len(reasons) == 0 {
		return d.Root.Errorf("nothing was restarted: it has no Deployment, StatefulSet or DaemonSet, or none that is selected, "+
			"in namespace %q of %s", d.Root.Destination.Namespace, d.ClusterOf(d.Root))
	}
	return d.Root.Errorf("nothing was restarted:\n%w", errors.Join(reasons...))
}

// noteRolls moves an entry past a roll if nothing else has happened to its object, so that later runs
// need no more than its metadata to find it unchanged. An earlier edit by hand is still found.
func (e *Edits) noteRolls(o *Owner, results Results) {
	var entries []state.Entry
	for _, s := range o.Steps {
		result, old := results.Steps[s], o.entries[s.ID]
		if old == nil || result.Write.After == nil || old.UID != result.Write.Before.Unstructured().GetUID() {
			continue
		}
		entry, before, after := *old, result.Write.Before, result.Write.After
		if entry.Generation == before.Unstructured().GetGeneration() {
			entry.Generation = after.Unstructured().GetGeneration()
		}
		if entry.Fingerprint == diff.Fingerprint(before) {
			entry.Fingerprint = diff.Fingerprint(after)
		}
		if result.Ready && entry.State == state.Ready {
			entry.ReadyVersion = result.Live.Unstructured().GetResourceVersion()
		}
		entries = append(entries, entry)
	}
	if len(entries) > 0 {
		e.Amend(o, func(r *state.Record) { r.Put(entries...) })
	}
}

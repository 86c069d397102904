package modelcheck

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"

	"rules_k8s_stack/tools/internal/applier/state"
	"rules_k8s_stack/tools/internal/object/claim"
	"rules_k8s_stack/tools/internal/object/diff"
	"rules_k8s_stack/tools/internal/spec/plan"
)

// problems gathers what a run has done wrong.
type problems []error

func (p *problems) addIf(wrong bool, format string, args ...any) {
	if wrong {
		*p = append(*p, fmt.Errorf(format, args...))
	}
}

func (w *world) checkRules(t transition) error {
	p := &problems{}
	if t.checkRefusals(p); t.ending != refused {
		t.checkUntouched(p)
		t.checkNothingIsLost(p)
		t.checkHolds(p)
		t.checkCanary(p)
		w.checkHooks(t, p)
	}
	if t.ending == state.Succeeded {
		t.checkModel(p)
	}
	return errors.Join(*p...)
}

func (c contents) isAdopted(name string) bool {
	return slices.ContainsFunc(slices.Collect(maps.Values(c.records)), func(record *state.Record) bool {
		return slices.ContainsFunc(record.Objects, func(entry state.Entry) bool { return entry.Name == name && entry.Adopted })
	})
}

// isModelled is false where the fate of an object depends on more of the past than the model keeps.
func (t transition) isModelled(name string) bool {
	if t.verb == "rollback" {
		return (isPlain(name) || name == baseline) && !t.before.isAdopted(name) && !t.isStranded(name)
	}
	// Outside its record's namespace, an object must itself show that it was written for the target.
	was := t.was.objects[name]
	return name != ownNamespace || was == nil || !was.owners.any(func(unit string) bool { return t.leaving[unit] && !t.visible[unit] }) ||
		slices.Contains(claim.Groups(t.before.objects[name].Annotations()), claim.Owner{ID: t.root, Namespace: t.Root.Destination.Namespace}.Mark())
}

func (t transition) isAllModelled() bool {
	return t.isModelled(ownNamespace) && !t.leaving.any(t.keepsHook)
}

// keepsHook reports whether a hold keeps a unit's hook from being pruned. Its record then stays, unknown to the model.
func (t transition) keepsHook(unit string) bool {
	record := t.before.records[unit]
	return len(t.waiting) > 0 && record != nil &&
		slices.ContainsFunc(record.Objects, func(entry state.Entry) bool { return entry.State == state.Hook })
}

// isStranded reports whether a partial run has taken an object from a unit that a rollback leaves alone.
func (t transition) isStranded(name string) bool {
	was := t.was.objects[name]
	return was != nil && t.unitsBelow(t.root).any(func(unit string) bool { return t.units[unit][name] && !t.visible[unit] && !was.owners[unit] })
}

// changed reports whether the run did more to an object than to change its claims.
func (t transition) changed(name string) bool {
	before, after := t.before.objects[name], t.after.objects[name]
	return before != after && (before == nil || after == nil || t.remade(name) || !reflect.DeepEqual(diff.Essence(before.Content), diff.Essence(after.Content)))
}

func (t transition) remade(name string) bool {
	before, after := t.before.objects[name], t.after.objects[name]
	return before != nil && after != nil && before.Unstructured().GetUID() != after.Unstructured().GetUID()
}

func (t transition) removed(name string) bool {
	return t.before.objects[name] != nil && t.after.objects[name] == nil
}

// checkModel compares the end of a run with the model.
func (t transition) checkModel(p *problems) {
	for _, name := range objectNames {
		switch want, live := t.want.objects[name], t.after.objects[name]; {
		case !t.isModelled(name):
		case want == nil || live == nil:
			p.addIf(live != nil, "%s exists, and nobody wants it", name)
			p.addIf(want != nil, "%s is missing: %+v", name, want)
		default:
			owners := t.after.ownersOf(name)
			p.addIf(!maps.Equal(owners, want.owners), "%s belongs to %v, not %v", name, owners, want.owners)
			p.addIf(t.writes(name) && valueOf(live) != valueAt(name, want.version), "%s has %q, not version %d", name, valueOf(live), want.version)
		}
	}
	if t.isAllModelled() {
		got, want := slices.Sorted(maps.Keys(t.after.records)), slices.AppendSeq(slices.Collect(maps.Keys(t.want.units)), maps.Keys(t.want.stacks))
		slices.Sort(want)
		p.addIf(!slices.Equal(got, want), "there are records of %v, not %v", got, want)
	}
}

// checkUntouched holds however far a run has come.
func (t transition) checkUntouched(p *problems) {
	for _, name := range append(slices.Clone(bystanders), tenant) {
		p.addIf(t.before.objects[name] != t.after.objects[name], "%s is somebody else's, and was touched", name)
	}
	stopped := t.deploys() && t.ending != state.Succeeded && t.ending != killed
	for _, name := range objectNames {
		if t.removed(name) {
			p.addIf(t.isModelled(name) && t.want.objects[name] != nil, "%s is wanted, and was deleted", name)
			p.addIf(t.spares(name, false), "%s may hold data, and was deleted", name)
			p.addIf(t.verb == "rollback" && t.declares(t.unitsBelow(t.root), name), "%s is in the revision, and was deleted", name)
			p.addIf(stopped, "%s was pruned by a run that did not succeed", name)
		} else if t.changed(name) {
			p.addIf(t.isModelled(name) && !t.writes(name), "%s is no part of the run, and was changed", name)
			p.addIf(name != job && t.remade(name), "%s was deleted and created again", name)
			p.addIf(name == job && t.verb == "rollback", "a rollback ran the Job")
			p.addIf(name == job && t.want.objects[job] == nil, "the Job had removed itself, and ran again")
		}
	}
}

// checkNothingIsLost checks that, from any state, some later run can find all that is ours.
func (t transition) checkNothingIsLost(p *problems) {
	for name, live := range t.after.objects {
		if name == candidate || slices.Contains(bystanders, name) {
			continue
		}
		for owner := range t.after.ownersOf(name) {
			p.addIf(t.after.records[owner] == nil || !t.after.records[owner].Has(live.ID()), "%s is claimed by %s, whose record lacks it", name, owner)
		}
	}
	linked := set{}
	for _, record := range t.after.records {
		for _, member := range record.Members {
			linked[member.ID] = true
		}
	}
	for id, record := range t.after.records {
		// A delete prints the command that removes such a unit.
		keepsData := slices.ContainsFunc(record.Objects, func(entry state.Entry) bool { return entry.Name == volume || nameOf(entry.Name) == ownNamespace })
		p.addIf(record.Kind == plan.Unit && !linked[id] && !keepsData && len(record.Objects) > 0, "no stack leads to the record of %s", id)
	}
	p.addIf(t.after.objects[candidate] != nil && !t.after.experiment().InPlace(), "no record leads to the candidate")
}

func (c contents) experiment() *state.Experiment {
	return cmp.Or(c.records[canary], &state.Record{}).Experiment
}

func (t transition) checkHolds(p *problems) {
	for id, before := range t.before.records {
		after, own := t.after.records[id], t.stacks[t.root][id]
		switch {
		case after == nil:
			p.addIf(t.held[id], "%s is held, and was removed", id)
		case t.verb != "hold" && t.verb != "unhold":
			p.addIf(after.Hold != before.Hold, "the hold of %s has changed", id)
		case own:
			p.addIf(!reflect.DeepEqual(after.Hold, t.policy().Hold), "the hold of %s is %v", id, after.Hold)
		default:
			p.addIf(after.Hold != before.Hold && !cmp.Or(t.was.stacks[t.root], &stack{}).units[id], "%s is not the target's own, and its hold has changed", id)
		}
	}
}

// checkCanary follows the manual's account of an experiment.
func (t transition) checkCanary(p *problems) {
	tried, trying := t.before.objects[candidate], t.after.objects[candidate]
	if t.root != canary || t.verb != "apply" {
		p.addIf(trying != nil && trying != tried, "a candidate was started")
		p.addIf(t.root != canary && trying != tried, "another target's candidate was removed")
		p.addIf(t.root == canary && t.verb == "delete" && trying != nil, "the candidate outlives its canary")
		return
	}
	if t.ending == state.Failed { // A hook of base has failed.
		return
	}
	version, stored := valueAt(baseline, t.versions[baseline]), t.before.experiment()
	isNew := t.before.objects[baseline] != nil && valueOf(t.before.objects[baseline]) != version
	want := []state.Outcome{state.Succeeded}
	switch held := t.held[triedUnit]; {
	case t.has("abort-canary") && tried != nil && (isNew || held):
		want[0] = state.Rejected
	case held && tried != nil:
		want[0] = state.Paused
		p.addIf(trying != tried, "the experiment is held, and its candidate has changed")
	case held || !isNew || t.has("skip-canary"):
	case t.has("abort-canary") || t.has("step"):
		// Neither tries a version again that has been rejected.
		if want[0] = state.Paused; stored != nil && stored.Phase == state.Dismissed {
			want = append(want, state.Rejected)
		}
		if t.has("step") && t.ending == state.Paused {
			p.addIf(trying == nil || valueOf(trying) != version, "the new version is not being tried")
			p.addIf(tried != nil && valueOf(tried) == version && trying != tried, "the experiment has started again")
		}
	case t.has("bad-metrics"):
		want[0] = state.Rejected
	}
	p.addIf(!slices.Contains(want, t.ending), "the canary's run has %s, not %s", t.ending, want)
	p.addIf(t.ending != state.Succeeded && t.changed(baseline), "the baseline has changed with no promotion")
	p.addIf(t.ending != state.Paused && trying != nil, "the candidate outlives its experiment")
}

// owed stands for the digest of a unit whose hook has failed, and must run again whatever is declared.
const owed = "owed"

// checkHooks checks that a hook runs for each change of its unit, and for nothing else.
func (w *world) checkHooks(t transition, p *problems) {
	for unit, events := range t.ran {
		p.addIf(len(events) > 1, "the hook of %s ran for %v", unit, events)
		p.addIf(t.held[unit] || !t.whole[unit], "the run doesn't cover %s, and ran its hook", unit)
		p.addIf((t.verb == "delete") != (events[0] == "pre-delete"), "the hook of %s ran for %v", unit, events)
		p.addIf(t.verb == "delete" && !t.leaving[unit], "%s stays, and ran its hook", unit)
		if completed := w.completed[unit]; t.verb == "apply" && !w.unsure[unit] {
			p.addIf(completed == t.digest(unit), "%s is unchanged, and ran its hook", unit)
			p.addIf(completed != "" && completed != owed && events[0] != "post-upgrade", "%s was installed, and ran its hook for %v", unit, events)
		}
	}
	for unit := range t.visible {
		if t.ending != state.Succeeded || t.hooks[unit] == "" || len(t.ran[unit]) > 0 || t.held[unit] || !t.whole[unit] {
			continue
		}
		p.addIf(t.verb == "apply" && !w.unsure[unit] && w.completed[unit] != t.digest(unit), "%s has changed, and its hook did not run", unit)
		p.addIf(t.verb == "delete" && t.leaving[unit] && len(t.was.units[unit]) > 0, "%s was deleted, and its hook did not run", unit)
	}
}

func (w *world) noteCompletions(t transition) {
	for unit := range t.visible {
		switch {
		case !t.deploys() || t.held[unit] || !t.whole[unit]:
		case t.verb == "apply" && t.ending == state.Succeeded:
			w.completed[unit], w.unsure[unit] = t.digest(unit), false
		case t.verb == "apply" && t.ending == state.Failed && len(t.ran[unit]) > 0 && t.hooks[unit] == "broken":
			w.completed[unit], w.unsure[unit] = owed, false
		default:
			w.unsure[unit] = true
		}
	}
	for unit := range t.before.records {
		if t.after.records[unit] == nil || (t.verb == "delete" && t.leaving[unit] && t.visible[unit] && t.ending == state.Succeeded) {
			w.completed[unit], w.unsure[unit] = "", false
		} else if t.leaving[unit] {
			w.unsure[unit] = true
		}
	}
}

package state

import (
	"slices"

	"rules_k8s_stack/tools/internal/spec/plan"
)

// Moment is a run in a timeline.
type Moment struct {
	Target Ref
	Revision
}

// Timeline returns the runs that changed a target or anything below it, oldest first, from the records of
// its namespace. With no target, it returns those of the whole namespace.
func (r Records) Timeline(namespace string, target *Record) []Moment {
	targets, owners, records := r.Targets(namespace), r.All, r.All
	if target != nil {
		owners, records = []*Record{target}, targets.Below(target, false)
	}
	var moments []Moment
	complete := map[Ref]bool{}
	for _, owner := range owners {
		ref := Ref{ID: owner.ID, Namespace: namespace}
		complete[ref] = len(owner.History) > 0
		for _, revision := range owner.History {
			moments = append(moments, Moment{ref, revision})
		}
	}
	for _, record := range records {
		for _, version := range slices.Concat(record.Past, targets.VersionsOf(record, namespace)) {
			history := targets.history(version.Target)
			savedOver := version.Dev && len(history) > 0 && history.Find(version.Revision) == nil
			if !complete[version.Target] && !savedOver {
				moments = withVersion(moments, record, version, history)
			}
		}
	}
	slices.SortStableFunc(moments, func(a, b Moment) int { return a.RunOf(a.Target).Compare(b.RunOf(b.Target)) })
	return moments
}

// withVersion adds a record's version to the moment of its run. history is that of the run's target.
func withVersion(moments []Moment, record *Record, version Version, history History) []Moment {
	at := slices.IndexFunc(moments, func(moment Moment) bool { return version.Is(moment.RunOf(moment.Target)) })
	if at < 0 {
		revision := version.AsRevision()
		if listed := history.Find(version.Revision); listed != nil && listed.At.Equal(version.At) {
			revision.Outcome, revision.Restores, revision.Back = listed.Outcome, listed.Restores, listed.Back
			revision.BrokeFreezes = listed.BrokeFreezes
		}
		at, moments = len(moments), append(moments, Moment{version.Target, revision})
	}
	if moment := &moments[at]; record.Kind == plan.Unit {
		moment.Units = append(moment.Units, record.Name())
		moment.Images = Union(moment.Images, version.Images)
	}
	return moments
}

// AsRevision returns what a version knows of its run.
func (v Version) AsRevision() Revision {
	return Revision{Number: v.Revision, Who: v.Who, At: v.At, Order: v.Order, Commit: v.Commit, Dirty: v.Dirty, Dev: v.Dev, Outcome: v.Outcome}
}

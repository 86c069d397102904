// Package overview sums up the targets that namespaces have records of, for `list`.
package overview

import (
	"cmp"
	"slices"
	"time"

	"rules_k8s_stack/tools/internal/applier/event"
	"rules_k8s_stack/tools/internal/applier/state"
	"rules_k8s_stack/tools/internal/object/manifest"
)

// Records holds those of one cluster, by namespace. One that could not be read has no entry.
type Records map[string]state.Records

// Verdicts holds why each judged object is not ready, or "" if it is. One that could not be read is Unknown.
type Verdicts map[manifest.ID]string

// Unknown is the verdict on an object that could not be read.
const Unknown = "unknown"

type placed struct {
	*state.Record
	namespace string
}

func (r Records) find(ref state.Ref) *state.Record {
	if ref.Server != "" {
		return nil
	}
	record, _ := r[ref.Namespace].Find(ref.ID) // Damage is reported for the whole namespace.
	return record
}

// below returns a record with its members and dependencies at any depth, and whether all of them could be looked for.
func (r Records) below(root placed) (all []placed, whole bool) {
	seen := map[*state.Record]bool{root.Record: true}
	all, whole = []placed{root}, true
	for i := 0; i < len(all); i++ {
		for _, ref := range slices.Concat(all[i].Members, all[i].Deps) {
			_, read := r[ref.Namespace]
			whole = whole && read && ref.Server == ""
			if found := r.find(ref); found != nil && !seen[found] {
				seen[found], all = true, append(all, placed{found, ref.Namespace})
			}
		}
	}
	return all, whole
}

// Summarize returns every record of a namespace, with the state of all that is below it.
func Summarize(records Records, namespace string, verdicts Verdicts, now time.Time) (all []event.Recorded) {
	contained := map[*state.Record]bool{}
	for _, record := range records[namespace].All {
		for _, ref := range slices.Concat(record.Members, record.Deps) {
			contained[records.find(ref)] = true
		}
	}
	for _, record := range records[namespace].All {
		parts, whole := records.below(placed{record, namespace})
		overview := &event.Overview{
			Namespace: namespace, Target: !record.Indirect || !contained[record], LastChange: records.lastChange(parts),
		}
		overview.Health, overview.Reason = health(parts, whole, verdicts)
		objects := map[manifest.ID]bool{}
		for _, part := range parts {
			if part.Hold.InForce(now) {
				overview.Holds = append(overview.Holds, event.HeldUnit{ID: part.CurrentID(), Hold: *event.NewRecorded(part.Record, now).Hold})
			}
			overview.Unfinished = overview.Unfinished || !part.Finished()
			for _, entry := range part.Objects {
				objects[entry.ID] = true
			}
		}
		entry := event.NewRecorded(record, now)
		overview.AllObjects, entry.Overview = len(objects), overview
		all = append(all, entry)
	}
	return all
}

// health lets one object that is not ready outweigh any that are unknown.
func health(parts []placed, whole bool, verdicts Verdicts) (health, reason string) {
	if health = event.HealthReady; !whole {
		health, reason = event.HealthUnknown, "a part is in another cluster, or in a namespace whose records could not be read"
	}
	for _, part := range parts {
		for _, entry := range part.Objects {
			switch verdict := verdicts[entry.ID]; verdict {
			case "":
			case Unknown:
				health, reason = event.HealthUnknown, cmp.Or(reason, entry.String()+" could not be listed")
			default:
				return event.HealthNotReady, entry.String() + ": " + verdict
			}
		}
	}
	return health, reason
}

// lastChange returns the latest run of the first of parts, or the latest that changed any of them through another target.
func (r Records) lastChange(parts []placed) *event.Change {
	root := parts[0]
	by, last := state.Ref{ID: root.ID, Namespace: root.namespace}, root.History.Latest()
	for _, part := range parts {
		for _, run := range part.ChangedBy {
			if last != nil && !run.After(*last) {
				continue
			}
			by, last = run.Target, &state.Revision{Number: run.Revision, Who: run.Who, At: run.At, Order: run.Order}
			if target := r.find(run.Target); target != nil {
				// A target that was deleted and deployed again counts from 1 again.
				if revision := target.History.Find(run.Revision); revision != nil && revision.At.Equal(run.At) {
					last = revision
				}
			}
		}
	}
	if last == nil {
		return nil
	}
	revision := event.NewRevision(*last)
	return &event.Change{
		Through: r[by.Namespace].CurrentID(by, by.Namespace), Revision: revision.Revision, Who: revision.Who, When: revision.When,
		Commit: revision.Commit, Dirty: revision.Dirty, Outcome: revision.Outcome,
	}
}

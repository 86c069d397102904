package execute

import (
	"context"
	"strings"

	"rules_k8s_stack/tools/internal/applier/decide"
	"rules_k8s_stack/tools/internal/applier/event"
)

// reportHolds tells what became of the holds that the run was to set or lift. A failed
// rollback leaves none, which would keep the second try out.
func (r *run) reportHolds(ctx context.Context, succeeded bool, recording error) {
	hold, byItself := r.Policy.Hold, r.Policy.Verb == decide.Hold
	switch {
	case hold == nil && !byItself:
		return
	case !succeeded:
		r.Warn("nothing is held, since the run failed; run it again, or use `hold`")
		return
	case recording != nil:
		r.Warn("the holds may not have been saved; `list` shows them")
		return
	}

	now := r.Target.Client(r.Root).Now()
	var changed, remaining int
	var free []string
	for _, owner := range r.Owners {
		switch old := owner.Record.Hold; {
		case owner.SetsHold:
			changed++
			r.result.Records = append(r.result.Records, event.NewRecorded(r.recordOf(ctx, owner), now))
			if old.InForce(now) && old.Who != r.Policy.Author {
				r.Warn("this ends someone else's hold: %s was %s", owner.Name(), old)
			}
			if hold == nil {
				r.Note("%s is no longer held", owner.Name())
			} else {
				r.Note("%s is %s", owner.Name(), hold)
			}
		case !byItself || !owner.IsDeployedUnit():
		case !old.InForce(now):
			free = append(free, owner.Name())
		case hold != nil:
			r.Note("%s stays %s", owner.Name(), old)
		default:
			remaining++
			r.Warn("%s is still %s; add --only=%s to lift that", owner.Name(), old, owner.Settings.Name())
		}
	}
	switch {
	case !byItself:
		r.warnOf(r.GapsInHold())
		for _, command := range r.UnholdCommands() {
			r.Note("to end the hold, run `%s`", command)
		}
	case hold != nil && len(free) > 0:
		r.Note("not held: %s; name a dependency with --only to hold it too, or pass --with-deps", strings.Join(free, ", "))
	case hold == nil && changed+remaining == 0:
		r.Note("%s has no unit that is held", r.Root.Name())
	}
}

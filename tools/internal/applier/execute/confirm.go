package execute

import (
	"fmt"
	"slices"

	"rules_k8s_stack/tools/internal/applier/decide"
	"rules_k8s_stack/tools/internal/applier/event"
	"rules_k8s_stack/tools/internal/applier/state"
)

// deed is one change to a protected environment.
type deed struct {
	action decide.Action
	object state.ObjectKey
}

// confirm says where the changes go, and asks if that is a protected environment.
func (r *run) confirm() error {
	owners := r.Touched(decide.OnRecord)
	for _, owner := range slices.Backward(owners) {
		r.Note("%s, namespace %q", owner.Cluster, owner.Namespace)
	}
	counts := map[decide.Action]int{}
	for _, s := range r.Changes() {
		counts[deedOf(s).action]++
	}
	switch r.confirmed = map[deed]bool{}; r.Policy.Verb {
	case decide.Hold:
		return nil
	case decide.Delete:
		return r.ask(owners, fmt.Sprintf("%d to delete", counts[decide.Remove]))
	case decide.Restart:
		return r.ask(owners, fmt.Sprintf("%d to restart", counts[decide.Roll]))
	case decide.Test:
		return r.ask(owners, "test hooks to run")
	default:
		if len(counts) == 0 {
			return r.ask(owners, "only its records, and no object")
		}
		return r.ask(owners, fmt.Sprintf("%d to create, %d to change, %d to prune",
			counts[decide.Create], counts["change"], counts[decide.Remove]))
	}
}

func deedOf(s *decide.Step) deed {
	if s.Writes() && s.Action != decide.Create && s.Action != decide.Roll {
		return deed{"change", s.Key()}
	}
	return deed{s.Action, s.Key()}
}

// unconfirmed returns what a new decision has added to the changes that the user agreed to, and to whom.
func (r *run) unconfirmed() (news []string, owners []*decide.Owner) {
	for _, owner := range r.Owners {
		for _, s := range owner.Changes() {
			if deed := deedOf(s); !r.confirmed[deed] && s.Action != decide.Release && !r.options.Yes &&
				decide.ProtectedID(owner.Settings) != "" {
				news, owners = append(news, fmt.Sprintf("%s %s", deed.action, s.ID)), append(owners, owner)
			}
		}
	}
	return news, owners
}

func (r *run) ask(owners []*decide.Owner, changes string) error {
	asked := map[string]bool{"": true}
	for _, owner := range slices.Backward(owners) {
		if id := decide.ProtectedID(owner.Settings); !asked[id] && !r.options.Yes {
			asked[id] = true
			r.showStakes()
			what := fmt.Sprintf("%s changes the protected environment %s (%s)", r.Root.Name(), owner.Settings.Environment.Label, changes)
			if err := Confirm(r.Reporter, what, owner.Namespace); err != nil {
				return err
			}
		}
	}
	for _, s := range r.Changes() {
		r.confirmed[deedOf(s)] = true
	}
	return nil
}

// showStakes gives whoever is asked the reasons to say no.
func (r *run) showStakes() {
	r.warnOf(r.Warnings)
	var names []string
	for _, s := range r.Deletions() {
		names = append(names, s.ID.String())
	}
	if len(names) > 0 {
		r.Note("to be deleted: %s", listSome(names))
	}
}

func listSome(names []string) string {
	const most = 10
	if len(names) > most {
		return decide.ListSome(names, most) + ", which --dry-run lists"
	}
	return decide.ListSome(names, most)
}

// Confirm has the user type a namespace's name.
func Confirm(reporter event.Reporter, what, namespace string) error {
	answer, err := reporter.Ask(fmt.Sprintf("%s.\nType the namespace's name, %s, to go on: ", what, namespace))
	if err != nil {
		return fmt.Errorf("%s, which needs confirmation, but %w; pass --yes", what, err)
	}
	if answer != namespace {
		return fmt.Errorf("the answer was not %q, so nothing was changed", namespace)
	}
	return nil
}

package decide

import (
	"errors"
	"fmt"
	"slices"

	"rules_k8s_stack/tools/internal/spec/graph"
)

// A guard returns why a run must change nothing, or nil. Runs and their previews meet the same guards.
type guard func(*decision) error

func guardsOf(verb Verb) []guard {
	switch verb {
	case Delete:
		return []guard{guardBorrowed, guardCleanUp, guardHeld, guardMaxPrune, guardSequence, guardProtection, guardFreeze}
	case Test:
		return []guard{guardBorrowed, guardHookEvents, guardTests, guardSequence, guardProtection, guardFreeze}
	case Restart:
		return []guard{guardRolls, guardProtection, guardFreeze}
	case Hold:
		return []guard{guardBorrowed, guardDeployed, guardSequence}
	default:
		return []guard{
			guardBorrowed, guardMaxPrune, guardSequence, guardAbort, guardRollback, guardProtection, guardFreeze, guardNamespaces, guardLoans,
			guardHookEvents, guardHelmReleases,
		}
	}
}

func (d *decision) guard() {
	d.tellOfReturningAliases()
	for _, check := range guardsOf(d.Policy.Verb) {
		if err := check(d); err != nil {
			d.Refusals = append(d.Refusals, err)
		}
	}
}

// guardBorrowed keeps a personal run in its namespace, even where the user ran or named a target that is fixed to another.
func guardBorrowed(d *decision) error {
	// The outermost comes first, since that is likely where the namespace is set.
	for _, node := range slices.Backward(d.Nodes) {
		if (d.Mode(node) == graph.Write || d.byNode[node] != nil) && d.StaysHome(node) {
			if err := node.RefuseIfBorrowed(); err != nil {
				return err
			}
		}
	}
	return nil
}

func guardMaxPrune(d *decision) error {
	count, most := len(d.Deletions()), d.Policy.MaxPrune
	if most == nil || count <= *most {
		return nil
	}
	verb, preview := "prune", "`diff`"
	if d.Policy.Verb == Delete {
		verb, preview = "delete", "--dry-run"
	}
	return fmt.Errorf("%s: this would %s %d objects, and --max-prune is %d, so nothing was changed; "+
		"%s lists them, and if all should go, raise --max-prune",
		d.Root.Name(), verb, count, *most, preview)
}

// guardSequence refuses a run that a newer release has overtaken. A dependency that
// is ahead but needs no change is no obstacle.
func guardSequence(d *decision) error {
	if d.Policy.Sequence == 0 || d.Policy.ResetSequence {
		return nil
	}
	for _, o := range d.Owners {
		changes := o.Effect == OnObjects || (o.leaving && d.Policy.Verb != Hold)
		if o.Record.Sequence > d.Policy.Sequence && (o.Node == d.Root || changes) {
			return fmt.Errorf("%s: a newer release has been deployed: it has sequence %d, and this run has %d, so nothing was changed; "+
				"if your pipeline's numbering has restarted, pass --reset-sequence", o.Name(), o.Record.Sequence, d.Policy.Sequence)
		}
	}
	return nil
}

func guardNamespaces(d *decision) (err error) {
	for _, n := range d.Namespaces {
		if n.Undeclared() && !d.Policy.CreateNamespace {
			err = errors.Join(err, n.Refusal())
		}
	}
	return err
}

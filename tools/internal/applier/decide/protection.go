package decide

import (
	"cmp"
	"fmt"
	"slices"

	"rules_k8s_stack/tools/internal/applier/state"
	"rules_k8s_stack/tools/internal/spec/graph"
)

// mark is that of one environment on one namespace.
type mark struct {
	home
	environment string
}

func (o *Owner) mark() mark { return mark{o.home(), ProtectedID(o.Settings)} }

// chooseMarks has a protected environment mark each namespace that keeps its records. Beside the marks of
// others it may do so only while it agrees with what they deployed: one that doesn't is likely there by mistake.
func (d *decision) chooseMarks() {
	disagrees, chosen := map[mark]bool{}, map[mark]bool{}
	for _, o := range d.Touched(OnObjects) {
		if o.Exists() && !d.Policy.Adopt {
			disagrees[o.mark()] = true
		}
	}
	for _, o := range d.Owners {
		m, found := o.mark(), o.Records.Protection
		if o.Node == nil || m.environment == "" || found.Has(m.environment) || chosen[m] {
			continue
		}
		if found.IsProtected() {
			if !found.Shared || disagrees[m] {
				continue
			}
			d.warn("namespace %q is protected by %s, and from now on %s may change it too", o.Namespace, found, m.environment)
		}
		o.Protects, chosen[m] = true, true
	}
}

// guardProtection refuses to change a namespace that only other environments protect. That goes for its records too,
// except that a dependency's may note who uses it.
func guardProtection(d *decision) (refusal error) {
	known, coming := map[home]state.Protection{}, map[mark]bool{}
	for _, o := range d.Owners {
		known[o.home()], coming[o.mark()] = o.Records.Protection, coming[o.mark()] || o.Protects
	}
	for _, o := range d.Touched(OnRecord) {
		if o.Effect == OnRecord && o.Node != d.Root && !o.renamed && !d.advancesSequence(o) {
			continue
		}
		for _, namespace := range o.namespacesToChange() {
			m := mark{home{o.Cluster.Server, namespace}, ProtectedID(o.Settings)}
			found, hasRecords := known[m.home]
			if !hasRecords {
				var err error
				found, err = state.Ask(&d.Inquiry, state.ProtectionOf{Cluster: o.Cluster, Namespace: namespace})
				d.Fail(unlessForbidden(err))
			}
			if found.IsProtected() && !found.Has(m.environment) && !coming[m] {
				refusal = cmp.Or(refusal, fmt.Errorf("%s: namespace %q of %s is protected%s",
					o.Name(), namespace, o.Cluster, d.explainProtection(o, found, hasRecords)))
			}
		}
	}
	return refusal
}

func (d *decision) explainProtection(o *Owner, found state.Protection, hasRecords bool) string {
	const lift = "or lift the protection with `unprotect`"
	own := o.Settings.EnvironmentID()
	if found.Has(own) {
		return fmt.Sprintf(", but its environment %s no longer says so; put `protected = True` back, %s", own, lift)
	}
	who := fmt.Sprintf(": only the environment %s may change it; run with that environment, ", found)
	if len(found.Environments) > 1 {
		who = fmt.Sprintf(": only the environments %s may change it; run with one of those, ", found)
	}
	switch {
	case !found.Shared || !hasRecords || own == "" || !d.Policy.Verb.Deploys():
		return who + lift
	case ProtectedID(o.Settings) != "":
		return who + "list the stack in this environment's `external`, or pass --adopt once if both are meant to deploy it"
	default:
		return who + "list the stack in this environment's `external`, " + lift
	}
}

func (o *Owner) namespacesToChange() []string {
	names := []string{o.Namespace}
	for _, s := range o.Changes() {
		if name := namespaceAffected(s.ID); name != "" && s.Action != Release && !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	return names
}

func isProtected(node *graph.Node) bool { return node.Environment != nil && node.Environment.Protected }

// ProtectedID returns the id of a node's environment if that is protected, or "".
func ProtectedID(node *graph.Node) string {
	if !isProtected(node) {
		return ""
	}
	return node.EnvironmentID()
}

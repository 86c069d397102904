package decide

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"rules_k8s_stack/tools/internal/applier/state"
	"rules_k8s_stack/tools/internal/object/hook"
	"rules_k8s_stack/tools/internal/object/manifest"
	"rules_k8s_stack/tools/internal/spec/configref"
	"rules_k8s_stack/tools/internal/spec/graph"
)

// This file has the rules of a personal environment with borrow_from.

func (o *Owner) isAliases() bool { return o.ID == graph.AliasesID }

// aliases returns their owner, or nil unless the run looks after them.
func (d *decision) aliases() *Owner {
	if d.Loans == nil {
		return nil
	}
	return d.byNode[d.Nodes[0]]
}

func lendersOf(node *graph.Node) string {
	var names []string
	for _, lender := range node.Lenders() {
		names = append(names, lender.Namespace)
	}
	return strings.Join(names, " or ")
}

// objectsOf returns the objects of a unit that get steps. Those of a lent one are what
// says whether it works, where they are found. Its configuration is the lender's own business.
func (d *decision) objectsOf(unit *graph.Node) (objects []*state.Object) {
	if !d.IsLent(unit) {
		return d.Objects[unit]
	}
	if verb := d.Policy.Verb; verb == Delete || verb == Hold || verb == Affected || verb == Test {
		return nil
	}
	for _, object := range d.Objects[unit] {
		switch kind := object.ID.GroupKind(); {
		case kind == manifest.CRD:
			objects = append(objects, object)
		case object.ID.Namespace == unit.Destination.Namespace && (manifest.IsWorkload(kind) || !manifest.IsBuiltin(kind)):
			if found := d.findLent(object); found != nil {
				objects = append(objects, found)
			}
		}
	}
	return objects
}

// findLent returns an object at the first place that has it, the user's own namespace included, or nil.
// A lender need not have it, since it may run a stand-in. But an external stack must exist.
func (d *decision) findLent(object *state.Object) *state.Object {
	seenAll := true
	for _, place := range slices.Insert(object.Unit.Lenders(), 0, graph.Lender{Namespace: object.ID.Namespace}) {
		there := *object
		there.ID.Namespace, there.Ref.Namespace = place.Namespace, place.Namespace
		switch meta, err := d.Metadata(there.Cluster, there.Ref); {
		case meta != nil:
			there.Manifest.Content = manifest.With(there.Manifest.Content, place.Namespace, "metadata", "namespace")
			return &there
		case apierrors.IsForbidden(err):
			seenAll = false
		case err != nil:
			d.Fail(object.Unit.Errorf("looking for %s: %w", there.ID, err))
		}
	}
	if !seenAll || !d.isExternal(object.Unit) {
		return nil
	}
	missing := *object
	missing.Invalid = fmt.Errorf("it is external, but exists neither in this namespace nor in %s; "+
		"add the namespace that has it to `borrow_from`", lendersOf(object.Unit))
	return &missing
}

// letGoOfAliases has a delete take them along with the last target of the namespace.
func (d *decision) letGoOfAliases() {
	aliases := d.aliases()
	if aliases == nil {
		return
	}
	for _, record := range aliases.Records.All {
		o := d.owners[ownerKey{aliases.home(), record.ID}]
		if o != aliases && len(record.Objects) > 0 && (o == nil || !o.IsGoing()) {
			aliases.neededBy = []string{record.ID}
		}
	}
	aliases.leaving = !aliases.stays()
}

// tellOfReturningAliases foretells the small run that follows this one.
func (d *decision) tellOfReturningAliases() {
	aliases := d.aliases()
	if aliases == nil || aliases.leaving || (d.Policy.Verb == Delete && !aliases.Exists()) {
		return
	}
	for _, s := range d.Deletions() {
		if offer, offered := d.Loans.Offered[s.ID.Name]; offered && s.ID == idOf(manifest.Service, aliases.Namespace, s.ID.Name) {
			d.warn("once %s is deleted, its name resolves to the borrowed Service in namespace %s", s.ID, offer.Namespace)
		}
	}
}

// guardLoans refuses a run whose pods would lack something that only a borrowed dependency declares.
func guardLoans(d *decision) error {
	if d.Loans == nil {
		return nil
	}
	written := map[*graph.Node]bool{}
	for _, node := range where(d.Nodes, func(node *graph.Node) bool { return d.Mode(node) == graph.Write }) {
		written[node] = true
	}
	borrowed := where(d.Units(), func(unit *graph.Node) bool { return !written[unit] && unit.Borrows() })
	return errors.Join(d.requireServices(borrowed, written), d.requireConfig(borrowed))
}

// requireServices only warns of a Service that the target is unlikely to call: a headless one, or a dependency's dependency.
func (d *decision) requireServices(borrowed []*graph.Node, written map[*graph.Node]bool) (refusal error) {
	direct := graph.DirectDeps(written)
	needed := graph.Reach((*graph.Node).Children, slices.Collect(maps.Keys(direct))...)
	for _, unit := range where(borrowed, func(unit *graph.Node) bool { return needed[unit] }) {
		for _, object := range unit.Objects {
			name := object.Name()
			if _, offered := d.Loans.Offered[name]; offered || d.Loans.Own[name] || hook.Is(object) ||
				object.ID() != idOf(manifest.Service, unit.Destination.Namespace, name) {
				continue
			}
			missing := unit.Errorf("its Service %s is neither in your namespace nor in %s; add the namespace that has it to `borrow_from`%s",
				name, lendersOf(unit), d.adviseOwnCopy(stackOf(unit)))
			if direct[unit] && manifest.String(object.Content, "spec", "clusterIP") != corev1.ClusterIPNone {
				refusal = errors.Join(refusal, missing)
			} else {
				d.warn("%v", missing)
			}
		}
	}
	return refusal
}

// requireConfig is needed since a pod can use no ConfigMap or Secret of another namespace.
func (d *decision) requireConfig(borrowed []*graph.Node) (refusal error) {
	declarers := map[manifest.ID]*graph.Node{}
	for _, unit := range borrowed {
		for _, object := range where(unit.Objects, func(object manifest.Object) bool { return configref.IsConfig(object.ID()) }) {
			declarers[object.ID()] = unit
		}
	}
	for _, s := range where(slices.Concat(d.Steps, d.Hooks), func(s *Step) bool { return s.Writes() || s.Action == Run }) {
		for _, id := range configref.Needs(s.Manifest) {
			unit := declarers[id]
			if own := d.find(s.Cluster, id); unit == nil || (own != nil && own.Action != Wait) {
				continue
			}
			meta, err := d.Metadata(s.Cluster, s.Cluster.Ref(id))
			if meta == nil && err == nil {
				refusal = errors.Join(refusal, s.Errorf("it needs the %s %s, which only the borrowed %s declares, and pods cannot use "+
					"one from another namespace; create it in your namespace, with the values for %s%s",
					id.Kind, id.Name, unit.Name(), lendersOf(unit), d.adviseOwnCopy(unit)))
				delete(declarers, id)
			}
			d.Fail(s.Explain(unlessForbidden(err)))
		}
	}
	return refusal
}

// stackOf returns the nearest stack that a unit is a part of, and no mere dependency of, or else the unit.
func stackOf(unit *graph.Node) *graph.Node {
	for _, stack := range unit.Stacks {
		if graph.Reach(graph.Own, stack)[unit] {
			return stack
		}
	}
	return unit
}

// MayBeAbsent reports whether a stage can do without an object that it only waits for.
// A branch may declare more of a borrowed dependency than is deployed.
func (c *ChangeSet) MayBeAbsent(stage *Stage, s *Step) bool {
	return !graph.IsExternal(stage.Node) && (s.Unit.Elsewhere || s.Unit.Borrows()) && c.StaysHome(s.Unit)
}

func (d *decision) isExternal(node *graph.Node) bool {
	return graph.Reach(graph.Own, where(d.Nodes, graph.IsExternal)...)[node]
}

// adviseOwnCopy ends a sentence. It has nothing to add for an external stack, which no run writes.
func (d *decision) adviseOwnCopy(node *graph.Node) string {
	if d.isExternal(node) {
		return ""
	}
	return fmt.Sprintf(", or deploy your own copy with `%s`", d.Policy.Command.For("apply", "--only="+node.Name()))
}

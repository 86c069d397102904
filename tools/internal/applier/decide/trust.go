// Whoever may write a namespace's Secrets can edit its records and history, and may have
// no rights elsewhere. So what they say of an object elsewhere needs a second source: the
// user's own, the object itself, or the records of the object's own namespace.

package decide

import (
	"fmt"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"rules_k8s_stack/tools/internal/applier/state"
	"rules_k8s_stack/tools/internal/object/claim"
	"rules_k8s_stack/tools/internal/spec/graph"
)

// trustedNodes returns those that the user stands for: all of a graph that comes from sources,
// and only the root of one that comes from the cluster.
func (c *ChangeSet) trustedNodes() []*graph.Node {
	if c.FromRecords || c.Restore != nil {
		return []*graph.Node{c.Root}
	}
	return c.Nodes
}

// groupMarks tells which groups an object outside its record's namespace is written for.
func (c *ChangeSet) groupMarks() func(*Step) []string {
	parents := map[*graph.Node][]*graph.Node{}
	for _, node := range c.Nodes {
		for _, child := range node.Children() {
			parents[child] = append(parents[child], node)
		}
	}
	return func(s *Step) []string {
		if !slices.ContainsFunc(s.Owners, func(o *Owner) bool { return o.Namespace != s.Ref.Namespace }) {
			return nil
		}
		above := graph.Reach(func(node *graph.Node) []*graph.Node { return parents[node] }, c.Declarers[s.Key()]...)
		marks := []string{claimOfNode(c.Root).Mark()}
		for _, node := range c.trustedNodes() {
			if above[node] && node != c.Root && !node.IsUnit() {
				marks = append(marks, claimOfNode(node).Mark())
			}
		}
		return marks
	}
}

// wasDeployed reports whether a live object of an owner's is known, on more than the word
// of that owner's namespace, to have been deployed as a part of the target.
func (c *ChangeSet) wasDeployed(o *Owner, meta *metav1.ObjectMeta) bool {
	groups := claim.Groups(meta.Annotations)
	return slices.ContainsFunc(c.trustedNodes(), func(node *graph.Node) bool {
		return node == o.Node || slices.Contains(groups, claimOfNode(node).Mark())
	})
}

// distrust returns why a removal's owners are not believed about it, or "".
func (c *ChangeSet) distrust(s *Step) string {
	for _, o := range s.Owners {
		atHome := s.Ref.Namespace == o.Namespace
		settings, _ := c.keyOf(o.Settings)
		switch {
		case s.madeByStatefulSet: // That, or a record in the claim's own namespace, bears it out.
		case c.Restore != nil && c.Policy.TrustHistory:
		case atHome && settings.home == o.home():
		case c.Restore != nil:
			return fmt.Sprintf("revision %d did not have it, but a rollback prunes outside the target's namespace only with --trust-history; "+
				"pass that, or let the next apply prune it", c.Restore.To.Number)
		case atHome && c.knowsTarget(o), !atHome && c.wasDeployed(o, s.Meta), o.vouchesFor(s):
		default:
			return fmt.Sprintf("the records say that it was a part of %s, but its own annotations or namespace don't confirm that; "+
				"if it is yours, run `%s`", c.Root.Name(), c.deleteCommand(o))
		}
	}
	return ""
}

// knowsTarget reports whether an owner's own record names the target, or a part of it.
func (c *ChangeSet) knowsTarget(o *Owner) bool {
	refs := slices.Clone(o.Record.UsedBy)
	for _, run := range o.Record.ChangedBy {
		refs = append(refs, run.Target)
	}
	return slices.ContainsFunc(c.trustedNodes(), func(node *graph.Node) bool {
		key, known := c.keyOf(node)
		return known && slices.ContainsFunc(refs, func(ref state.Ref) bool { return o.follow(ref) == key })
	})
}

// guardTrust keeps whoever can write one namespace's Secrets from having an administrator's
// rollback write elsewhere. There, the live object must remember the target, and this very manifest.
func guardTrust(d *decision) error {
	var unproven []string
	for _, o := range d.Owners {
		for _, s := range o.Changes() {
			remembers := s.Meta != nil && slices.Contains(claim.Read(s.Meta.Annotations), o.Claim()) && d.wasDeployed(o, s.Meta) &&
				slices.Contains(claim.Hashes(s.Meta.Annotations), s.Hash)
			if !s.isRemoval() && s.Ref.Namespace != o.Namespace && !remembers {
				unproven = append(unproven, s.ID.String())
			}
		}
	}
	if len(unproven) == 0 || d.Policy.TrustHistory {
		return nil
	}
	return d.Root.Errorf("revision %d has objects outside the namespace that stores it, "+
		"and the live objects don't confirm that this target deployed them: %s\n"+
		"Nothing was changed, since anyone who can write that namespace's Secrets could have edited the revision. "+
		"Review it by adding --trust-history --dry-run to this command, then drop --dry-run",
		d.Restore.To.Number, strings.Join(unproven, ", "))
}

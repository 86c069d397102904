package execute

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"rules_k8s_stack/tools/internal/applier/store"
)

func (r *run) createNamespaces(ctx context.Context) error {
	for _, n := range r.Namespaces {
		switch client := r.Target.ClientOf(n.Owner.Cluster); {
		case n.Early(): // It is written ahead of its record, but with its claim.
			if !r.write(ctx, r.Stages[0], r.tasks[n.Step], nil) {
				r.gatherOutcomes()
				return cmp.Or(r.result.Failure(), context.Cause(ctx))
			}
		case n.Undeclared():
			if err := store.CreateNamespace(ctx, client, metav1.ObjectMeta{Name: n.Name}); err != nil {
				return fmt.Errorf("creating the namespace %q: %w", n.Name, client.Explain(err))
			}
			r.Note("created the namespace %q", n.Name)
		}
	}
	return nil
}

// usePersonalNamespaces creates them or, also when nothing else changes, extends their lives.
func (r *run) usePersonalNamespaces(ctx context.Context) error {
	for _, owner := range r.PersonalHomes() {
		name, users := owner.Namespace, owner.Node.Destination.Users
		if i := slices.IndexFunc(users, store.IsGenericUser); i >= 0 {
			r.Warn("%q is a generic user name, so others may be using the namespace %q too; choose your own with --namespace",
				users[i], name)
		}
		created, err := store.PersonalNamespace{
			Client: r.Target.ClientOf(owner.Cluster), Name: name, Labels: r.NamespaceLabels[name],
			Owner: store.OwnerOf(owner.Node.Destination), TTL: owner.Node.Environment.TTL,
		}.Use(ctx)
		if err != nil {
			return owner.Node.Errorf("%w", err)
		}
		if created {
			r.Note("created your namespace %q", name)
		}
	}
	return nil
}

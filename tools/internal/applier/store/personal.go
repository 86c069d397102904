package store

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"rules_k8s_stack/tools/internal/applier/event"
	"rules_k8s_stack/tools/internal/cluster/kube"
	"rules_k8s_stack/tools/internal/object/api"
	"rules_k8s_stack/tools/internal/spec/graph"
	"rules_k8s_stack/tools/internal/spec/plan"
)

// This file creates developers' namespaces, keeps them alive while they are
// used, and removes those that have expired.

const (
	personalLabel = "k8s-stack/personal"
	// ownerKey is a label, made valid, and an annotation with the name as it is.
	ownerKey           = "k8s-stack/owner"
	ttlLabel           = "k8s-stack/ttl"
	lastUsedAnnotation = "k8s-stack/last-used"

	day = 24 * time.Hour
)

// PersonalNamespace is a personal namespace as a run wants it.
type PersonalNamespace struct {
	Client     *kube.Client
	Name       string
	Owner, TTL string
	// Labels come from the Namespace objects that it stands in for.
	Labels map[string]string
}

// IsGenericUser reports whether many people and machines are likely to share a user name.
func IsGenericUser(user string) bool {
	return slices.Contains([]string{
		"admin", "administrator", "bazel", "build", "buildkite-agent", "builder", "ci", "circleci", "codespace", "docker", "ec2-user",
		"gitlab-runner", "jenkins", "nobody", "root", "runner", "ubuntu", "user", "vagrant", "vscode",
	}, strings.ToLower(user))
}

// OwnerOf returns whose a personal destination is: the name that went into its namespace's, or else this user's.
func OwnerOf(destination graph.Destination) string {
	return cmp.Or(strings.Join(destination.Users, " "), Login())
}

// Find returns the live namespace, or nil. It fails for one that an apply did not create for Owner.
func (n PersonalNamespace) Find(ctx context.Context) (*metav1.ObjectMeta, error) {
	live, err := n.Client.Metadata(ctx, n.Ref())
	switch {
	case err != nil:
		return nil, fmt.Errorf("checking the owner of the namespace %q: %w", n.Name, n.Client.Explain(err))
	case live == nil:
		return nil, nil
	case live.Labels[personalLabel] != "true":
		return nil, fmt.Errorf("namespace %q of %s was not created by a personal environment, so nothing was changed; "+
			"to remove a target and its volumes from it, run that target's `delete` with --prune=all", n.Name, n.Client)
	case live.Annotations[ownerKey] != n.Owner:
		return nil, fmt.Errorf("namespace %q of %s belongs to %q, and you are %q, so nothing was changed; `namespaces` lists the owners",
			n.Name, n.Client, live.Annotations[ownerKey], n.Owner)
	default:
		return live, nil
	}
}

// Ref returns the namespace's address.
func (n PersonalNamespace) Ref() api.Ref { return api.Ref{Resource: api.Namespaces, Name: n.Name} }

// Remove starts the deletion of the namespace that Find returned.
func (n PersonalNamespace) Remove(ctx context.Context, live *metav1.ObjectMeta) error {
	err := kube.Retry(ctx, func(ctx context.Context) error {
		return n.Client.Core.Namespaces().Delete(ctx, n.Name, *metav1.NewPreconditionDeleteOptions(string(live.UID)))
	})
	if err != nil && !apierrors.IsNotFound(err) {
		return fmt.Errorf("removing the namespace %q: %w", n.Name, n.Client.Explain(err))
	}
	return nil
}

// Use creates the namespace, or extends its life. A namespace that was made by
// other means is used as it is, and so never expires.
func (n PersonalNamespace) Use(ctx context.Context) (created bool, err error) {
	ref := n.Ref()
	live, err := n.Client.Metadata(ctx, ref)
	switch now := n.Client.Now(); { // That request has set the clock.
	case apierrors.IsForbidden(err):
		return false, nil // Rights within a namespace need not include reading it.
	case err != nil:
	case live == nil:
		created, err = true, n.create(ctx, now)
	case live.DeletionTimestamp != nil:
		return false, fmt.Errorf("the namespace %q is being deleted; run again once it is gone", n.Name)
	case live.Labels[personalLabel] == "true" && n.isDue(live, now):
		labels := map[string]any{ttlLabel: nil}
		for key, value := range n.Labels {
			labels[key] = value
		}
		if n.TTL != "" {
			labels[ttlLabel] = n.TTL
		}
		_, err = n.Client.PatchMetadata(ctx, ref, live.ResourceVersion, map[string]any{
			"labels": labels, "annotations": map[string]any{lastUsedAnnotation: timestamp(now)},
		})
		// After a conflict, another run has just done the same.
		if apierrors.IsConflict(err) || apierrors.IsForbidden(err) {
			err = nil
		}
	}
	if err != nil {
		return false, fmt.Errorf("setting up the personal namespace %q: %w", n.Name, n.Client.Explain(err))
	}
	return created, nil
}

// isDue allows a write a day, or two in a ttl that is shorter than two days.
func (n PersonalNamespace) isDue(live *metav1.ObjectMeta, now time.Time) bool {
	interval := day
	if ttl, err := plan.ParseDuration(n.TTL); err == nil {
		interval = min(day, ttl/2)
	}
	for key, value := range n.Labels {
		if live.Labels[key] != value {
			return true
		}
	}
	return live.Labels[ttlLabel] != n.TTL || now.Sub(lastUsed(live)) >= interval
}

func (n PersonalNamespace) create(ctx context.Context, now time.Time) error {
	labels := map[string]string{personalLabel: "true", ownerKey: graph.DNSLabel(n.Owner)}
	maps.Copy(labels, n.Labels)
	if n.TTL != "" {
		labels[ttlLabel] = n.TTL
	}
	return CreateNamespace(ctx, n.Client, metav1.ObjectMeta{
		Name: n.Name, Labels: labels, Annotations: map[string]string{ownerKey: n.Owner, lastUsedAnnotation: timestamp(now)},
	})
}

// CreateNamespace makes a namespace that no target owns. One that exists is no error.
func CreateNamespace(ctx context.Context, client *kube.Client, meta metav1.ObjectMeta) error {
	return kube.Retry(ctx, func(ctx context.Context) error {
		_, err := client.Core.Namespaces().Create(ctx, &corev1.Namespace{ObjectMeta: meta},
			metav1.CreateOptions{FieldManager: api.FieldManager})
		if apierrors.IsAlreadyExists(err) {
			return nil
		}
		return err
	})
}

// ListedNamespace is a personal namespace as ListPersonal found it.
type ListedNamespace struct {
	event.Namespace
	live *corev1.Namespace
}

// ListPersonal returns the personal namespaces. The server's clock says which have expired, since this machine's may be wrong.
func ListPersonal(ctx context.Context, client *kube.Client) (found []ListedNamespace, _ error) {
	all, _, err := kube.Items[*corev1.Namespace](ctx, client.Core.Namespaces(), metav1.ListOptions{LabelSelector: personalLabel + "=true"})
	if err != nil {
		return nil, fmt.Errorf("listing namespaces: %w", client.Explain(err))
	}
	for _, live := range all {
		used := lastUsed(&live.ObjectMeta)
		entry := event.Namespace{Name: live.Name, Owner: live.Annotations[ownerKey], LastUsed: timestamp(used)}
		if ttl, err := plan.ParseDuration(live.Labels[ttlLabel]); err == nil {
			entry.Expires, entry.Expired = timestamp(used.Add(ttl)), client.Now().After(used.Add(ttl))
		}
		found = append(found, ListedNamespace{entry, live})
	}
	return found, nil
}

// Remove deletes the namespace, unless it is protected or frozen, or has been used since it was listed.
func (n *ListedNamespace) Remove(ctx context.Context, client *kube.Client) (err error) {
	if n.Removed, err = remove(ctx, client, n.live); err != nil {
		return fmt.Errorf("removing the namespace %q: %w", n.Name, client.Explain(err))
	}
	return nil
}

func remove(ctx context.Context, client *kube.Client, live *corev1.Namespace) (bool, error) {
	if live.DeletionTimestamp != nil {
		return true, nil
	}
	if protection, err := ProtectionOf(ctx, client, live.Name); protection.IsProtected() || err != nil {
		return false, err
	}
	// A janitor's role may be older than freezes.
	if freeze, err := FreezeOf(ctx, client, live.Name); freeze.InForce(client.Now()) || (err != nil && !apierrors.IsForbidden(err)) {
		return false, err
	}
	err := client.Delete(ctx, api.Ref{Resource: api.Namespaces, Name: live.Name}, live)
	if apierrors.IsConflict(err) {
		return false, nil
	}
	return err == nil, err
}

func lastUsed(live *metav1.ObjectMeta) time.Time {
	if used, err := time.Parse(time.RFC3339, live.Annotations[lastUsedAnnotation]); err == nil {
		return used
	}
	return live.CreationTimestamp.Time
}

func timestamp(t time.Time) string { return t.UTC().Format(time.RFC3339) }

package store

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"rules_k8s_stack/tools/internal/applier/state"
	"rules_k8s_stack/tools/internal/cluster/kube"
)

const (
	protectionName = "k8s-stack-protection"
	// environmentKey has the first mark, and sharedKey all those of a shared namespace, one a line.
	environmentKey = "environment"
	sharedKey      = "shared"
)

func protectionIn(secret *corev1.Secret) state.Protection {
	switch {
	case secret == nil:
		return state.Protection{}
	case len(secret.Data[sharedKey]) > 0:
		return state.Protection{Environments: strings.Split(string(secret.Data[sharedKey]), "\n"), Shared: true}
	default:
		return state.Protection{Environments: []string{cmp.Or(string(secret.Data[environmentKey]), "an unknown environment")}}
	}
}

func protectionSecret(p state.Protection) *corev1.Secret {
	if !p.IsProtected() {
		return nil
	}
	data := map[string][]byte{"version": []byte(strconv.Itoa(Version)), environmentKey: []byte(p.Environments[0])}
	if p.Shared {
		data[sharedKey] = []byte(strings.Join(p.Environments, "\n"))
	}
	return newSecret(protectionName, data)
}

// ProtectionOf returns the marks of a namespace, without reading its records.
func ProtectionOf(ctx context.Context, client *kube.Client, namespace string) (state.Protection, error) {
	secret, err := sharedSecret{client.Core.Secrets(namespace), protectionName}.get(ctx)
	return protectionIn(secret), err
}

// Protect adds a protected environment's mark. shared counts only for the first. A namespace that
// has become another environment's own meanwhile is left so.
func (s *Store) Protect(ctx context.Context, environment string, shared bool) error {
	_, err := editProtection(ctx, s.Client, s.Namespace, func(p state.Protection) state.Protection {
		switch {
		case !p.IsProtected():
			return state.Protection{Environments: []string{environment}, Shared: shared}
		case p.Shared && !p.Has(environment):
			p.Environments = append(p.Environments, environment)
		}
		return p
	})
	if err != nil {
		return fmt.Errorf("marking namespace %q as protected: %w", s.Namespace, s.Client.Explain(err))
	}
	return nil
}

// Unprotect removes the marks of some environments, and returns those that are left.
func Unprotect(ctx context.Context, client *kube.Client, namespace string, environments []string) (state.Protection, error) {
	left, err := editProtection(ctx, client, namespace, func(p state.Protection) state.Protection {
		p.Environments = slices.DeleteFunc(p.Environments, func(id string) bool { return slices.Contains(environments, id) })
		return p
	})
	if err != nil {
		return left, fmt.Errorf("removing the protection of namespace %q: %w", namespace, client.Explain(err))
	}
	return left, nil
}

// editProtection loses no mark that a concurrent run adds.
func editProtection(
	ctx context.Context, client *kube.Client, namespace string, edit func(state.Protection) state.Protection,
) (edited state.Protection, err error) {
	err = sharedSecret{client.Core.Secrets(namespace), protectionName}.edit(ctx, func(live *corev1.Secret) *corev1.Secret {
		if edited = edit(protectionIn(live)); slices.Equal(edited.Environments, protectionIn(live).Environments) {
			return live
		}
		return protectionSecret(edited)
	})
	return edited, err
}

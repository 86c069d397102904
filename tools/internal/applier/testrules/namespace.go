package testrules

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"regexp"
	"strings"
	"sync"
	"time"

	"rules_k8s_stack/tools/internal/applier/execute"
	"rules_k8s_stack/tools/internal/applier/store"
	"rules_k8s_stack/tools/internal/base/backoff"
)

const (
	// owner tells fixtures' namespaces from developers'.
	owner = "k8s_test"
	// ttl is how long a namespace outlives a test that could not remove it.
	ttl       = "5m"
	heartbeat = 30 * time.Second
)

var notInName = regexp.MustCompile(`[^a-z0-9]+`)

// freshName returns a namespace's name that tells of the test. It is short, since
// manifests make other names from it.
func freshName(label string) string {
	name := notInName.ReplaceAllString(strings.ToLower(label[strings.LastIndex(label, ":")+1:]), "-")
	name = strings.Trim(name[:min(len(name), 16)], "-")
	return strings.TrimSuffix("test-"+name, "-") + "-" + strings.ToLower(rand.Text()[:8])
}

// occupy creates the namespace, and returns what removes it.
func (c *cluster) occupy(ctx context.Context, options execute.Options) (release func() error, err error) {
	clean, err := newCleaner(c.kubeconfig, options)
	if err != nil {
		return nil, err
	}
	namespace := store.PersonalNamespace{Client: clean.client, Name: c.namespace, Owner: owner, TTL: ttl}
	if c.isPrivate() {
		return func() error { return nil }, create(ctx, namespace)
	}

	clean.sweep(ctx)
	dismiss, err := startJanitor(c)
	if err != nil {
		return nil, err
	}
	if err := create(ctx, namespace); err != nil {
		dismiss()
		return nil, err
	}
	stopRenewing := keepAlive(ctx, namespace)
	return func() error {
		defer dismiss()
		stopRenewing()
		return clean.remove(ctx, c.namespace)
	}, nil
}

// create is not interrupted, or it would not know whether there is a namespace to remove.
func create(ctx context.Context, namespace store.PersonalNamespace) error {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), time.Minute)
	defer cancel()
	created, err := namespace.Use(ctx)
	if err == nil && !created {
		err = errors.New("a k8s_test needs the rights to get, create, patch and delete namespaces")
	}
	if err != nil {
		return fmt.Errorf("creating the namespace %q in %s: %w", namespace.Name, namespace.Client, err)
	}
	return nil
}

// keepAlive keeps other tests from taking the namespace for abandoned.
func keepAlive(ctx context.Context, namespace store.PersonalNamespace) (stop func()) {
	ctx, cancel := context.WithCancel(ctx)
	var renewing sync.WaitGroup
	renewing.Go(func() {
		for backoff.Sleep(ctx, heartbeat) == nil {
			_, _ = namespace.Use(ctx) // There are several more tries before it expires.
		}
	})
	return func() {
		cancel()
		renewing.Wait()
	}
}

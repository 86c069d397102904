package testrules

import (
	"context"
	"errors"
	"fmt"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"rules_k8s_stack/tools/internal/applier/decide"
	"rules_k8s_stack/tools/internal/applier/event"
	"rules_k8s_stack/tools/internal/applier/execute"
	"rules_k8s_stack/tools/internal/applier/load"
	"rules_k8s_stack/tools/internal/applier/store"
	"rules_k8s_stack/tools/internal/cluster/kube"
	"rules_k8s_stack/tools/internal/spec/plan"
)

// Bazel kills a test 15 s after telling it to stop. Within that, the user's test ends,
// the evidence is saved, the objects are deleted, and then the namespace.
const (
	stopBudget      = 2 * time.Second
	evidenceBudget  = 5 * time.Second
	objectsBudget   = 5 * time.Second
	namespaceBudget = 10 * time.Second // It comes last, so it may overrun.

	// patience bounds each of these steps when there is no such hurry.
	patience = time.Minute
)

// budget returns a context that lasts for patience, but once ctx has ended for only hurried.
func budget(ctx context.Context, hurried time.Duration) (context.Context, context.CancelFunc) {
	bounded, cancel := context.WithTimeout(context.WithoutCancel(ctx), patience)
	forget := context.AfterFunc(ctx, func() { time.AfterFunc(hurried, cancel) })
	return bounded, func() {
		forget()
		cancel()
	}
}

// cleaner removes fixtures from a cluster that outlives them. It goes by the cluster's
// records alone, so any process can finish what another left.
type cleaner struct {
	kubeconfig string
	client     *kube.Client
	options    execute.Options
}

func newCleaner(kubeconfig string, options execute.Options) (cleaner, error) {
	options.Policy = decide.Policy{Verb: decide.Delete, Prune: decide.PruneAll}
	client, err := kube.Connect(kube.Config{Kubeconfig: kubeconfig, Jobs: options.Jobs})
	return cleaner{kubeconfig: kubeconfig, client: client, options: options}, err
}

// remove deletes a fixture's objects, since some may lie outside its namespace, and then that.
func (c cleaner) remove(ctx context.Context, namespace string) error {
	// In order if there is time, so that an operator sees its resources off.
	orderly, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	var leftovers error
	if ctx.Err() != nil || c.deleteObjects(orderly, namespace, true) != nil {
		hurried, cancel := budget(ctx, objectsBudget)
		defer cancel()
		leftovers = c.deleteObjects(hurried, namespace, false)
	}

	last, cancel := budget(ctx, namespaceBudget)
	defer cancel()
	err := kube.Retry(last, func(ctx context.Context) error {
		return c.client.Core.Namespaces().Delete(ctx, namespace, metav1.DeleteOptions{})
	})
	if err != nil && !apierrors.IsNotFound(err) {
		return fmt.Errorf("removing the namespace %q: %w; a later test will try again", namespace, c.client.Explain(err))
	}
	if leftovers != nil {
		c.options.Reporter.Warn("objects outside the namespace %q may be left: %v", namespace, leftovers)
	}
	c.options.Reporter.Note("removed the namespace %q", namespace)
	return nil
}

func (c cleaner) deleteObjects(ctx context.Context, namespace string, wait bool) error {
	store, err := store.Open(ctx, c.client, namespace)
	if err != nil {
		return err
	}
	options := c.options
	options.Wait, options.Fixture = &wait, namespace
	loading := load.Options{Jobs: options.Jobs, Reporter: options.Reporter}
	loading.Overrides.Destination = plan.Destination{Kubeconfig: &plan.File{Path: c.kubeconfig}, Namespace: namespace}

	problems := []error{store.CheckAll()}
	for _, id := range store.Roots() {
		var result event.Result
		recorded, err := load.Load(ctx, load.Recorded{ID: id}, loading)
		if err == nil {
			err = execute.Run(ctx, recorded, options, &result)
		}
		for _, object := range result.Objects {
			if object.Action == event.Failed {
				problems = append(problems, errors.New(object.Error))
			}
		}
		problems = append(problems, err)
	}
	return errors.Join(problems...)
}

// sweep removes the fixtures of tests that were killed together with their janitor.
func (c cleaner) sweep(ctx context.Context) {
	namespaces, err := store.ListPersonal(ctx, c.client)
	for _, namespace := range namespaces {
		if namespace.Owner == owner && namespace.Expired && ctx.Err() == nil {
			c.options.Reporter.Note("the namespace %q was abandoned by an earlier test", namespace.Name)
			err = errors.Join(err, c.remove(ctx, namespace.Name))
		}
	}
	if err != nil {
		c.options.Reporter.Warn("cleaning up after earlier tests: %v", err)
	}
}

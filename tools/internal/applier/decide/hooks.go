package decide

import (
	"errors"
	"fmt"
	"slices"

	"rules_k8s_stack/tools/internal/applier/state"
	"rules_k8s_stack/tools/internal/object/claim"
	"rules_k8s_stack/tools/internal/object/hook"
	"rules_k8s_stack/tools/internal/object/manifest"
)

// HookDeletion says when a hook's object is deleted: before it is created, and after it has run.
type HookDeletion struct {
	Before bool
	// OnSuccess and OnFailure name the policy that asks for it, if one does.
	OnSuccess, OnFailure string
}

func deletionOf(object manifest.Object) HookDeletion {
	name := func(policy hook.Policy) string {
		if hook.Deletes(object, policy) {
			return string(policy)
		}
		return ""
	}
	return HookDeletion{
		// Whatever the policy, a Job or a Pod that is left from last time would not run again.
		Before:    hook.Deletes(object, hook.BeforeCreation) || hook.RunsOnce(object),
		OnSuccess: name(hook.Succeeded), OnFailure: name(hook.Failed),
	}
}

// hooksAt returns the steps of an event, in the order in which they run.
func (o *Owner) hooksAt(event string) (due []*Step) {
	for _, s := range o.hooks {
		if hook.RunsAt(s.Manifest, event) {
			run := *s // One object may run at several events.
			run.Hook, due = event, append(due, &run)
		}
	}
	slices.SortStableFunc(due, func(a, b *Step) int { return hook.Compare(a.Manifest, b.Manifest) })
	return due
}

// schedule makes the hooks of an operation due.
func (o *Owner) schedule(operation string) {
	o.Before, o.After = o.hooksAt(hook.Pre(operation)), o.hooksAt(hook.Post(operation))
	o.AwaitsHooks = o.isChart() && len(o.After) > 0 && operation != hook.Delete
	if len(o.Before)+len(o.After) > 0 || (o.Record.HooksOwed != "" && operation != hook.Delete) {
		o.operation = operation
	}
}

func (d *decision) scheduleHooks() {
	for _, o := range d.Owners {
		due := o.whole && len(o.hooks) > 0 && (o.Record.Completed != o.digest || o.Record.HooksOwed != "")
		if !due || o.Node.Rendered.Deployed || d.Policy.NoHooks || d.isExported(o.Node) {
			continue
		}
		switch installed, owed := o.isInstalled(), o.Record.HooksOwed; {
		case d.Restore != nil && installed:
			o.schedule(hook.Rollback)
		case owed == hook.Install || owed == hook.Upgrade: // An edited record must not get the hooks of a delete run.
			o.schedule(owed)
		case installed:
			o.schedule(hook.Upgrade)
		default:
			o.schedule(hook.Install)
		}
	}
}

// isInstalled is also true of what Helm, kubectl or this unit under another name has installed.
// What outlives an uninstall tells nothing.
func (o *Owner) isInstalled() bool {
	return o.Record.Completed != "" || o.Node.Rendered.Revision > 1 || slices.ContainsFunc(o.Steps, func(s *Step) bool {
		if s.Meta == nil || s.ID.Namespace == "" || holdsData(s.ID) || claim.KeptBy(s.Meta.Annotations) != "" {
			return false
		}
		claims := claim.Read(s.Meta.Annotations)
		owners, _, _ := s.Ownership.Settle(s.Meta.Annotations)
		return len(claims) == 0 || len(claims.Without(owners...)) > 0
	})
}

func (d *decision) scheduleTests() {
	for _, o := range d.Owners {
		if o.Before = o.hooksAt(hook.Test); len(o.Before) > 0 {
			o.operation = hook.Test
		}
		o.Steps = nil
	}
	d.Steps = nil
}

// guardHookEvents refuses to deploy without a hook that was meant to run. The build has not seen what -f names.
func guardHookEvents(d *decision) (err error) {
	if d.Policy.NoHooks || d.Restore != nil {
		return nil
	}
	for _, o := range where(d.Owners, func(o *Owner) bool { return o.Held == nil }) {
		for _, s := range where(o.hooks, func(s *Step) bool { return s.Misspelling != nil }) {
			err = errors.Join(err, s.Unit.Errorf("%w", s.Manifest.Errorf("%w", s.Misspelling)))
		}
	}
	return err
}

func guardTests(d *decision) error {
	if len(d.Hooks) == 0 {
		return d.Root.Errorf("it has no object annotated helm.sh/hook: test")
	}
	for _, o := range d.Touched(OnObjects) {
		if !o.Exists() {
			return fmt.Errorf("%s is not deployed in namespace %q; `apply` it first", o.Name(), o.Namespace)
		}
	}
	return nil
}

// neededByHooks returns what is written before a stage's hooks: CRDs, Namespaces, and the
// plain configuration of its other units.
func neededByHooks(stage *Stage) []*Step {
	hasHooks := func(o *Owner) bool { return len(o.Before) > 0 }
	if !slices.ContainsFunc(stage.Owners, hasHooks) {
		return nil
	}
	return where(stage.Steps, func(s *Step) bool {
		kind, object := s.ID.GroupKind(), s.Manifest
		plain := manifest.IsBuiltin(kind) && !object.HoldsPodSpec() && len(object.ServiceReferences()) == 0 && len(object.Webhooks()) == 0
		return kind == manifest.CRD || kind == manifest.Namespace || (plain && !slices.ContainsFunc(s.Owners, hasHooks))
	})
}

// isLeftover reports whether a removal's object is one that a hook made, or may yet make.
func (s *Step) isLeftover() bool {
	return slices.ContainsFunc(s.Owners, func(o *Owner) bool {
		entry := o.entries[s.ID]
		return (entry != nil && entry.State == state.Hook) || slices.ContainsFunc(o.hooks, func(hook *Step) bool { return hook.ID == s.ID })
	})
}

package gitops

import (
	"slices"
	"strings"

	"rules_k8s_stack/tools/internal/object/hook"
	"rules_k8s_stack/tools/internal/object/manifest"
)

const (
	hookAnnotation      = "argocd.argoproj.io/hook"
	policyAnnotation    = "argocd.argoproj.io/hook-delete-policy"
	fluxApplyAnnotation = "kustomize.toolkit.fluxcd.io/ssa"
	fluxForceAnnotation = "kustomize.toolkit.fluxcd.io/force"
)

// timing says when a hook runs: before and after its stage, and before and after a deletion.
type timing struct{ pre, post, preDelete, postDelete bool }

func (e *entry) isHook() bool { return e.timing != timing{} }

// translateHook sets the timing of one of Helm's hooks, and reports whether to export it.
// One that is never to be deleted becomes an ordinary object.
func (g ArgoCD) translateHook(e *entry) bool {
	runsAt := func(when func(string) string, operations ...string) bool {
		return slices.ContainsFunc(operations, func(operation string) bool { return hook.RunsAt(e.Object, when(operation)) })
	}
	deletion := timing{preDelete: runsAt(hook.Pre, hook.Delete), postDelete: runsAt(hook.Post, hook.Delete)}
	if g.DeleteHooks {
		e.timing = deletion
	}
	e.timing.pre, e.timing.post = runsAt(hook.Pre, hook.Install, hook.Upgrade), runsAt(hook.Post, hook.Install, hook.Upgrade)
	if deletion != (timing{}) && !g.DeleteHooks {
		g.warn(e, "it won't run on deletion; pass --delete-hooks if Argo CD reads the export")
	}
	if !e.isHook() {
		return false
	}
	onInstall := runsAt(hook.Pre, hook.Install) || runsAt(hook.Post, hook.Install)
	onUpgrade := runsAt(hook.Pre, hook.Upgrade) || runsAt(hook.Post, hook.Upgrade)
	if hook.RunsOnce(e.Object) && onInstall != onUpgrade {
		g.warn(e, "it will run on every sync, since Argo CD cannot tell an install from an upgrade")
	}
	if e.Name() == "" {
		// Kustomize needs a name, and a hook is deleted before it is created again.
		prefix := e.ID().Name
		e.Content = manifest.With(e.Content, prefix[:min(len(prefix), 58)]+manifest.Hash(e.Content)[:5], "metadata", "name")
		e.Content = manifest.With(e.Content, nil, "metadata", "generateName")
	}
	if len(deletePolicies(e.Object)) == 0 {
		// Argo CD deletes a hook that has no policy, which would wipe a volume on every sync.
		e.timing = timing{}
		e.forgetHelm()
	}
	return true
}

func deletePolicies(object manifest.Object) (names []string) {
	if hook.RunsOnce(object) || hook.Deletes(object, hook.BeforeCreation) {
		names = append(names, "BeforeHookCreation")
	}
	if hook.Deletes(object, hook.Succeeded) {
		names = append(names, "HookSucceeded")
	}
	if hook.Deletes(object, hook.Failed) {
		names = append(names, "HookFailed")
	}
	return names
}

// placeHooks gives each of a stage's hooks its own wave, so that they run one at a time.
func placeHooks(hooks []*entry) {
	slices.SortStableFunc(hooks, func(a, b *entry) int { return hook.Compare(a.Object, b.Object) })
	taken := map[int]int{}
	for _, e := range hooks {
		first := postHooksWave
		if e.timing.pre {
			first = preHooksWave
		}
		e.wave = first + min(taken[first], maxHookWaves-1)
		taken[first]++
	}
}

// mounts reports whether a Job or a Pod uses a PersistentVolumeClaim.
func mounts(object manifest.Object, claim string) bool {
	volumes := append(manifest.Maps(object.Content, "spec", "volumes"),
		manifest.Maps(object.Content, "spec", "template", "spec", "volumes")...)
	return slices.ContainsFunc(volumes, func(volume map[string]any) bool {
		return manifest.String(volume, "persistentVolumeClaim", "claimName") == claim
	})
}

// markHook chooses PreSync only if all that comes before the hook is in PreSync too, and
// PostSync likewise. Otherwise a migration would wait for ever for the database that its
// stack depends on.
func (e *entry) markHook(all []*entry) {
	first := !slices.ContainsFunc(all, func(other *entry) bool {
		return other.wave <= e.wave && (!other.isHook() || (other.timing.post && !other.timing.pre))
	})
	last := !slices.ContainsFunc(all, func(other *entry) bool {
		return other.wave >= e.wave && (!other.isHook() || other.timing.pre)
	})
	var phases []string
	for _, phase := range []struct {
		name    string
		applies bool
	}{
		{"PreSync", e.timing.pre && first},
		{"Sync", (e.timing.pre && !first) || (e.timing.post && !e.timing.pre && !last)},
		// A hook has one wave, so its second run can only come at the very end.
		{"PostSync", e.timing.post && (last || e.timing.pre)},
		{"PreDelete", e.timing.preDelete},
		{"PostDelete", e.timing.postDelete},
	} {
		if phase.applies {
			phases = append(phases, phase.name)
		}
	}
	// A chart that knows of Argo CD has the last word.
	if e.Annotation(hookAnnotation) == "" {
		e.annotate(hookAnnotation, strings.Join(phases, ","))
	}
	if e.Annotation(policyAnnotation) == "" {
		e.annotate(policyAnnotation, strings.Join(deletePolicies(e.Object), ","))
	}
	// Flux knows no hooks, and would run an uninstaller at once.
	if !e.timing.pre && !e.timing.post {
		e.annotate(fluxApplyAnnotation, "Ignore")
	} else if hook.RunsOnce(e.Object) && e.Annotation(fluxForceAnnotation) == "" {
		// A Job cannot be changed, so its next image would stop Flux from applying anything.
		e.annotate(fluxForceAnnotation, "enabled")
	}
	e.forgetHelm()
}

// forgetHelm keeps Argo CD from reading Helm's annotations in its own way.
func (e *entry) forgetHelm() {
	for key := range e.Annotations() {
		if strings.HasPrefix(key, "helm.sh/hook") {
			e.annotate(key, nil)
		}
	}
}

// IsArgoHook reports whether an exported object runs during a sync, and need not be there afterwards.
func IsArgoHook(object manifest.Object) bool {
	return hook.Is(object) || object.Annotation(hookAnnotation) != ""
}

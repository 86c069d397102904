// Package apply writes one object with server-side apply, or finds out by dry run
// what that would do.
package apply

import (
	"context"
	"errors"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"rules_k8s_stack/tools/internal/base/backoff"
	"rules_k8s_stack/tools/internal/cluster/kube"
	"rules_k8s_stack/tools/internal/object/api"
	"rules_k8s_stack/tools/internal/object/claim"
	"rules_k8s_stack/tools/internal/object/diff"
	"rules_k8s_stack/tools/internal/object/manifest"
	"rules_k8s_stack/tools/internal/spec/secretsource"
)

// Write is one object to apply.
type Write struct {
	Client *kube.Client
	Ref    api.Ref
	// Object has been through Normalize.
	Object    manifest.Object
	Ownership diff.Ownership
	// Schema is that of a custom resource whose CRD is at hand. Otherwise the server is asked, should it matter.
	Schema map[string]any
	// Live is the object as last read, or nil if it is thought not to exist. If that
	// turns out wrong or old, Do reads it again.
	Live *manifest.Object

	DryRun bool
	// Overwrite also removes the fields that others have added.
	Overwrite bool
	// MayRecreate allows deleting the object to change an immutable field.
	MayRecreate bool
	// BeforeRecreate, if set, may refuse that.
	BeforeRecreate func(ctx context.Context, live *manifest.Object) error
	// WhyVolume returns how deleting the live object would destroy a volume, or "". Only the object's own annotation allows that.
	WhyVolume func(context.Context, *manifest.Object) (string, error)
	// Growth, if set, expands a StatefulSet's claims, and creates it again around its pods.
	Growth *diff.Growth
	// MustExist makes Do return ErrGone where it would create the object.
	MustExist bool
	// Autoscaled tells what scales the object, if anything.
	Autoscaled func(context.Context) (diff.Scaling, error)
}

// onlyIfAbsent is a resourceVersion that no object has. The server ignores it when
// it creates, and answers with a conflict otherwise.
const onlyIfAbsent = "1"

// conflicts is generous, since each status update by a controller is one.
var conflicts = backoff.Policy{Attempts: 25}

// Do applies the object. Every request carries the resourceVersion that its
// decisions rest on, so concurrent owners never erase each other's claims.
func (w Write) Do(ctx context.Context) (diff.Outcome, error) {
	if secretsource.LacksValues(w.Object) {
		return diff.Outcome{}, errors.New("this run does not have the Secret's values; apply its k8s_secret target")
	}
	w.Object.Content = w.withoutNulls(ctx)
	var outcome, unheard diff.Outcome
	err := conflicts.Do(ctx, func(attempt int) (again bool, err error) {
		if attempt > 1 {
			if w.Live, err = w.Client.Get(ctx, w.Ref); err != nil {
				outcome = diff.Outcome{}
				return false, err
			}
		}
		if outcome, err = w.attempt(ctx); err == nil {
			outcome = following(unheard, outcome)
			return false, nil
		}
		if kube.WasRepeated(err) && unheard.Action == "" {
			unheard = outcome
		}
		return (apierrors.IsConflict(err) || apierrors.IsAlreadyExists(err)) && !api.IsDenial(err), err
	})
	return outcome, err
}

// following gives the credit to an earlier attempt whose answer was lost, if that has
// left this one nothing to do, or only to finish a replacement.
func following(unheard, o diff.Outcome) diff.Outcome {
	switch {
	case unheard.Action == "" || (unheard.Before != nil && diff.Fingerprint(unheard.Before) == diff.Fingerprint(o.After)):
	case o.Action == diff.Unchanged || (o.Action == diff.Created && unheard.Action == diff.Replaced):
		o.Action, o.Before, o.Displaced = unheard.Action, unheard.Before, unheard.Displaced
	}
	return o
}

func (w Write) attempt(ctx context.Context) (diff.Outcome, error) {
	if growth := w.Growth; growth != nil {
		w.Growth = nil
		return w.grow(ctx, *growth)
	}
	if w.MustExist && diff.IsGoing(w.Live) {
		return diff.Outcome{}, diff.ErrGone
	}
	if w.Live != nil && diff.IsGoing(w.Live) {
		if w.DryRun {
			return diff.Outcome{Action: diff.Created, After: &w.Object}, nil
		}
		if err := w.awaitGone(ctx); err != nil {
			return diff.Outcome{}, err
		}
		w.Live = nil
	}
	if w.Live == nil {
		after, err := w.Client.Apply(ctx, w.Ref, withVersion(w.claimed(w.Ownership.Mine), onlyIfAbsent), w.DryRun)
		return diff.Outcome{Action: diff.Created, After: after}, err
	}

	owners, displaced, err := w.Ownership.Against(w.Live, w.Object).Settle(w.Live.Annotations())
	if err != nil {
		return diff.Outcome{}, err
	}
	if w.Object, err = diff.KeepIgnored(w.Object, w.Live, w.Overwrite); err != nil {
		return diff.Outcome{}, err
	}
	body, err := w.keepReplicas(ctx, w.claimed(owners))
	if err != nil {
		return diff.Outcome{}, err
	}
	outcome := diff.Outcome{Action: diff.Configured, Before: w.Live, Displaced: displaced}
	if outcome.After, err = w.update(ctx, body); err == nil && !w.DryRun {
		outcome.After, err = w.takeDeclaredFields(ctx, outcome.After)
	}
	switch {
	case w.callsForRecreating(err):
		outcome.Action = diff.Replaced
		outcome.After, err = w.recreate(ctx, body, err)
	case err != nil:
	case outcome.After.Unstructured().GetUID() != w.Live.Unstructured().GetUID():
		outcome.Action, outcome.Before = diff.Created, nil
	case w.Overwrite:
		outcome.Action = diff.Replaced
	case diff.Fingerprint(outcome.After) == diff.Fingerprint(w.Live):
		outcome.Action = diff.Unchanged
	}
	return outcome, err
}

func (w Write) update(ctx context.Context, body map[string]any) (after *manifest.Object, err error) {
	if w.MustExist {
		// The server answers with a conflict rather than create an object with a given UID.
		body = manifest.With(body, string(w.Live.Unstructured().GetUID()), "metadata", "uid")
	}
	if manifest.IsBuiltin(w.Object.GroupKind()) {
		if body, err = withFreshDefaults(body, w.Live); err != nil {
			return nil, err
		}
	} else if emptied := withoutEmptied(body, w.Live); emptied != nil && w.DryRun {
		return w.applyOver(ctx, body, emptied)
	} else if emptied != nil {
		if w.Live, err = w.Client.Update(ctx, w.Ref, emptied.Content, false); err != nil {
			return nil, err
		}
	}

	absorb := diff.Predecessors(w.Live)
	if w.Overwrite {
		absorb = diff.Editors(w.Live)
	}
	after, err = w.applyAbsorbing(ctx, body, absorb)
	if err != nil && len(absorb) > 0 && !w.DryRun && !apierrors.IsConflict(err) {
		// The managers have changed, and with them the version that a second try must name.
		if live, _ := w.Client.Get(ctx, w.Ref); live != nil && diff.Fingerprint(live) == diff.Fingerprint(w.Live) {
			w.Live = live
		}
	}
	switch {
	case w.isStuckInOldVersion(err):
		after, err = w.applyInNewVersion(ctx, body)
	case api.NamesImmutableField(err):
		after, err = w.applyKeepingDefaults(ctx, body, err)
	case api.IsInvalid(err):
		after, err = w.applyDisplacing(ctx, body, err)
	}
	// A hand edit can make a valid manifest invalid once merged: change a port's
	// number, and there are two ports of one name. The edit has to go, then.
	if api.IsInvalid(err) && !api.NamesImmutableField(err) && len(absorb) == 0 && (w.isUnchanged() || api.NamesDuplicate(err)) {
		if absorb = diff.Editors(w.Live); len(absorb) > 0 {
			return w.applyAbsorbing(ctx, body, absorb)
		}
	}
	return after, err
}

// isUnchanged reports whether this very manifest was the last to be applied.
func (w Write) isUnchanged() bool { return w.Live.Annotation(claim.HashAnnotation) == w.Ownership.Mark }

func (w Write) claimed(owners claim.Set) map[string]any {
	content := manifest.With(w.Object.Content, "true", "metadata", "labels", claim.ManagedLabel)
	content = manifest.With(content, owners.Encode(), "metadata", "annotations", claim.OwnersAnnotation)
	abroad := slices.ContainsFunc(owners, func(owner claim.Owner) bool { return owner.Namespace != w.Ref.Namespace })
	var live map[string]string
	if w.Live != nil {
		live = w.Live.Annotations()
	}
	for name, value := range map[string]string{
		claim.EarlierAnnotation: claim.Earlier(live, w.Ownership.Mark),
		claim.GroupsAnnotation:  claim.WithGroups(live, w.Ownership.Groups),
	} {
		if abroad && value != "" {
			content = manifest.With(content, value, "metadata", "annotations", name)
		}
	}
	return manifest.With(content, w.Ownership.Mark, "metadata", "annotations", claim.HashAnnotation)
}

func withVersion(content map[string]any, resourceVersion string) map[string]any {
	return manifest.With(content, resourceVersion, "metadata", "resourceVersion")
}

// keepReplicas repeats an autoscaled workload's live count. Leaving the field out
// would reset it to 1 until the HPA has scaled once.
func (w Write) keepReplicas(ctx context.Context, body map[string]any) (map[string]any, error) {
	live, isCount := manifest.Field(w.Live.Content, "spec", "replicas").(int64)
	if !isCount || manifest.Field(body, "spec", "replicas") == live || w.Autoscaled == nil {
		return body, nil
	}
	scaling, err := w.Autoscaled(ctx)
	if err != nil || !scaling.Sets(live) {
		return body, err
	}
	return manifest.With(body, live, "spec", "replicas"), nil
}

package apply

import (
	"context"
	"fmt"

	"rules_k8s_stack/tools/internal/cluster/kube"
	"rules_k8s_stack/tools/internal/object/api"
	"rules_k8s_stack/tools/internal/object/diff"
	"rules_k8s_stack/tools/internal/object/manifest"
)

// Expand asks for more storage for a claim.
func Expand(ctx context.Context, client *kube.Client, claim diff.Expansion, dryRun bool) error {
	_, err := client.Patch(ctx, claim.Ref, api.FieldManager, diff.WithSize(map[string]any{}, claim.Size), dryRun)
	return err
}

// grow writes a StatefulSet whose templates have new sizes. The claims come first, since the old
// templates are what tells the next run that a killed one left work.
func (w Write) grow(ctx context.Context, growth diff.Growth) (would diff.Outcome, err error) {
	inPlace, orphans := w, false
	if !diff.IsGoing(w.Live) {
		inPlace.Object, orphans = diff.WithSizesOf(w.Object, *w.Live, diff.Differs)
	}
	if orphans {
		// With the old sizes, the server judges the rest of the change.
		inPlace.DryRun = true
		if would, err = inPlace.attempt(ctx); err != nil {
			return would, err
		}
		orphans = would.After.Unstructured().GetUID() != "" // Otherwise that rest has it replaced, pods and all.
	}
	body, err := w.successor(growth.Carried)
	if err == nil && orphans {
		if err = w.dryRunCreate(ctx, body); err == nil {
			err = w.Client.DryRunDelete(ctx, w.Ref)
		}
		if err != nil {
			err = fmt.Errorf("to change its volume sizes it must be deleted and created again, keeping its pods, but that is refused: %w", err)
		}
	}
	switch {
	case err != nil:
		return diff.Outcome{}, err
	case w.DryRun && orphans:
		after, _ := diff.WithSizesOf(*would.After, w.Object, diff.Differs)
		would.Action, would.After = diff.Configured, &after
		return would, nil
	case w.DryRun:
		return w.attempt(ctx)
	}
	for _, claim := range growth.Claims {
		if err := Expand(ctx, w.Client, claim, false); err != nil {
			return diff.Outcome{}, fmt.Errorf("expanding the PVC %s: %w", claim.Ref.Name, err)
		}
	}
	if !orphans {
		return w.succeed(ctx, body, growth.Carried)
	}
	if err := w.Client.Orphan(ctx, w.Ref, w.Live.Unstructured()); err != nil {
		return diff.Outcome{}, err
	}
	if err := w.awaitGone(ctx); err != nil {
		return diff.Outcome{}, err
	}
	w.Live = nil
	done, err := w.succeed(ctx, body, growth.Carried)
	would.Action, would.After = diff.Configured, done.After
	return would, err
}

// successor returns what to create in the place of the live object, if there is one.
func (w Write) successor(carried *diff.Carried) (map[string]any, error) {
	if diff.IsGoing(w.Live) {
		return carried.Over(w.claimed(w.Ownership.Mine)), nil
	}
	owners, _, err := w.Ownership.Against(w.Live, w.Object).Settle(w.Live.Annotations())
	if err == nil {
		w.Object, err = diff.KeepIgnored(w.Object, w.Live, w.Overwrite)
	}
	if err != nil {
		return nil, err
	}
	return carried.Over(w.claimed(owners)), nil
}

// succeed creates the new StatefulSet, unless a killed run has. It then hands the carried fields
// to another manager, or our next apply would remove them.
func (w Write) succeed(ctx context.Context, body map[string]any, carried *diff.Carried) (done diff.Outcome, err error) {
	if w.Live != nil && diff.IsGoing(w.Live) {
		if err := w.awaitGone(ctx); err != nil {
			return done, err
		}
		w.Live = nil
	}
	creates := w.Live == nil
	if creates {
		if w.Live, err = w.Client.Apply(ctx, w.Ref, withVersion(body, onlyIfAbsent), false); err != nil || carried == nil {
			return diff.Outcome{Action: diff.Created, After: w.Live}, err
		}
	}
	if carried != nil {
		identity := map[string]any{"apiVersion": w.Object.APIVersion(), "kind": w.Object.ID().Kind}
		fields := carried.Over(manifest.With(identity, w.Ref.Name, "metadata", "name"))
		if w.Live, err = w.Client.ApplyAs(ctx, w.Ref, api.RestartManager, fields); err != nil {
			return done, err
		}
	}
	if done, err = w.Do(ctx); creates {
		done.Action, done.Before = diff.Created, nil
	}
	return done, err
}

package execute

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"sync"

	"golang.org/x/sync/errgroup"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"rules_k8s_stack/tools/internal/applier/decide"
	"rules_k8s_stack/tools/internal/applier/event"
	"rules_k8s_stack/tools/internal/applier/state"
	"rules_k8s_stack/tools/internal/applier/store"
	"rules_k8s_stack/tools/internal/spec/graph"
)

// DefaultHistoryLimit is how many revisions a target keeps unless told otherwise.
const DefaultHistoryLimit = 10

// revision is the entry that a run adds to its target's history. Revision is nil if it adds none.
type revision struct {
	*state.Revision
	// capture is worked out while the objects are written.
	capture func() (capture, error)
}

// capture is what a revision deploys.
type capture struct {
	pointers []state.Snapshot
	parts    []part
}

// part is one namespace's share of a capture.
type part struct {
	store.Packed
	// isNew is set if no earlier revision has the snapshot.
	isNew bool
	// versioned are the owners whose new versions are in it.
	versioned []*decide.Owner
}

func (r *run) beginRevision(ctx context.Context) *revision {
	if !r.Revises {
		return &revision{}
	}
	entry := state.Revision{Who: store.Author(), At: r.Target.Client(r.Root).Now().UTC(), Commit: r.options.Commit, Dev: r.options.Dev}
	if entry.Commit == "" && r.Restore == nil {
		entry.Commit = store.Commit(ctx, r.Stamps)
		// Asking git can take seconds in a large repository, which a developer's own loop is spared.
		entry.Dirty = r.Root.Environment != nil && !r.Root.Environment.Personal && entry.Commit != "" && store.HasUncommittedEdits(ctx)
	}
	r.revision = r.Revision(entry, r.revision)
	rev := &revision{r.revision, sync.OnceValues(func() (capture, error) { return r.capture(ctx) })}
	go func() { _, _ = rev.capture() }()
	return rev
}

// archive returns where a namespace keeps the snapshots of a target.
func (r *run) archive(target *decide.Owner, cluster *state.Cluster, namespace string) store.Archive {
	return store.NewArchive(r.Target.ClientOf(cluster), namespace, state.Ref{
		ID: target.ID, Namespace: target.Namespace, Server: target.Cluster.Server,
	})
}

func (r *run) capture(ctx context.Context) (c capture, _ error) {
	root := r.Owner(r.Root)
	history := root.Record.History
	earlier, salt := slices.Clone(cmp.Or(history.LastGood(), &state.Revision{}).Snapshots), store.SaltOf(history)
	for _, owner := range r.SnapshotHomes() {
		archive := r.archive(root, owner.Cluster, owner.Namespace)
		versioned := r.VersionedBeside(owner)
		nodes := r.Snapshot(owner, func() (nodes []state.Node) {
			if i := slices.IndexFunc(earlier, archive.Has); i >= 0 {
				nodes, _ = archive.Read(ctx, earlier[i]) // If that is lost, the nodes are partial, which a rollback will say.
			}
			return r.withAmended(ctx, nodes, versioned)
		})
		packed, err := archive.Pack(nodes, nodesOf(versioned, nodes), salt)
		if err != nil {
			return c, err
		}
		c.pointers, earlier = append(c.pointers, packed.Pointer), slices.DeleteFunc(earlier, archive.Has)
		isNew := !slices.Contains(history.Snapshots(), packed.Pointer)
		if isNew {
			packed.Prepare(ctx)
		}
		c.parts = append(c.parts, part{packed, isNew, versioned})
	}
	for _, pointer := range earlier {
		if slices.ContainsFunc(r.Nodes, func(node *graph.Node) bool { return node.Destination.Namespace == pointer.Namespace }) {
			c.pointers = append(c.pointers, pointer)
		}
	}
	return c, ctx.Err()
}

// save returns the snapshot of each new version.
func (c capture) save(ctx context.Context, quota store.Quota) (map[*decide.Owner]state.Snapshot, error) {
	var group errgroup.Group
	pointers := make([]state.Snapshot, len(c.parts))
	for i, part := range c.parts {
		if pointers[i] = part.Pointer; part.isNew {
			group.Go(func() (err error) {
				pointers[i], err = part.Save(ctx, quota)
				return err
			})
		}
	}
	if err := group.Wait(); err != nil {
		return nil, err
	}
	saved := map[*decide.Owner]state.Snapshot{}
	for i, part := range c.parts {
		for _, owner := range part.versioned {
			saved[owner] = pointers[i]
		}
	}
	return saved, nil
}

// endRevision saves a good revision's snapshots and deletes those that fall out of the
// history. That comes before the record says so, so that a killed run leaves an unfinished
// revision, after which the next one sweeps. A deploy doesn't fail for want of history.
func (r *run) endRevision(ctx context.Context, rev *revision, results *decide.Results) {
	root := r.Owner(r.Root)
	before := root.Record.History
	earlier := slices.DeleteFunc(slices.Clone(before), func(other state.Revision) bool { return other.Number == rev.Number })
	if r.options.UndoesFailure {
		earlier = earlier.FailedAfter(rev.Restores)
	}
	if rev.Outcome = r.setback(); results.Succeeded {
		rev.Outcome, earlier = state.Succeeded, r.saveSnapshots(ctx, rev, earlier, results)
	}
	// A revision that is continued has changed units in its earlier runs too.
	if rev.Outcome == state.Failed && before.Find(rev.Number) == nil {
		r.DropUnreached(rev.Revision, *results)
	}
	results.History = append(earlier, *rev.Revision).Trim(cmp.Or(r.options.HistoryLimit, DefaultHistoryLimit))

	kept := results.History.Snapshots()
	stale := slices.DeleteFunc(before.Snapshots(), func(pointer state.Snapshot) bool { return slices.Contains(kept, pointer) })
	if latest := before.Latest(); latest != nil && latest.Outcome == state.Unfinished {
		stale = append(stale, kept...) // A killed run may have left some beside them.
	}
	if err := r.sweep(ctx, root, stale, kept, *results, everyPin); err != nil {
		r.Warn("%v", err)
	}
}

// setback tells the outcomes of a run that did not succeed apart.
func (r *run) setback() state.Outcome {
	switch has := r.hasStage; {
	case r.again:
		return state.Unfinished
	case has(event.StepFailed) || r.lifetime.Err() != nil:
	case has(event.Rejected):
		return state.Rejected
	case has(event.Paused):
		return state.Paused
	}
	return state.Failed
}

// saveSnapshots returns the earlier revisions, less the snapshots that had to make room.
func (r *run) saveSnapshots(ctx context.Context, rev *revision, earlier state.History, results *decide.Results) state.History {
	c, err := rev.capture()
	if err == nil {
		results.Saved, err = c.save(ctx, store.RespectQuota)
	}
	if errors.Is(err, store.ErrNoRoom) {
		thinned := earlier.WithOnlyLastGoodSnapshots()
		freed := len(thinned.Snapshots()) < len(earlier.Snapshots())
		if freed {
			r.Note("the quota of Secrets is nearly used up, so only the last two good revisions keep their manifests")
		}
		keep, isExcerpt := append(thinned.Snapshots(), c.pointers...), func(pin state.Snapshot) bool { return pin.Pieces == 0 }
		if err = r.sweep(ctx, r.Owner(r.Root), earlier.Snapshots(), keep, *results, isExcerpt); err == nil {
			err = everySecond.Do(ctx, func(int) (again bool, err error) {
				results.Saved, err = c.save(ctx, store.UseQuota)
				return freed && apierrors.IsForbidden(err), err // A quota's controller takes a moment to notice deleted Secrets.
			})
		}
		earlier = thinned
	}
	if err != nil {
		r.Warn("revision %d cannot be rolled back to, since its manifests were not saved: %v", rev.Number, err)
	} else {
		rev.Snapshots = c.pointers
	}
	return earlier
}

func everyPin(state.Snapshot) bool { return true }

// sweep deletes a target's snapshots from the namespaces that places point to. It leaves those to keep,
// and those that the versions of units point to, as far as honours accepts them.
func (r *run) sweep(
	ctx context.Context, target *decide.Owner, places, keep []state.Snapshot, results decide.Results, honours func(state.Snapshot) bool,
) error {
	var group errgroup.Group
	swept := map[store.Archive]bool{}
	for _, place := range places {
		cluster := target.Cluster
		if place.Server != "" {
			cluster = r.ClusterAt(place.Server)
		}
		if cluster == nil {
			continue
		}
		if archive := r.archive(target, cluster, place.Namespace); !swept[archive] {
			swept[archive] = true
			group.Go(func() error {
				pinned, err := r.pinned(ctx, cluster, place.Namespace, results)
				if err != nil {
					return err
				}
				pins := slices.DeleteFunc(pinned[archive.Target()], func(pin state.Snapshot) bool { return !honours(pin) })
				return archive.Sweep(ctx, slices.Concat(keep, pins))
			})
		}
	}
	return group.Wait()
}

// removeHistories deletes the snapshots of targets that are gone, while their records still say where those are.
func (r *run) removeHistories(ctx context.Context, results decide.Results) error {
	for _, owner := range r.EndedHistories(results) {
		// Another namespace could never tell that the target is gone, and so would keep its snapshots for good.
		atHome := func(pin state.Snapshot) bool { return pin.Server == "" && pin.Namespace == owner.Namespace }
		places := append(owner.Record.History.Snapshots(), state.Snapshot{Namespace: owner.Namespace})
		err := r.sweep(ctx, owner, places, nil, results, atHome)
		if apierrors.IsForbidden(err) {
			r.Warn("%s: %v", owner.Name(), err)
		} else if err != nil {
			return err
		}
	}
	return nil
}

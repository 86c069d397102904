package load

import (
	"cmp"
	"context"
	"slices"

	"golang.org/x/sync/errgroup"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"rules_k8s_stack/tools/internal/applier/state"
	"rules_k8s_stack/tools/internal/applier/store"
	"rules_k8s_stack/tools/internal/cluster/kube"
	"rules_k8s_stack/tools/internal/object/api"
	"rules_k8s_stack/tools/internal/object/claim"
	"rules_k8s_stack/tools/internal/object/hook"
	"rules_k8s_stack/tools/internal/object/manifest"
	"rules_k8s_stack/tools/internal/spec/graph"
)

// renderRevisions gives each chart its revision, and renders those for which markers or an install won't do.
func (t *Target) renderRevisions(ctx context.Context) error {
	var group errgroup.Group
	for _, c := range t.charts {
		group.Go(func() (err error) {
			if c.standing, err = t.standingOf(ctx, c); err != nil {
				return c.Errorf("%w", err)
			}
			return nil
		})
	}
	if err := group.Wait(); err != nil {
		return err
	}
	var live []*chart
	for _, c := range t.charts {
		if c.Request.Revision = c.revision; len(c.installed.Deferred) > 0 || (c.installed.Asked.Revision && c.revision > 1) {
			live = append(live, c)
		}
	}
	if err := t.renderLive(ctx, live); err != nil {
		return err
	}

	// A chart may refuse to be installed over what its own install has made.
	live = nil
	for _, c := range t.charts {
		if c.Rendered.Failure != "" && c.Request.Revision == 1 && c.isInstalled && c.installed.Asked.Revision {
			c.Request.Revision, live = 2, append(live, c)
		}
	}
	err := t.renderLive(ctx, live)
	for _, c := range t.charts {
		c.Rendered = new(*c.Rendered)
		c.Rendered.Deployed = c.isRenamed && c.fromHelm == nil
		if c.Rendered.Revision, c.Rendered.Inputs = c.Request.Revision, c.installed.Inputs; c.Rendered.Revision == 1 {
			c.Rendered.Objects = slices.Clone(c.Rendered.Objects)
			err = cmp.Or(err, claim.MarkIgnored(c.Rendered.Objects, c.installed.InstallOnly))
		}
	}
	return err
}

// standing is what earlier deploys mean for a chart.
type standing struct {
	// revision is the one to render.
	revision int
	// isInstalled is set once a deploy of the unit has run to its end.
	isInstalled bool
	// isRenamed is set if another id has deployed this very revision.
	isRenamed bool
	// generated holds the values that earlier deploys have made up.
	generated map[string]string
	// fromHelm is the release that the unit takes over, if any.
	fromHelm *state.HelmRelease
}

// standingOf goes by the unit's record, by Helm's, and failing both by whether its objects exist.
func (t *Target) standingOf(ctx context.Context, c *chart) (standing, error) {
	defers := len(c.installed.Deferred) > 0
	if t.Mode(c.Node) != graph.Write && !c.installed.Asked.Revision && !defers {
		return standing{revision: 1}, nil
	}
	client, namespace := t.Client(c.Node), c.Destination.Namespace
	records, err := t.Store(ctx, client, namespace)
	if apierrors.IsForbidden(err) && t.Mode(c.Node) != graph.Write && !defers {
		return standing{revision: 1}, nil
	} else if err != nil {
		return standing{}, err
	}
	record := releaseRecord(c.Node, records, func(other *state.Record) bool { return other.Chart.Revision > 0 })
	s := standing{
		revision: record.RevisionFor(c.installed.Inputs), isInstalled: record != nil && record.Completed != "",
		generated: generatedFor(c.Node, records),
	}
	s.isRenamed = s.isInstalled && record.ID != c.ID && record.HooksOwed == "" && record.Chart.Revision == s.revision
	if record != nil && record.Chart.Revision > 0 && t.options.Deletes {
		s.revision = record.Chart.Revision
	}
	if t.options.Deletes || (record != nil && record.Chart.Revision > 0 && record.Chart.FromHelm == 0) {
		return s, nil
	}

	release, err := store.ReadHelmRelease(ctx, client, namespace, c.installed.Release)
	switch {
	case err != nil:
		return standing{}, err
	case release != nil && (c.installed.Failure != "" || slices.ContainsFunc(release.Objects, c.declares)):
		if s.fromHelm = release; record.IsOutdatedBy(release) {
			s.generated = nil
		}
		s.revision = max(s.revision, release.Revision+1)
		return s, nil
	case release != nil:
		t.options.Reporter.Warn("%s declares none of the objects of the Helm release %s, so it doesn't take that release over",
			c.Name(), c.installed.Release)
	}
	if record == nil && c.installed.Asked.Revision {
		if exists, err := t.anyExists(ctx, c); exists || err != nil {
			s.revision = 2
			return s, err
		}
	}
	return s, nil
}

func (c *chart) declares(id manifest.ID) bool {
	return slices.ContainsFunc(c.installed.Objects, func(object manifest.Object) bool {
		return object.GroupKind() == id.GroupKind() && object.Name() == id.Name &&
			cmp.Or(object.Namespace(), c.Destination.Namespace) == cmp.Or(id.Namespace, c.Destination.Namespace)
	})
}

// anyExists reports whether another tool has installed the chart.
func (t *Target) anyExists(ctx context.Context, c *chart) (bool, error) {
	client := t.Client(c.Node)
	var refs []api.Ref
	for _, object := range c.installed.Objects {
		id := object.ID()
		id.Namespace = cmp.Or(id.Namespace, c.Destination.Namespace)
		resource, served := client.Kinds().AnyResource(id.GroupKind())
		// What outlives an uninstall tells nothing.
		if served && resource.Namespaced && !hook.Is(object) && id.GroupKind() != manifest.PVC && claim.KeptBy(object.Annotations()) == "" {
			refs = append(refs, resource.At(id))
		}
	}
	found, err := client.FindMetadata(ctx, kube.Query{Refs: refs, Confirm: func(api.Ref) bool { return false }})
	return slices.ContainsFunc(refs, func(ref api.Ref) bool { return found[ref] != nil }), client.Explain(err)
}

// releaseRecord returns the unit's record if it has what is wanted, or else that of the same release under the
// id that it had before a rename, or else the unit's all the same.
func releaseRecord(unit *graph.Node, records *store.Store, has func(*state.Record) bool) *state.Record {
	own := records.Get(unit.ID)
	if own != nil && has(own) {
		return own
	}
	for _, other := range records.All() {
		if other.Release == unit.Rendered.Release && has(other) {
			return other
		}
	}
	return own
}

// generatedFor returns the values that earlier deploys have made up for a unit.
func generatedFor(unit *graph.Node, records *store.Store) map[string]string {
	return cmp.Or(releaseRecord(unit, records, func(other *state.Record) bool { return len(other.Generated) > 0 }), &state.Record{}).Generated
}

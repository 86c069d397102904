package decide

import (
	"cmp"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/types"

	"rules_k8s_stack/tools/internal/applier/state"
	"rules_k8s_stack/tools/internal/base/command"
	"rules_k8s_stack/tools/internal/object/claim"
	"rules_k8s_stack/tools/internal/object/manifest"
)

// takeOverFromHelm makes an owner answer for what only Helm's release has, and retires Helm's record,
// so that no `helm uninstall` deletes what is now ours.
func (d *decision) takeOverFromHelm() {
	for _, o := range d.Owners {
		release := d.HelmReleases[o.Node]
		if release == nil || !o.whole {
			continue
		}
		for _, id := range release.Objects {
			id.Namespace = cmp.Or(id.Namespace, o.Namespace)
			ref := o.Cluster.Ref(id)
			if id.Namespace = ref.Namespace; o.entries[id] != nil || d.Declares(o.Cluster, id) {
				continue
			}
			// Whoever can write the record may have no rights over the object, so that must agree.
			meta, err := d.Metadata(o.Cluster, ref)
			if err != nil {
				d.warn("%s does not take %s over from the Helm release: %v", o.Name(), id, err)
			} else if meta != nil && state.IsOfHelmRelease(meta, o.release(), o.Namespace) && len(claim.Read(meta.Annotations)) == 0 {
				o.entries[id] = &state.Entry{ID: id, State: state.Applied, UID: meta.UID, Adopted: true}
				o.fromHelm = append(o.fromHelm, *o.entries[id])
			}
		}
		for _, id := range release.Secrets {
			d.letGo(o, id).retires = true
		}
		giveBack := relabelCommand(o.Cluster, o.helmRelease(), state.RetiredOwner, state.HelmOwner)
		d.warn("%s takes over the Helm release %s, which Helm no longer lists once this run succeeds; to give it back, run `%s`",
			o.Name(), o.release(), giveBack)
	}
}

// letGoOfRetired deletes Helm's retired record with the release, since `helm install` would stumble on it.
func (d *decision) letGoOfRetired() {
	for _, o := range where(d.Owners, func(o *Owner) bool { return o.IsGoing() && o.Record.Chart.FromHelm > 0 }) {
		secrets, _ := o.Cluster.Kinds.AnyResource(manifest.Secret)
		all, err := state.Ask(&d.Inquiry, state.MetadataIn{Collection: state.Collection{Cluster: o.Cluster, Resource: secrets, Namespace: o.Namespace}})
		d.Fail(err)
		for _, meta := range all {
			if meta.Labels[state.HelmOwnerLabel] == state.RetiredOwner && meta.Labels[state.HelmNameLabel] == o.release() {
				d.letGo(o, idOf(manifest.Secret, o.Namespace, meta.Name)).unclaimedIsOurs = true
			}
		}
	}
}

// release returns the name of a chart's.
func (o *Owner) release() string {
	if o.Node != nil && o.Node.IsUnit() {
		return cmp.Or(o.Node.Rendered.Release, o.Record.Release)
	}
	return o.Record.Release
}

// wasHelms stands in for a claim on what only Helm has ever applied.
func (s *Step) wasHelms() bool {
	return slices.ContainsFunc(s.Owners, func(o *Owner) bool {
		entry := o.entries[s.ID]
		return entry != nil && entry.UID == s.Meta.UID && state.IsOfHelmRelease(s.Meta, o.release(), o.Namespace)
	})
}

// isChart is false of an owner that is known only from its record.
func (o *Owner) isChart() bool { return o.Node != nil && o.Node.IsUnit() && o.Node.Rendered.IsChart() }

// chartAfter returns what the record says of a chart once the run has begun on it.
func (c *ChangeSet) chartAfter(o *Owner) state.Chart {
	before, rendered := o.Record.Chart, o.Node.Rendered
	after := state.Chart{Revision: rendered.Revision, Inputs: rendered.Inputs, FromHelm: before.FromHelm}
	if release := c.HelmReleases[o.Node]; release != nil {
		after.FromHelm = release.Revision
	}
	if latest := max(before.Latest, before.Revision); c.Restore != nil {
		after.Latest = latest + 1
	} else if latest > after.Revision {
		after.Latest = latest
	}
	return after
}

// relabelCommand returns the command that changes the owner of a release's Secrets, and so whether Helm lists it.
func relabelCommand(cluster *state.Cluster, release types.NamespacedName, from, to string) string {
	selector := fmt.Sprintf("--selector=%s=%s,%s=%s", state.HelmOwnerLabel, from, state.HelmNameLabel, release.Name)
	return command.Kubectl(cluster.Flags,
		"label", "secret", state.HelmOwnerLabel+"="+to, "--overwrite", selector, "--namespace="+release.Namespace)
}

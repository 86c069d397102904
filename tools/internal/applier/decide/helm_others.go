package decide

import (
	"errors"
	"fmt"
	"slices"
	"strconv"

	"k8s.io/apimachinery/pkg/types"

	"rules_k8s_stack/tools/internal/applier/state"
	"rules_k8s_stack/tools/internal/object/claim"
	"rules_k8s_stack/tools/internal/object/manifest"
)

// guardHelmReleases covers the objects that a run takes from a Helm release without taking that over, and that
// `helm uninstall` would therefore still delete. A chart most likely has the wrong name, and is refused. The rest get a warning.
func guardHelmReleases(d *decision) (err error) {
	for _, o := range d.Owners {
		var releases []types.NamespacedName
		taken := map[types.NamespacedName][]string{}
		for _, s := range o.Steps {
			if release := s.takenFrom(); release.Name != "" && (!o.isChart() || release != state.HelmReleaseOf(s.Manifest.Annotations())) {
				if taken[release] == nil {
					releases = append(releases, release)
				}
				taken[release] = append(taken[release], s.ID.String())
			}
		}
		for _, release := range releases {
			if !d.retires(o.Cluster, release) && d.helmLists(o.Cluster, release) {
				err = errors.Join(err, d.weighTaking(o, release, ListSome(taken[release], 3)))
			}
		}
	}
	return err
}

func (d *decision) weighTaking(o *Owner, release types.NamespacedName, objects string) error {
	danger := fmt.Sprintf("%s from the Helm release %s, which stays installed, so `helm uninstall %[2]s` would delete what you deploy",
		objects, release.Name)
	takesOver := d.HelmReleases[o.Node] != nil
	switch isNamed := release == o.helmRelease(); {
	case isNamed && takesOver:
		d.warn("%s takes %s; to take the release over, apply all of the chart", o.Name(), danger)
	case isNamed || !o.isChart() || d.Policy.Adopt:
		hide := relabelCommand(o.Cluster, release, state.HelmOwner, state.RetiredOwner)
		d.warn("%s takes %s; to prevent that, hide the whole release from Helm with `%s`", o.Name(), danger, hide)
	case takesOver:
		return fmt.Errorf("%s: this would take %s; nothing was changed: leave those objects out of the chart, or pass --adopt to take them",
			o.Name(), danger)
	default:
		setting := fmt.Sprintf("release_name = %q", release.Name)
		if release.Namespace != o.Namespace {
			setting += fmt.Sprintf(", namespace = %q", release.Namespace)
		}
		return fmt.Errorf("%s: this would take %s; nothing was changed: set `%s` to take the release over, "+
			"or pass --adopt to take only the objects", o.Name(), danger, setting)
	}
	return nil
}

// takenFrom returns the Helm release of an object that the step writes, unless the object is ours already.
func (s *Step) takenFrom() types.NamespacedName {
	if !s.Writes() || s.Live == nil || s.Live.Labels()[claim.ManagedLabel] != "" {
		return types.NamespacedName{}
	}
	return state.HelmReleaseOf(s.Live.Annotations())
}

func (o *Owner) helmRelease() types.NamespacedName {
	return types.NamespacedName{Name: o.release(), Namespace: o.Namespace}
}

// retires reports whether the run takes a release over.
func (d *decision) retires(cluster *state.Cluster, release types.NamespacedName) bool {
	return slices.ContainsFunc(d.Owners, func(o *Owner) bool {
		return d.HelmReleases[o.Node] != nil && o.whole && o.Cluster.Server == cluster.Server && o.helmRelease() == release
	})
}

// helmLists reports whether a release is installed, since Helm's annotations outlast it. One whose record may not be read counts.
func (d *decision) helmLists(cluster *state.Cluster, release types.NamespacedName) (installed bool) {
	if release.Namespace == "" {
		return false
	}
	secrets, _ := cluster.Kinds.AnyResource(manifest.Secret)
	collection := state.Collection{Cluster: cluster, Resource: secrets, Namespace: release.Namespace}
	all, err := state.Ask(&d.Inquiry, state.MetadataIn{Collection: collection})
	if err != nil {
		d.Fail(unlessForbidden(err))
		return true
	}
	latest := 0
	for _, meta := range all {
		version, _ := strconv.Atoi(meta.Labels["version"])
		if meta.Labels[state.HelmOwnerLabel] == state.HelmOwner && meta.Labels[state.HelmNameLabel] == release.Name && version > latest {
			latest, installed = version, meta.Labels["status"] != "uninstalled"
		}
	}
	return installed
}

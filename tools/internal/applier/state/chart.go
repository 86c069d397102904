package state

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"rules_k8s_stack/tools/internal/object/manifest"
)

// Chart is what a record keeps so that a chart sees the revisions that Helm would count.
type Chart struct {
	// Revision is the .Release.Revision that is deployed, and Inputs the digest of what it was made from.
	Revision int    `json:"revision,omitempty"`
	Inputs   string `json:"inputs,omitempty"`
	// Latest is above Revision after a rollback, which takes a number but restores an earlier render.
	Latest int `json:"latest,omitempty"`
	// FromHelm is Helm's last revision, if the release was taken over from it.
	FromHelm int `json:"from_helm,omitempty"`
}

// RevisionFor returns the .Release.Revision at which to deploy some inputs. The record may be nil.
func (r *Record) RevisionFor(inputs string) int {
	switch {
	case r == nil || (r.Completed == "" && r.Chart.Revision <= 1):
		return 1 // An install that failed is tried again, as are its hooks.
	case r.Chart.Revision > 0 && r.Chart.Inputs == inputs:
		return r.Chart.Revision
	default:
		return max(r.Chart.Latest, r.Chart.Revision, 1) + 1
	}
}

// IsOutdatedBy reports whether Helm has deployed a release since the record's values were generated. The record may be nil.
func (r *Record) IsOutdatedBy(release *HelmRelease) bool {
	switch {
	case r == nil:
		return false
	case r.Chart.Revision > 0:
		return r.Chart.FromHelm != release.Revision
	default: // Only a delete leaves a record that no deploy has completed, and that nothing wants.
		return r.Completed == "" && r.Indirect
	}
}

// The labels by which Helm finds the Secrets of a release.
const (
	HelmOwnerLabel = "owner"
	HelmNameLabel  = "name"
	// HelmOwner is the value that Helm looks for, and RetiredOwner the one that hides a Secret from it.
	HelmOwner    = "helm"
	RetiredOwner = "k8s-stack"
)

// HelmRelease is what Helm has recorded of a release that a unit takes over.
type HelmRelease struct {
	// Revision is the latest.
	Revision int
	// Secrets holds the record, one for each revision.
	Secrets []manifest.ID
	// Objects are those that the release may have left live, with their namespaces as the chart wrote them.
	Objects []manifest.ID
}

// HelmReleaseOf returns the release that Helm has marked an object as a part of. Its name is empty if there is none.
func HelmReleaseOf(annotations map[string]string) types.NamespacedName {
	return types.NamespacedName{Name: annotations["meta.helm.sh/release-name"], Namespace: annotations["meta.helm.sh/release-namespace"]}
}

// IsOfHelmRelease reports whether Helm has marked a live object as a part of a release.
func IsOfHelmRelease(meta *metav1.ObjectMeta, name, namespace string) bool {
	return name != "" && HelmReleaseOf(meta.Annotations) == types.NamespacedName{Name: name, Namespace: namespace}
}

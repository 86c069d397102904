package faults

import (
	"bytes"
	"compress/gzip"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"rules_k8s_stack/e2e/must"
)

var (
	configMaps   = corev1.SchemeGroupVersion.WithResource("configmaps")
	namespaces   = corev1.SchemeGroupVersion.WithResource("namespaces")
	secrets      = corev1.SchemeGroupVersion.WithResource("secrets")
	deployments  = schema.GroupVersionResource{Group: "apps", Version: "v1", Resource: "deployments"}
	jobs         = schema.GroupVersionResource{Group: "batch", Version: "v1", Resource: "jobs"}
	clusterRoles = schema.GroupVersionResource{Group: "rbac.authorization.k8s.io", Version: "v1", Resource: "clusterroles"}
	leases       = schema.GroupVersionResource{Group: "coordination.k8s.io", Version: "v1", Resource: "leases"}
)

func (w *world) namespaces() []string { return []string{w.namespace, w.namespace + "-db"} }

func (w *world) list(resource schema.GroupVersionResource, namespace, selector string) []unstructured.Unstructured {
	return must.Get(w.client.Resource(resource).Namespace(namespace).List(w.t.Context(),
		metav1.ListOptions{LabelSelector: selector})).Items
}

// state describes the shop's objects and records, a line each. It leaves out what must
// differ between two worlds: UIDs, versions, times, digests, and the numbers of revisions.
func (w *world) state() []string {
	objects := slices.Concat(w.list(clusterRoles, "", "world="+w.namespace),
		w.list(namespaces, "", corev1.LabelMetadataName+"="+w.namespace+"-db"))
	var lines []string
	stored, wanted := map[string]bool{}, map[string]bool{}
	for _, namespace := range w.namespaces() {
		for _, resource := range []schema.GroupVersionResource{configMaps, deployments, jobs} {
			objects = append(objects, w.list(resource, namespace, "")...)
		}
		for _, object := range w.list(secrets, namespace, "") {
			if object.GetLabels()["k8s-stack/history"] != "" {
				snapshots, _, _ := unstructured.NestedMap(object.Object, "data")
				for digest := range snapshots {
					stored[namespace+"/"+digest] = true
				}
				continue
			}
			for _, found := range recordsIn(object) {
				lines = append(lines, namespace+": "+found.describe(wanted))
			}
		}
	}
	for _, object := range objects {
		if object.GetName() != "kube-root-ca.crt" {
			lines = append(lines, describe(object))
		}
	}
	for snapshot := range stored {
		if !wanted[snapshot] {
			lines = append(lines, "a stray snapshot "+snapshot)
		}
	}
	for snapshot := range wanted {
		if !stored[snapshot] {
			lines = append(lines, "a missing snapshot "+snapshot)
		}
	}
	for i, line := range lines {
		lines[i] = w.anonymous(line)
	}
	slices.Sort(lines)
	return lines
}

func describe(object unstructured.Unstructured) string {
	pod, _, _ := unstructured.NestedMap(object.Object, "spec", "template", "spec")
	return fmt.Sprintf("%s %s/%s: data %v, containers %v, owners %s, being deleted %t",
		object.GetKind(), object.GetNamespace(), object.GetName(),
		object.Object["data"], pod["containers"], object.GetAnnotations()["k8s-stack/owners"], object.GetDeletionTimestamp() != nil)
}

// A record is as docs/reference/formats.md has it.
type record struct {
	ID, Completed string
	HooksOwed     string `json:"hooks_owed"`
	Objects       []struct{ Kind, Namespace, Name, State string }
	Members, Deps []link
	UsedBy        []link `json:"used_by"`
	History       []struct {
		Outcome   string
		Snapshots []struct{ Namespace, Digest string }
	}
	Versions []struct {
		Snapshot *struct{ Namespace, Digest string }
	}
}

type link struct{ ID, Namespace string }

func recordsIn(object unstructured.Unstructured) []record {
	var secret corev1.Secret
	must.Succeed(runtime.DefaultUnstructuredConverter.FromUnstructured(object.Object, &secret))
	var shard struct{ Records []record }
	must.Succeed(json.NewDecoder(must.Get(gzip.NewReader(bytes.NewReader(secret.Data["records.json.gz"])))).Decode(&shard))
	return shard.Records
}

// describe also notes the snapshots that the record points to.
func (r record) describe(snapshots map[string]bool) string {
	latest := "none"
	for _, revision := range r.History {
		latest = fmt.Sprint(revision.Outcome, " with ", len(revision.Snapshots), " snapshots")
		for _, snapshot := range revision.Snapshots {
			snapshots[snapshot.Namespace+"/"+snapshot.Digest] = true
		}
	}
	for _, version := range r.Versions {
		if version.Snapshot != nil {
			snapshots[version.Snapshot.Namespace+"/"+version.Snapshot.Digest] = true
		}
	}
	for _, links := range [][]link{r.Members, r.Deps, r.UsedBy} {
		slices.SortFunc(links, func(a, b link) int { return strings.Compare(a.ID, b.ID) })
	}
	return fmt.Sprintf("record %s: objects %v, members %v, deps %v, used by %v, completed %t, hooks owed %q, latest revision %s",
		r.ID, r.Objects, r.Members, r.Deps, r.UsedBy, r.Completed != "", r.HooksOwed, latest)
}

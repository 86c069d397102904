package store

import (
	"cmp"
	"context"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"regexp"
	"slices"

	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/yaml"

	"rules_k8s_stack/tools/internal/applier/state"
	"rules_k8s_stack/tools/internal/base/files"
	"rules_k8s_stack/tools/internal/cluster/kube"
	"rules_k8s_stack/tools/internal/object/manifest"
)

// helmRevision is the part of a Secret of Helm's that a takeover needs.
type helmRevision struct {
	Version int `json:"version"`
	Info    struct {
		Status string `json:"status"`
	} `json:"info"`
	Manifest string `json:"manifest"`
}

// ReadHelmRelease returns nil unless Helm has a release of that name installed.
func ReadHelmRelease(ctx context.Context, client *kube.Client, namespace, name string) (*state.HelmRelease, error) {
	resource, _ := client.Kinds().AnyResource(manifest.Secret)
	selector := labels.Set{state.HelmOwnerLabel: state.HelmOwner, state.HelmNameLabel: name}
	secrets, err := client.List(ctx, resource, namespace, selector.String())
	if err != nil {
		return nil, fmt.Errorf("looking for Helm's record of the release %s: %w", name, client.Explain(err))
	}
	release := &state.HelmRelease{}
	var revisions []helmRevision
	for _, secret := range secrets {
		if secret.Content["type"] != "helm.sh/release.v1" {
			continue
		}
		revision, err := decodeHelmRevision(manifest.String(secret.Content, "data", "release"))
		if err != nil {
			return nil, fmt.Errorf("%s is Helm's record of the release %s, and cannot be read: %w; delete it to go on without it",
				secret.ID(), name, err)
		}
		revisions, release.Secrets = append(revisions, revision), append(release.Secrets, secret.ID())
	}
	slices.SortFunc(revisions, func(a, b helmRevision) int { return cmp.Compare(b.Version, a.Version) })
	if len(revisions) == 0 || revisions[0].Info.Status == "uninstalled" {
		return nil, nil
	}
	// Those that failed after the last good one may have created objects too.
	for _, revision := range revisions {
		if release.Objects = append(release.Objects, idsIn(revision.Manifest)...); revision.Info.Status == "deployed" {
			break
		}
	}
	release.Revision = revisions[0].Version
	return release, nil
}

// decodeHelmRevision undoes the Secret's base64, then Helm's own, and gzip.
func decodeHelmRevision(text string) (revision helmRevision, err error) {
	data := []byte(text)
	for range 2 {
		if data, err = base64.StdEncoding.AppendDecode(nil, data); err != nil {
			return revision, err
		}
	}
	if data, err = files.ExpandJSON(data, maxExpanded); err != nil {
		return revision, err
	}
	err = json.Unmarshal(data, &revision)
	return revision, err
}

var documentStart = regexp.MustCompile(`(?m)^---`)

// idsIn passes over what it cannot read, which is then not pruned.
func idsIn(text string) (ids []manifest.ID) {
	for _, document := range documentStart.Split(text, -1) {
		var content map[string]any
		if yaml.Unmarshal([]byte(document), &content) != nil {
			continue
		}
		for _, each := range append(manifest.Maps(content, "items"), content) {
			if object := (manifest.Object{Content: each}); object.Name() != "" {
				ids = append(ids, object.ID())
			}
		}
	}
	return ids
}

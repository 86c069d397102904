package store

import (
	"context"
	"maps"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"rules_k8s_stack/tools/internal/cluster/kube"
)

// An archive's pack is the one Secret that contains all of its snapshots that fit, by their
// digests. A new revision therefore takes no more of a namespace's quota of Secrets.

// packLimit is how far excerpts may fill the pack. Whole snapshots stop at pieceSize, which leaves them room.
const packLimit = 1000 << 10

func (s Archive) packName() string { return "k8s-stack-history-" + s.key() }

func (s Archive) pack() sharedSecret { return sharedSecret{s.secrets(), s.packName()} }

// packEdit turns an edit of the snapshots into one of the pack. An empty pack is deleted.
func (s Archive) packEdit(edit func(snapshots map[string][]byte)) func(*corev1.Secret) *corev1.Secret {
	return func(live *corev1.Secret) *corev1.Secret {
		edited := s.newSecret(s.packName())
		if edited.Data = map[string][]byte{}; live != nil {
			maps.Copy(edited.Data, live.Data)
		}
		if edit(edited.Data); len(edited.Data) == 0 {
			return nil
		}
		return edited
	}
}

// placement says what has found room in the pack.
type placement struct{ whole, excerpt bool }

// addToPack adds what fits of a snapshot and its excerpt, in one write.
func (p Packed) addToPack(ctx context.Context) (placed placement, _ error) {
	err := p.archive.pack().editFrom(ctx, p.earlierPack, p.archive.packEdit(func(snapshots map[string][]byte) {
		add := func(one *Packed, limit int) bool {
			size := len(one.data)
			for _, snapshot := range snapshots {
				size += len(snapshot)
			}
			if size <= limit {
				snapshots[one.Pointer.Digest] = one.data
			}
			return snapshots[one.Pointer.Digest] != nil
		}
		placed.whole = add(&p, pieceSize)
		placed.excerpt = p.excerpt != nil && add(p.excerpt, packLimit)
	}))
	if err != nil {
		return placement{}, err
	}
	return placed, nil
}

// hasSecretQuota reports whether the namespace is known to have a quota of Secrets.
func (s Archive) hasSecretQuota(ctx context.Context) (bool, error) {
	pages, err := kube.Pages(ctx, metav1.ListOptions{}, s.client.Core.ResourceQuotas(s.namespace).List)
	if apierrors.IsForbidden(err) {
		return false, nil
	}
	for _, page := range pages {
		for _, quota := range page.Items {
			_, limited := quota.Spec.Hard[corev1.ResourceSecrets]
			if _, counted := quota.Spec.Hard["count/secrets"]; limited || counted {
				return true, nil
			}
		}
	}
	return false, err
}

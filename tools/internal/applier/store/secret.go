package store

import (
	"bytes"
	"context"
	"maps"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	typedcorev1 "k8s.io/client-go/kubernetes/typed/core/v1"

	"rules_k8s_stack/tools/internal/base/backoff"
	"rules_k8s_stack/tools/internal/cluster/kube"
	"rules_k8s_stack/tools/internal/object/api"
)

// sharedSecret is a Secret that concurrent runs may edit. A nil *corev1.Secret stands for its absence.
type sharedSecret struct {
	secrets typedcorev1.SecretInterface
	name    string
}

func (s sharedSecret) get(ctx context.Context) (secret *corev1.Secret, err error) {
	err = kube.Retry(ctx, func(ctx context.Context) (err error) {
		secret, err = s.secrets.Get(ctx, s.name, metav1.GetOptions{})
		return err
	})
	if apierrors.IsNotFound(err) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	return secret, nil
}

// edit gives the Secret the data of what change returns, and starts over if another run was quicker. change must not alter live.
func (s sharedSecret) edit(ctx context.Context, change func(live *corev1.Secret) *corev1.Secret) error {
	return backoff.Policy{Attempts: 10}.Do(ctx, func(int) (again bool, _ error) {
		live, err := s.get(ctx)
		if err != nil {
			return false, err
		}
		if wanted := change(live); !sameData(live, wanted) {
			_, err = s.swap(ctx, live, wanted)
		}
		return lostRace(live, err), err
	})
}

// editFrom is edit for a Secret that was read earlier. If that is still current and needs a change, it saves a request.
func (s sharedSecret) editFrom(ctx context.Context, earlier *corev1.Secret, change func(live *corev1.Secret) *corev1.Secret) error {
	if wanted := change(earlier); !sameData(earlier, wanted) {
		if _, err := s.swap(ctx, earlier, wanted); !lostRace(earlier, err) {
			return err
		}
	}
	return s.edit(ctx, change)
}

// swap creates, updates or deletes the Secret, if it still is as live has it.
func (s sharedSecret) swap(ctx context.Context, live, wanted *corev1.Secret) (written *corev1.Secret, err error) {
	err = kube.Retry(ctx, func(ctx context.Context) (err error) {
		switch {
		case wanted == nil:
			err = s.secrets.Delete(ctx, s.name, *metav1.NewRVDeletionPrecondition(live.ResourceVersion))
		case live == nil:
			written, err = s.secrets.Create(ctx, wanted, metav1.CreateOptions{FieldManager: api.FieldManager})
		default:
			updated := *live // It keeps what others have added to the metadata.
			updated.Data, updated.Labels = wanted.Data, labels.Merge(live.Labels, wanted.Labels)
			written, err = s.secrets.Update(ctx, &updated, metav1.UpdateOptions{FieldManager: api.FieldManager})
		}
		return err
	})
	return written, err
}

func sameData(a, b *corev1.Secret) bool {
	return a == b || (a != nil && b != nil && maps.EqualFunc(a.Data, b.Data, bytes.Equal))
}

// lostRace reports whether a swap failed because the Secret had changed.
func lostRace(live *corev1.Secret, err error) bool {
	return apierrors.IsConflict(err) || apierrors.IsAlreadyExists(err) || (live != nil && apierrors.IsNotFound(err))
}

// createSecret makes a Secret that is never changed. One that exists is no error.
func createSecret(ctx context.Context, secrets typedcorev1.SecretInterface, secret *corev1.Secret) error {
	return kube.Retry(ctx, func(ctx context.Context) error {
		if _, err := secrets.Create(ctx, secret, metav1.CreateOptions{FieldManager: api.FieldManager}); !apierrors.IsAlreadyExists(err) {
			return err
		}
		return nil
	})
}

// deleteSecret deletes a Secret, if there is one.
func deleteSecret(ctx context.Context, secrets typedcorev1.SecretInterface, name string) error {
	return kube.Retry(ctx, func(ctx context.Context) error {
		if err := secrets.Delete(ctx, name, metav1.DeleteOptions{}); !apierrors.IsNotFound(err) {
			return err
		}
		return nil
	})
}

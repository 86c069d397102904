package store

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"

	"rules_k8s_stack/tools/internal/applier/state"
	"rules_k8s_stack/tools/internal/cluster/kube"
)

const (
	// freezeName has the records' label, so their one list brings it along.
	freezeName  = "k8s-stack-freeze"
	maxBreaches = 20
)

// freezeIn takes a damaged Secret for a freeze with no end, which is the safe side.
func freezeIn(secret *corev1.Secret) *state.Freeze {
	if secret == nil {
		return nil
	}
	text := func(key string) string { return string(secret.Data[key]) }
	f := &state.Freeze{Who: cmp.Or(text("who"), "someone"), Reason: cmp.Or(text("reason"), "no reason is recorded")}
	f.At, _ = time.Parse(time.RFC3339, text("at"))
	f.Until, _ = time.Parse(time.RFC3339, text("until"))
	f.Breaches = slices.Collect(strings.FieldsFuncSeq(text("breaches"), func(r rune) bool { return r == '\n' }))
	return f
}

func freezeSecret(f *state.Freeze) *corev1.Secret {
	if f == nil {
		return nil
	}
	data := map[string][]byte{
		"version": []byte(strconv.Itoa(Version)), "who": []byte(f.Who), "reason": []byte(f.Reason),
		"at": []byte(f.At.UTC().Format(time.RFC3339)),
	}
	if !f.Until.IsZero() {
		data["until"] = []byte(f.Until.UTC().Format(time.RFC3339))
	}
	if len(f.Breaches) > 0 {
		data["breaches"] = []byte(strings.Join(f.Breaches, "\n"))
	}
	return newSecret(freezeName, data)
}

// FreezeOf returns a namespace's freeze, which may have run out, or nil. It doesn't read the records.
func FreezeOf(ctx context.Context, client *kube.Client, namespace string) (*state.Freeze, error) {
	secret, err := sharedSecret{client.Core.Secrets(namespace), freezeName}.get(ctx)
	return freezeIn(secret), err
}

// SetFreeze puts a freeze on a namespace, or with nil lifts it. It returns the one that was there.
func SetFreeze(ctx context.Context, client *kube.Client, namespace string, wanted *state.Freeze) (old *state.Freeze, _ error) {
	err := editFreeze(ctx, client, namespace, func(found *state.Freeze) *state.Freeze {
		if old = cmp.Or(found, old); wanted == nil || !found.InForce(wanted.At) {
			return wanted
		}
		renewed := *wanted
		renewed.Breaches = found.Breaches
		return &renewed
	})
	return old, err
}

// NoteBreach adds to a namespace's freeze that this run has broken it. what names the run.
func NoteBreach(ctx context.Context, client *kube.Client, namespace, what string) error {
	line := strings.Join(strings.Fields(fmt.Sprintf("%s %s: %s", client.Now().UTC().Format(time.RFC3339), Author(), what)), " ")
	return editFreeze(ctx, client, namespace, func(f *state.Freeze) *state.Freeze {
		if f != nil && !slices.Contains(f.Breaches, line) {
			f.Breaches = append(f.Breaches[max(0, len(f.Breaches)+1-maxBreaches):], line)
		}
		return f
	})
}

func editFreeze(ctx context.Context, client *kube.Client, namespace string, edit func(*state.Freeze) *state.Freeze) error {
	err := sharedSecret{client.Core.Secrets(namespace), freezeName}.edit(ctx, func(live *corev1.Secret) *corev1.Secret {
		return freezeSecret(edit(freezeIn(live)))
	})
	if err != nil {
		return fmt.Errorf("writing the freeze of namespace %q: %w", namespace, client.Explain(err))
	}
	return nil
}

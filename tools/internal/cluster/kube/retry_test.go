package kube

import (
	"context"
	"errors"
	"net/http"
	"testing"
	"testing/synctest"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

func answer(code int32, message string) error {
	return &apierrors.StatusError{ErrStatus: metav1.Status{Code: code, Message: message}}
}

func TestAttemptsAndPauses(t *testing.T) {
	for _, c := range []struct {
		err      error
		attempts int
	}{
		{answer(http.StatusTooManyRequests, "later"), 8},
		{answer(http.StatusServiceUnavailable, "later"), 8},
		{answer(http.StatusBadGateway, "no upstream"), 8},
		{answer(http.StatusRequestTimeout, "slow"), 5},
		{answer(http.StatusNotImplemented, "never"), 1},
		{answer(http.StatusUnprocessableEntity, "invalid"), 1},
		{&noAnswer{text: "lost", reached: true}, 8},
		{&noAnswer{text: "never there"}, 5},
		{&noAnswer{text: "stalled", stalled: true}, 3},
		{answer(http.StatusInternalServerError, "etcdserver: leader changed"), 5},
		{answer(http.StatusGatewayTimeout, "timeout"), 5},
		{answer(http.StatusInternalServerError, `admission webhook "w" denied the request`), 1},
		{answer(http.StatusInternalServerError, "failed to create typed patch object"), 1},
		{answer(http.StatusConflict, "modified"), 1},
		{errors.New("getting credentials"), 1},
	} {
		synctest.Test(t, func(t *testing.T) {
			var gaps []time.Duration
			last := time.Now()
			err := Retry(t.Context(), func(context.Context) error {
				gaps, last = append(gaps, time.Since(last)), time.Now()
				return c.err
			})
			if len(gaps) != c.attempts || !errors.Is(err, c.err) || WasRepeated(err) != (c.attempts > 1) {
				t.Errorf("%v: got %v after the pauses %v, want %d attempts", c.err, err, gaps[1:], c.attempts)
			}
			for i := 1; i < len(gaps); i++ {
				if gaps[i] <= gaps[i-1] || gaps[i] > pauses.Max*13/10 {
					t.Errorf("%v: the pauses %v do not grow within bounds", c.err, gaps[1:])
				}
			}
		})
	}
}

func TestAListWhosePagesKeepExpiringEnds(t *testing.T) {
	starts := 0
	_, err := allPages(func(token string) (int, string, error) {
		if token != "" {
			return 0, "", apierrors.NewResourceExpired("too old")
		}
		starts++
		return 0, "more", nil
	})
	if !apierrors.IsResourceExpired(err) || starts != maxListStarts {
		t.Errorf("got %v after %d starts", err, starts)
	}
}

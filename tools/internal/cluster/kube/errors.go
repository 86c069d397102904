package kube

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net/url"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"rules_k8s_stack/tools/internal/object/api"
)

// Explain adds to a failed request's error what to try.
func (c *Client) Explain(err error) error {
	network, isNetwork := errors.AsType[*url.Error](err)
	_, isCertificate := errors.AsType[*tls.CertificateVerificationError](err)
	gaveUp := ""
	if repeated, ok := errors.AsType[*repeatedError](err); ok && repeated.exhausted {
		gaveUp = fmt.Sprintf("; gave up after %d attempts", repeated.attempts)
	}
	switch {
	case err == nil || errors.Is(err, context.Canceled) || api.IsDenial(err):
		return err
	case apierrors.IsUnauthorized(err):
		return fmt.Errorf("%s does not accept your credentials; log in again: %w", c, err)
	case apierrors.IsForbidden(err) && strings.Contains(err.Error(), " cannot "):
		return fmt.Errorf("%w; ask for that right, or check that %s and the namespace are the ones you meant", err, c)
	case isCertificate:
		return fmt.Errorf("cannot trust %s: %w; fetch its kubeconfig again", c, network.Err)
	case isNetwork && strings.Contains(err.Error(), "getting credentials"):
		return fmt.Errorf("cannot log in to %s: %w", c, network.Err)
	case isNetwork:
		return fmt.Errorf("cannot reach %s: %w; check that the cluster is up, and that this is the context you meant%s",
			c, network.Err, gaveUp)
	case gaveUp != "" && !strings.Contains(err.Error(), gaveUp):
		return fmt.Errorf("%w%s, so run again once %s has recovered", err, gaveUp, c)
	case api.IsWebhookDown(err):
		return fmt.Errorf("%w; check that the webhook's pods run and that its Service reaches them; if you deploy it, put it in `deps`", err)
	default:
		return err
	}
}

// IsUnreachable reports whether a request got no answer at all, or only that the server
// is overloaded or not there.
func IsUnreachable(err error) bool {
	_, isNetwork := errors.AsType[*url.Error](err)
	return isNetwork || (isOutage(statusCode(err)) && WasRepeated(err))
}

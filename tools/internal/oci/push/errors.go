package push

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/google/go-containerregistry/pkg/authn"
	"github.com/google/go-containerregistry/pkg/name"
	"github.com/google/go-containerregistry/pkg/v1/remote/transport"
)

// An explained error replaces the library's message, which is mostly URLs, and
// keeps its error for errors.Is.
type explained struct {
	message string
	err     error
}

func (e *explained) Error() string { return e.message }
func (e *explained) Unwrap() error { return e.err }

func (r *registry) explainPing(err error) error {
	if untrusted, ok := errors.AsType[*tls.CertificateVerificationError](err); ok {
		const advice = "check the registry's name, and name its certificate authority with --registry-ca=FILE, " +
			"or add that to Docker's certs.d or the system's trust store"
		return &explained{fmt.Sprintf("cannot trust registry %s: %s; %s", r.name, untrusted.Err, advice), err}
	}
	if errors.Is(err, errRateLimited) {
		return fmt.Errorf("registry %s: %w", r.name, err)
	}
	reason := cause(err)
	advice := "check the registry's name in `images` or `image_chroot`, that it is running, and your network or proxy"
	_, notTLS := errors.AsType[tls.RecordHeaderError](err)
	switch {
	case errors.Is(err, context.DeadlineExceeded):
		reason = fmt.Sprintf("no answer in %s", r.retryConfig.ping)
	case status(err) != 0 && isTransient(err):
		advice = r.advice(r.name, err)
	case (notTLS || errors.Is(err, http.ErrSchemeMismatch)) && !r.options.allowsPlainHTTP(r.name.RegistryStr()):
		reason = "it does not speak HTTPS"
		advice = fmt.Sprintf("give it a certificate, or pass --plain-http=%s to send images and credentials unencrypted", r.name)
	case strings.Contains(reason, "tls: certificate required"): // The alert's type is not exported.
		advice = fmt.Sprintf("put client.cert and client.key in %s", certDirectories(r.name.RegistryStr())[0])
	}
	return &explained{fmt.Sprintf("cannot reach registry %s: %s; %s%s", r.name, reason, advice, r.defaultRegistryHint()), err}
}

func (r *registry) explain(repository name.Repository, err error) error {
	if base, ok := errors.AsType[*baseError](err); ok {
		return fmt.Errorf("pushing %s: %w", repository, base)
	}
	message := fmt.Sprintf("pushing %s to registry %s: %s", repository.RepositoryStr(), r.name, cause(err))
	if advice := r.advice(repository, err); advice != "" {
		message += "; " + advice
	}
	return &explained{message, err}
}

func (r *registry) advice(target authn.Resource, err error) string {
	auth, _ := r.logins.Resolve(target) // If that fails, so has the request, with the same error.
	code := status(err)
	denied := isDenial(err)
	_, disconnected := errors.AsType[*net.OpError](err)
	switch {
	case denied && auth == authn.Anonymous:
		return fmt.Sprintf("no credentials were found for it, so run `docker login %s` or set DOCKER_CONFIG%s",
			r.name, r.defaultRegistryHint())
	case denied:
		return fmt.Sprintf("check that your account may push to this repository, or renew its credentials with `docker login %s`%s",
			r.name, r.defaultRegistryHint())
	case code == http.StatusNotFound:
		return "check the repository's name; some registries need it to be created first"
	case hasCode(err, transport.DigestInvalidErrorCode):
		return "a blob does not match its digest, so build the image again"
	case isTransient(err):
		return fmt.Sprintf("gave up after %d attempts, so try again later or with fewer --jobs", r.retryConfig.retries.Attempts)
	case disconnected:
		return "check that the registry is running, and your network or proxy"
	}
	return ""
}

// defaultRegistryHint is for those who never meant to push to Docker Hub.
func (r *registry) defaultRegistryHint() string {
	if r.name.RegistryStr() != name.DefaultRegistry {
		return ""
	}
	return " (a key that names no registry means Docker Hub; `image_chroot` sends it elsewhere)"
}

// cause says what went wrong on one line, without the request's URL.
func cause(err error) string {
	if response, ok := errors.AsType[*transport.Error](err); ok {
		text := fmt.Sprintf("%d %s", response.StatusCode, http.StatusText(response.StatusCode))
		for _, diagnostic := range response.Errors {
			text += ": " + strings.Join(strings.Fields(diagnostic.Message), " ")
		}
		return text
	}
	if request, ok := errors.AsType[*url.Error](err); ok {
		return request.Err.Error()
	}
	return err.Error()
}

// status returns the HTTP status behind err, or 0 if there was no response.
func status(err error) int {
	if response, ok := errors.AsType[*transport.Error](err); ok {
		return response.StatusCode
	}
	return 0
}

func hasCode(err error, code transport.ErrorCode) bool {
	response, ok := errors.AsType[*transport.Error](err)
	return ok && slices.ContainsFunc(response.Errors, func(d transport.Diagnostic) bool { return d.Code == code })
}

// isRefusal reports whether a registry may have declined to move a tag. The
// specification has no code for that, so each product picks its own.
func isRefusal(err error) bool {
	switch status(err) {
	case http.StatusBadRequest, http.StatusForbidden, http.StatusMethodNotAllowed,
		http.StatusConflict, http.StatusPreconditionFailed:
		return true
	}
	return false
}

func isDenial(err error) bool {
	return status(err) == http.StatusUnauthorized || status(err) == http.StatusForbidden
}

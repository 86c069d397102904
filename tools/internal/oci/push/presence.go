package push

import (
	"context"
	"errors"
	"fmt"
	"net/http"

	"github.com/google/go-containerregistry/pkg/name"
	"github.com/google/go-containerregistry/pkg/v1/remote/transport"
)

// ErrManifestUnknown is a registry's own word that it lacks an image.
var ErrManifestUnknown = errors.New("manifest unknown")

// Find asks the registries for images by digest, and returns for each nil, ErrManifestUnknown,
// or why there is no telling. It tries once, and waits only briefly: it serves rollbacks.
func Find(ctx context.Context, references []string, access Access) []error {
	client := NewClient(Options{Access: access})
	defer client.Close()
	return client.findAll(ctx, references)
}

func (c *Client) findAll(ctx context.Context, references []string) []error {
	c.retryConfig.retries.Attempts, c.retryConfig.maxPause = 1, 0
	ctx, cancel := context.WithTimeoutCause(ctx, c.retryConfig.find, fmt.Errorf("no answer in %s", c.retryConfig.find))
	defer cancel()
	type answer struct {
		index int
		err   error
	}
	// A credential helper cannot be interrupted, so those that are late are left behind.
	answers := make(chan answer, len(references))
	for i, reference := range references {
		go func() { answers <- answer{i, c.find(ctx, reference)} }()
	}
	results, answered := make([]error, len(references)), map[int]bool{}
	for len(answered) < len(references) && ctx.Err() == nil {
		select {
		case a := <-answers:
			results[a.index], answered[a.index] = a.err, true
		case <-ctx.Done():
		}
	}
	for i, err := range results {
		if !answered[i] || errors.Is(err, context.DeadlineExceeded) {
			results[i] = context.Cause(ctx)
		}
	}
	return results
}

func (c *Client) find(ctx context.Context, reference string) error {
	digest, err := parse(c.options.Access, name.NewDigest, reference)
	if err != nil {
		return err
	}
	r := c.registry(digest.Registry)
	if err := r.connect(ctx); err != nil {
		return err
	}
	// Docker Hub counts a GET against the pull limit, but only a GET brings a reason.
	if _, err = r.puller.Head(ctx, digest); status(err) == http.StatusNotFound {
		_, err = r.puller.Get(ctx, digest)
	}
	switch code := status(err); {
	case err == nil:
		return nil
	// A bare 404 may be a proxy's, and "name unknown" is also how private repositories hide.
	case code == http.StatusNotFound && hasCode(err, transport.ManifestUnknownErrorCode):
		return ErrManifestUnknown
	case isDenial(err):
		return &explained{fmt.Sprintf("registry %s requires a login (%s)", r.name, cause(err)), err}
	default:
		return &explained{fmt.Sprintf("asking registry %s: %s", r.name, cause(err)), err}
	}
}

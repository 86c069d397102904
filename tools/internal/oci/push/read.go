package push

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"

	"github.com/google/go-containerregistry/pkg/name"

	"rules_k8s_stack/tools/internal/oci/image"
)

// Digest returns what a tag points to: for several platforms, the index.
func (c *Client) Digest(ctx context.Context, reference string) (digest string, _ error) {
	tag, err := c.options.parseTag(reference)
	if err != nil {
		return "", err
	}
	err = c.read(ctx, tag.Repository, func(r *registry) error {
		// Docker Hub counts a GET against the pull limit, but not a HEAD.
		head, err := r.puller.Head(ctx, tag)
		if err == nil {
			digest = head.Digest.String()
			return nil
		}
		if isTransient(err) {
			return err
		}
		// Only a GET brings the reason for a refusal, and some registries answer no HEAD.
		got, err := r.puller.Get(ctx, tag)
		if err == nil {
			digest = got.Digest.String()
		}
		return err
	})
	return digest, err
}

// A baseError is a failure of a registry that is copied from, not of the one that is pushed to.
type baseError struct{ message string }

func (e *baseError) Error() string { return e.message }

// Open streams a blob: from disk, or else from the first of its origins that has it.
func (c *Client) Open(ctx context.Context, blob image.Blob) (io.ReadCloser, error) {
	if blob.Open != nil {
		return blob.Open()
	}
	var reasons []string
	for _, origin := range blob.Origins {
		content, err := c.download(ctx, origin, blob)
		if err == nil {
			return content, nil
		}
		reasons = append(reasons, err.Error())
	}
	if blob.LeftOut {
		reasons = slices.Insert(reasons, 0, "the registry lacks the image, and the bundle was built without it. "+
			"Push it with the target's `push-images`, "+
			"name an image_chroot that has it with --images-from, or set `include_images`")
		return nil, &baseError{strings.Join(reasons, "\n  ")}
	}
	return nil, &baseError{fmt.Sprintf("the base image was pulled without its layer %s, and fetching that layer failed: %s",
		blob.Digest, strings.Join(reasons, "; and "))}
}

func (c *Client) download(ctx context.Context, origin string, blob image.Blob) (content io.ReadCloser, _ error) {
	tag, err := c.options.parseTag(origin)
	if err != nil {
		return nil, err
	}
	err = c.read(ctx, tag.Repository, func(r *registry) error {
		layer, err := r.puller.Layer(ctx, tag.Digest(blob.Digest.String()))
		if err == nil {
			content, err = layer.Compressed() // It checks the digest as it is read.
		}
		return err
	})
	return content, err
}

func (c *Client) read(ctx context.Context, repository name.Repository, operation func(*registry) error) error {
	r := c.registry(repository.Registry)
	if err := r.connect(ctx); err != nil {
		return err
	}
	err := r.retry(ctx, func() error { return operation(r) })
	if err == nil {
		return nil
	}
	message := fmt.Sprintf("reading %s from registry %s: %s", repository.RepositoryStr(), r.name, cause(err))
	switch code := status(err); {
	case isDenial(err):
		message += fmt.Sprintf("; check the image's name, or run `docker login %s`", r.name)
	case code == http.StatusNotFound:
		message += "; check the image's name and tag"
	case isTransient(err) && !errors.Is(err, errRateLimited):
		message += fmt.Sprintf("; gave up after %d attempts, so try again later", r.retryConfig.retries.Attempts)
	}
	return &explained{message, err}
}

// mountSource returns an origin of the blob in this registry, which then needs no download.
func (r *registry) mountSource(blob image.Blob) (name.Digest, bool) {
	for _, origin := range blob.Origins {
		if tag, err := r.options.parseTag(origin); err == nil && tag.RegistryStr() == r.name.RegistryStr() {
			return tag.Digest(blob.Digest.String()), true
		}
	}
	return name.Digest{}, false
}

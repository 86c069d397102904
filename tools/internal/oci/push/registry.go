package push

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"sync"

	"github.com/google/go-containerregistry/pkg/name"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/partial"
	"github.com/google/go-containerregistry/pkg/v1/remote"
	"github.com/google/go-containerregistry/pkg/v1/remote/transport"
	"github.com/google/go-containerregistry/pkg/v1/types"

	"rules_k8s_stack/tools/internal/oci/image"
	"rules_k8s_stack/tools/internal/oci/keychain"
)

// A registry is the client that all jobs for one host share.
type registry struct {
	*Client
	name      name.Registry
	transport *registryTransport

	connectOnce sync.Once
	connectErr  error
	logins      keychain.Docker
	puller      *remote.Puller
	pusher      *remote.Pusher
	// remoteOptions are for what neither of those can do.
	remoteOptions []remote.Option
	// attaching is held while a tag that lists signatures is read and written again.
	attaching sync.Mutex

	origins sync.Map // v1.Hash to *origin
}

// origin is the repository that got a blob first. The others mount it from there.
type origin struct {
	once       sync.Once
	repository name.Repository
	err        error
}

// connect pings the registry and checks that credentials can be read, once.
func (r *registry) connect(ctx context.Context) error {
	r.connectOnce.Do(func() { r.connectErr = r.dial(ctx) })
	return r.connectErr
}

func (r *registry) dial(ctx context.Context) error {
	trusted, err := r.options.tlsConfig(r.name.RegistryStr())
	if err != nil {
		return fmt.Errorf("reading the certificates for registry %s: %w", r.name, err)
	}
	if trusted != nil {
		r.transport.inner.TLSClientConfig = trusted
	}
	err = r.retry(ctx, func() error {
		ctx, cancel := context.WithTimeout(ctx, r.retryConfig.ping)
		defer cancel()
		_, err := transport.Ping(ctx, r.name, r.transport)
		return err
	})
	if err != nil {
		return r.explainPing(err)
	}
	if _, err := r.logins.Resolve(r.name); err != nil {
		return err
	}

	r.remoteOptions = []remote.Option{
		remote.WithAuthFromKeychain(&r.logins),
		remote.WithTransport(r.transport),
		remote.WithUserAgent("rules_k8s_stack"),
		remote.WithNondistributable, // Package image has already left out what must not be pushed.
		// The library's retries ignore both cancellation and Retry-After; see retry.
		remote.WithRetryBackoff(remote.Backoff{Steps: 1}),
		remote.WithRetryPredicate(func(error) bool { return false }),
	}
	if r.puller, err = remote.NewPuller(r.remoteOptions...); err != nil {
		return err
	}
	r.pusher, err = remote.NewPusher(r.remoteOptions...)
	return err
}

// has reports whether ref is known to point to digest.
func (r *registry) has(ctx context.Context, ref name.Reference, digest v1.Hash) (bool, error) {
	desc, err := r.head(ctx, ref)
	return desc != nil && desc.Digest == digest, err
}

// head returns what ref points to, or nil.
func (r *registry) head(ctx context.Context, ref name.Reference) (*v1.Descriptor, error) {
	var desc *v1.Descriptor
	err := r.retry(ctx, func() (err error) {
		desc, err = r.puller.Head(ctx, ref)
		return err
	})
	if err != nil {
		return nil, unlessAbsent(err)
	}
	return desc, nil
}

func (r *registry) fetch(ctx context.Context, ref name.Digest) (_ *image.Manifest, found bool, _ error) {
	var desc *remote.Descriptor
	err := r.retry(ctx, func() (err error) {
		desc, err = r.puller.Get(ctx, ref)
		return err
	})
	if err != nil {
		return nil, false, unlessAbsent(err)
	}
	return &image.Manifest{Digest: desc.Digest, MediaType: desc.MediaType, Raw: desc.Manifest}, true, nil
}

// unlessAbsent drops an error that may only mean "no such manifest". Some
// registries deny reads of a repository that doesn't exist yet; if the denial is
// real, the upload meets it too, and gets a response that has a reason in it.
func unlessAbsent(err error) error {
	if status(err) == http.StatusNotFound || isDenial(err) {
		return nil
	}
	return err
}

func (r *registry) putManifest(ctx context.Context, ref name.Reference, m *image.Manifest) error {
	return r.retry(ctx, func() error { return r.pusher.Put(ctx, ref, taggable{m}) })
}

// putBlob relies on the pusher to handle a blob once for each repository, and to
// ask whether the repository has it before sending it.
func (r *registry) putBlob(ctx context.Context, repository name.Repository, blob image.Blob) error {
	layer, err := partial.CompressedToLayer(compressedLayer{blob})
	if err != nil {
		return err
	}
	value, _ := r.origins.LoadOrStore(blob.Digest, &origin{})
	first := value.(*origin)
	first.once.Do(func() {
		first.repository, first.err = repository, r.uploadFirst(ctx, repository, blob, layer)
	})
	if first.repository == repository {
		return first.err
	}
	// If the first upload failed, this one goes alone, so that its error is its own.
	if first.err == nil {
		layer = &remote.MountableLayer{Layer: layer, Reference: first.repository.Digest(blob.Digest.String())}
	}
	return r.upload(ctx, repository, layer)
}

// uploadFirst mounts a base image's layer if the base is in this registry.
func (r *registry) uploadFirst(ctx context.Context, repository name.Repository, blob image.Blob, layer v1.Layer) error {
	if source, found := r.mountSource(blob); found {
		layer = &remote.MountableLayer{Layer: layer, Reference: source}
	}
	return r.upload(ctx, repository, layer)
}

func (r *registry) upload(ctx context.Context, repository name.Repository, layer v1.Layer) error {
	if err := r.uploads.Acquire(ctx, 1); err != nil {
		return err
	}
	defer r.uploads.Release(1)
	return r.retry(ctx, func() error { return r.pusher.Upload(ctx, repository, layer) })
}

// taggable adapts a manifest to remote.Taggable.
type taggable struct{ manifest *image.Manifest }

func (t taggable) RawManifest() ([]byte, error)        { return t.manifest.Raw, nil }
func (t taggable) MediaType() (types.MediaType, error) { return t.manifest.MediaType, nil }

// compressedLayer adapts a blob to partial.CompressedLayer.
type compressedLayer struct{ blob image.Blob }

func (l compressedLayer) Digest() (v1.Hash, error)            { return l.blob.Digest, nil }
func (l compressedLayer) Size() (int64, error)                { return l.blob.Size, nil }
func (l compressedLayer) MediaType() (types.MediaType, error) { return l.blob.MediaType, nil }
func (l compressedLayer) Compressed() (io.ReadCloser, error)  { return l.blob.Open() }

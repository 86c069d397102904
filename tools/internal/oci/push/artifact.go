package push

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"github.com/google/go-containerregistry/pkg/name"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/types"

	"rules_k8s_stack/tools/internal/oci/image"
)

// Artifact is a kind of file that registries store as the one layer of a manifest. Its
// config's type tells it from an image, which registries older than OCI 1.1 accept too.
type Artifact struct {
	// Noun is what messages call it.
	Noun                    string
	ConfigType, ContentType types.MediaType
	MaxSize                 int64
}

// PushArtifact uploads a file under a tag, and returns its reference by digest. If the file was pulled,
// from is what PullArtifact returned: the digest then stays, and what is attached to it comes along.
func (c *Client) PushArtifact(ctx context.Context, kind Artifact, reference, file string, from *name.Digest) (string, error) {
	tag, err := c.options.parseTag(reference)
	if err != nil {
		return "", fmt.Errorf("%w; write REGISTRY/REPOSITORY:TAG", err)
	}
	manifest, err := kind.manifest(file)
	if err == nil && from != nil {
		manifest, err = c.original(ctx, *from, manifest)
	}
	if err != nil {
		return "", err
	}
	r := c.registry(tag.Registry)
	if err := r.connect(ctx); err != nil {
		return "", err
	}
	for _, blob := range manifest.Blobs {
		if err := r.putBlob(ctx, tag.Repository, blob); err != nil {
			return "", r.explain(tag.Repository, err)
		}
	}
	// The reference by digest is to outlast the tag.
	refusal, err := r.keep(ctx, tag.Repository, manifest)
	if err != nil {
		return "", r.explain(tag.Repository, err)
	}
	// Whoever follows the tag is to find the signatures too.
	if from != nil && from.Repository.Name() != tag.Repository.Name() {
		attached := &carrier{from: from.Repository, to: tag.Repository, destination: r, warn: c.options.Note}
		if err := attached.carry(ctx, manifest); err != nil {
			return "", attached.explain(manifest, err)
		}
	}
	if err := r.putManifest(ctx, tag, manifest); err != nil {
		return "", r.explain(tag.Repository, err)
	}
	if refusal != nil {
		c.options.Note(notKept(tag.Repository, manifest.Digest, refusal))
	}
	return tag.Digest(manifest.Digest.String()).Name(), nil
}

// original returns the manifest that was signed, which another tool may have written. It has local's blobs where it can.
func (c *Client) original(ctx context.Context, from name.Digest, local *image.Manifest) (*image.Manifest, error) {
	manifest, err := c.manifestAt(ctx, from)
	if manifest == nil {
		return nil, cmp.Or(err, fmt.Errorf("%s was deleted while it was being copied; push it there again", from))
	}
	for i, blob := range manifest.Blobs {
		if at := slices.IndexFunc(local.Blobs, func(own image.Blob) bool { return own.Digest == blob.Digest }); at >= 0 {
			manifest.Blobs[i].Open = local.Blobs[at].Open
		}
	}
	return manifest, nil
}

// manifest depends on the file's bytes alone, so that one file has one digest everywhere.
func (a Artifact) manifest(file string) (*image.Manifest, error) {
	config, err := measure(a.ConfigType, func() (io.ReadCloser, error) { return io.NopCloser(strings.NewReader("{}")), nil })
	if err != nil {
		return nil, err
	}
	content, err := measure(a.ContentType, func() (io.ReadCloser, error) { return os.Open(file) })
	if err != nil {
		return nil, err
	}
	// oras saves only a layer that has a name.
	content.Annotations = map[string]string{"org.opencontainers.image.title": a.Noun + ".tar.gz"}
	raw, err := json.Marshal(v1.Manifest{
		SchemaVersion: 2,
		MediaType:     types.OCIManifestSchema1,
		Config:        config.Descriptor,
		Layers:        []v1.Descriptor{content.Descriptor},
	})
	if err != nil {
		return nil, err
	}
	digest, _, err := v1.SHA256(bytes.NewReader(raw))
	return &image.Manifest{Digest: digest, MediaType: types.OCIManifestSchema1, Raw: raw, Blobs: []image.Blob{config, content}}, err
}

func measure(mediaType types.MediaType, open func() (io.ReadCloser, error)) (image.Blob, error) {
	content, err := open()
	if err != nil {
		return image.Blob{}, err
	}
	defer content.Close()
	digest, size, err := v1.SHA256(content)
	return image.Blob{Descriptor: v1.Descriptor{MediaType: mediaType, Size: size, Digest: digest}, Open: open}, err
}

// PullArtifact downloads what a tag or a digest names to a file, and checks its digest, and returns its reference by digest.
func (c *Client) PullArtifact(ctx context.Context, kind Artifact, reference, file string) (*name.Digest, error) {
	ref, err := parse(c.options.Access, name.ParseReference, reference)
	if err != nil {
		return nil, fmt.Errorf("%w; write REGISTRY/REPOSITORY:TAG or REGISTRY/REPOSITORY@DIGEST", err)
	}
	var raw []byte
	var pinned name.Digest
	if err := c.read(ctx, ref.Context(), func(r *registry) error {
		found, err := r.puller.Get(ctx, ref)
		if err == nil {
			raw, pinned = found.Manifest, ref.Context().Digest(found.Digest.String())
		}
		return err
	}); err != nil {
		return nil, err
	}
	var manifest v1.Manifest
	if json.Unmarshal(raw, &manifest) != nil || len(manifest.Layers) != 1 || manifest.Layers[0].MediaType != kind.ContentType {
		return nil, fmt.Errorf("the registry has an image or another artifact there, not a %s", kind.Noun)
	}
	content := manifest.Layers[0]
	if content.Size > kind.MaxSize {
		return nil, fmt.Errorf("it is too large: it has %d bytes, and the limit is %d", content.Size, kind.MaxSize)
	}
	return &pinned, c.read(ctx, ref.Context(), func(r *registry) error {
		return r.save(ctx, ref.Context().Digest(content.Digest.String()), content.Size, file)
	})
}

func (r *registry) save(ctx context.Context, blob name.Digest, size int64, path string) error {
	layer, err := r.puller.Layer(ctx, blob)
	if err != nil {
		return err
	}
	content, err := layer.Compressed()
	if err != nil {
		return err
	}
	defer content.Close()
	file, err := os.Create(path)
	if err != nil {
		return err
	}
	// The library checks the digest on reaching the end, so the limit lies just beyond it.
	written, err := io.Copy(file, io.LimitReader(content, size+1))
	if err == nil && written != size {
		err = fmt.Errorf("the blob does not have the %d bytes that its manifest states", size)
	}
	return errors.Join(err, file.Close())
}

package push

import (
	"context"
	"fmt"
	"net/http"
	"slices"

	"github.com/google/go-containerregistry/pkg/name"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/remote"

	"rules_k8s_stack/tools/internal/oci/image"
)

// This file copies what is attached to a manifest: signatures, attestations and SBOMs.

// Copies are the other repositories that may have an image, and so what is attached to it.
type Copies struct {
	// Named are the user's choice. Others are asked only if none of those has the image.
	Named, Others []string
}

// carry brings what is attached to the image in any of its copies. had is set if the image was in place.
func (j *job) carry(ctx context.Context, r *registry, had bool) error {
	for _, sources := range [][]string{j.copies.Named, j.copies.Others} {
		var found bool
		for _, source := range sources {
			has, err := j.carryFrom(ctx, r, source, had)
			if err != nil {
				return err
			}
			found = found || has
		}
		if found {
			break
		}
	}
	return nil
}

// carryFrom reports whether the source has the image.
func (j *job) carryFrom(ctx context.Context, r *registry, source string, had bool) (bool, error) {
	tag, err := r.options.parseTag(source)
	if err != nil {
		return false, fmt.Errorf("copying to %s: %w", j.repository, err)
	}
	if tag.Repository.Name() == j.repository.Name() {
		return had, nil
	}
	c := &carrier{from: tag.Repository, to: j.repository, destination: r, warn: func(text string) { j.warnings = append(j.warnings, text) }}
	root, err := r.manifestAt(ctx, tag.Digest(j.digest.String()))
	if err != nil && ctx.Err() == nil {
		// A pipeline need not reach the registries of the bundle's other environments.
		c.warn(fmt.Sprintf("signatures that %s may have were not copied: %s; --images-from says where to look instead", source, err))
		return false, nil
	}
	if root == nil {
		return false, err
	}
	err = c.carry(ctx, root)
	if had && isDenial(err) {
		// A login that may only pull is enough to deploy an image that is there.
		c.warn(c.explain(root, err).Error())
		return true, nil
	}
	return true, c.explain(root, err)
}

// A carrier copies from one repository to another. It only ever adds to the destination.
type carrier struct {
	from, to    name.Repository
	destination *registry
	warn        func(string)
	seen        []v1.Hash
}

func (c *carrier) explain(subject *image.Manifest, err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("the signatures, attestations and SBOMs of %s were not all copied: %w",
		c.from.Digest(subject.Digest.String()), c.destination.explain(c.to, err))
}

// carry copies what is attached to a manifest, to its children, and to the attachments themselves, since an SBOM may be signed.
func (c *carrier) carry(ctx context.Context, subject *image.Manifest) error {
	if slices.Contains(c.seen, subject.Digest) {
		return nil
	}
	c.seen = append(c.seen, subject.Digest)
	referrers, err := c.carryReferrers(ctx, subject.Digest)
	if err != nil {
		return err
	}
	for _, suffix := range []string{".sig", ".att"} {
		if _, err := c.carryTag(ctx, attachmentTag(subject.Digest, suffix), true); err != nil {
			return err
		}
	}
	// cosign reads an SBOM only from a manifest with one layer, so two cannot be merged.
	sbom, err := c.carryTag(ctx, attachmentTag(subject.Digest, ".sbom"), false)
	if err != nil {
		return err
	}
	if sbom != nil {
		referrers = append(referrers, sbom)
	}
	for _, next := range slices.Concat(subject.Children, referrers) {
		if err := c.carry(ctx, next); err != nil {
			return err
		}
	}
	return nil
}

// attachmentTag is cosign's, and with no suffix the one that lists referrers where a registry has no API for them.
func attachmentTag(subject v1.Hash, suffix string) string {
	return subject.Algorithm + "-" + subject.Hex + suffix
}

// carryReferrers returns the source's referrers, which the destination then has too.
func (c *carrier) carryReferrers(ctx context.Context, subject v1.Hash) (referrers []*image.Manifest, _ error) {
	var wanted []v1.Hash
	if err := c.destination.read(ctx, c.from, func(r *registry) (err error) {
		wanted, err = r.referrers(ctx, c.from, subject)
		return err
	}); err != nil {
		return nil, &baseError{err.Error()}
	}
	if len(wanted) == 0 {
		return nil, nil
	}
	var present []v1.Hash
	if err := c.destination.retry(ctx, func() (err error) {
		present, err = c.destination.referrers(ctx, c.to, subject)
		return err
	}); err != nil {
		return nil, err
	}
	for _, digest := range wanted {
		referrer, err := c.fromSource(ctx, c.from.Digest(digest.String()))
		if err != nil {
			return nil, err
		}
		if referrer == nil {
			continue // A list in a tag outlives the manifests that it names.
		}
		if referrers = append(referrers, referrer); slices.Contains(present, digest) {
			continue
		}
		// Without the API, the library adds the referrer to the list in the tag.
		c.destination.attaching.Lock()
		err = c.destination.putTree(ctx, c.to.Digest(digest.String()), referrer)
		c.destination.attaching.Unlock()
		if err != nil {
			return nil, err
		}
	}
	return referrers, nil
}

// carryTag returns the source's manifest, if there is one and the destination now has its content.
func (c *carrier) carryTag(ctx context.Context, tag string, merges bool) (*image.Manifest, error) {
	theirs, err := c.fromSource(ctx, c.from.Tag(tag))
	if theirs == nil {
		return nil, err
	}
	c.destination.attaching.Lock()
	defer c.destination.attaching.Unlock()
	ours, err := c.destination.manifestAt(ctx, c.to.Tag(tag))
	switch {
	case err != nil:
		return nil, err
	case ours == nil:
		return theirs, c.destination.putTree(ctx, c.to.Tag(tag), theirs)
	case ours.Digest == theirs.Digest:
		return theirs, nil
	case !merges:
		return nil, nil
	}
	both, err := mergeSignatures(ours, theirs)
	if err != nil {
		return nil, fmt.Errorf("tag %s: %w", tag, err)
	}
	if both != ours {
		err = c.destination.putTree(ctx, c.to.Tag(tag), both)
	}
	if isRefusal(err) {
		c.warn(fmt.Sprintf("tag %s was not moved (%s), so it lacks signatures that %s has; let the registry move such tags",
			c.to.Tag(tag), cause(err), c.from))
		return nil, nil
	}
	return theirs, err
}

func (c *carrier) fromSource(ctx context.Context, ref name.Reference) (*image.Manifest, error) {
	found, err := c.destination.manifestAt(ctx, ref)
	if err != nil {
		return nil, &baseError{err.Error()}
	}
	return found, nil
}

// referrers asks the API, or else reads the list in the tag.
func (r *registry) referrers(ctx context.Context, repository name.Repository, subject v1.Hash) (digests []v1.Hash, _ error) {
	options := append(slices.Clone(r.remoteOptions), remote.WithContext(ctx))
	index, err := remote.Referrers(repository.Digest(subject.String()), options...)
	// The library knows only some of the ways in which registries say that they lack the API.
	if code := status(err); isDenial(err) || code == http.StatusMethodNotAllowed || code == http.StatusNotImplemented {
		if index, err = remote.Index(repository.Tag(attachmentTag(subject, "")), options...); status(err) == http.StatusNotFound {
			return nil, nil
		}
	}
	if err != nil {
		return nil, err
	}
	list, err := index.IndexManifest()
	if err != nil {
		return nil, err
	}
	for _, referrer := range list.Manifests {
		digests = append(digests, referrer.Digest)
	}
	return digests, nil
}

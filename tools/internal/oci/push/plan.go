package push

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/google/go-containerregistry/pkg/name"
	v1 "github.com/google/go-containerregistry/pkg/v1"
)

// A job puts one digest in one repository.
type job struct {
	reference  string // repository@digest, spelled as in the first request
	repository name.Repository
	digest     v1.Hash
	path       string
	tags       []string // must point to the digest
	tagsIfNew  []string // are set only when the image is uploaded
	lasting    bool     // the image needs its digest tag
	arrives    bool
	copies     Copies
	used       bool // a request is not idle
	warnings   []string
}

// merge turns requests into jobs. A tag that two digests want goes to neither,
// or each deploy would move it back and forth.
func merge(requests []Request, access Access) ([]*job, error) {
	var jobs []*job
	byReference := map[string]*job{}
	claims := map[string][]*job{}
	for _, request := range requests {
		j, err := newJob(request, access)
		if err != nil {
			return nil, fmt.Errorf("pushing %s: %w", request.Repository, err)
		}
		if key := j.byDigest().Name(); byReference[key] != nil {
			j = byReference[key]
		} else {
			byReference[key] = j
			jobs = append(jobs, j)
		}
		j.lasting, j.arrives = j.lasting || !request.Personal, j.arrives || request.Arrives
		j.used = j.used || !request.Idle
		j.copies = Copies{appendNew(j.copies.Named, request.Copies.Named...), appendNew(j.copies.Others, request.Copies.Others...)}
		if request.Tag == "" {
			j.tagsIfNew = []string{name.DefaultTag}
		} else {
			j.tags = appendNew(j.tags, request.Tag)
		}
		tag := j.repository.Tag(cmp.Or(request.Tag, name.DefaultTag)).Name()
		claims[tag] = appendNew(claims[tag], j)
	}

	for _, j := range jobs {
		contested := func(tag string) bool { return len(claims[j.repository.Tag(tag).Name()]) > 1 }
		for _, tag := range j.tags {
			if contested(tag) {
				j.warnings = append(j.warnings, fmt.Sprintf("tag %q was not set: two images of this deploy have that tag", tag))
			}
		}
		j.tags = slices.DeleteFunc(j.tags, contested)
		j.tagsIfNew = slices.DeleteFunc(j.tagsIfNew, contested)
	}
	return jobs, nil
}

func newJob(request Request, access Access) (*job, error) {
	tag, err := access.parseTag(request.Repository + ":" + cmp.Or(request.Tag, name.DefaultTag))
	if err != nil {
		return nil, err
	}
	digest, err := v1.NewHash(request.Digest)
	if err != nil {
		return nil, fmt.Errorf("invalid digest %q: %w", request.Digest, err)
	}
	return &job{
		reference:  request.Repository + "@" + request.Digest,
		repository: tag.Repository,
		digest:     digest,
		path:       request.Path,
	}, nil
}

func (j *job) byDigest() name.Digest { return j.repository.Digest(j.digest.String()) }

func appendNew[T comparable](list []T, items ...T) []T {
	for _, item := range items {
		if !slices.Contains(list, item) {
			list = append(list, item)
		}
	}
	return list
}

package preview

import (
	"encoding/json"
	"fmt"
	"os"

	"rules_k8s_stack/tools/internal/base/files"
	"rules_k8s_stack/tools/internal/base/limits"
	"rules_k8s_stack/tools/internal/object/manifest"
)

const (
	planFormat  = "k8s-stack/saved-plan"
	planVersion = 1
)

// Plan binds an apply to the diff that somebody reviewed. It has no manifests: the apply renders as ever,
// and is refused unless it would do the same to the same objects. docs/reference/formats.md describes the file.
type Plan struct {
	Format  string `json:"format"`
	Version int    `json:"version"`
	// Target is the id of the target that was run.
	Target string `json:"target"`
	// Clusters are in the order in which the graph first goes to them.
	Clusters []PlannedCluster `json:"clusters"`
}

// PlannedCluster is the part of a plan that goes to one cluster.
type PlannedCluster struct {
	// Anchor is the object whose UID is the key of the digests. The key is not in the
	// file, so the file alone confirms no guess of a Secret's value.
	Anchor manifest.ID `json:"anchor"`
	// KeyCheck is the digest of nothing, and tells another key from other objects.
	KeyCheck string          `json:"key_check"`
	Objects  []PlannedObject `json:"objects"`
}

// PlannedObject is one that is declared, or is to be removed.
type PlannedObject struct {
	manifest.ID
	Intent Intent `json:"intent"`
	// Rendered is the digest of the manifest, if there is one.
	Rendered string `json:"rendered,omitempty"`
	// Live is the digest of the live object, if there is one and it is to change.
	Live string `json:"live,omitempty"`
}

// Intent is what an apply would do with an object.
type Intent string

// The intents.
const (
	Keep  Intent = "keep"
	Write Intent = "write"
	// Run is for a hook that is due.
	Run   Intent = "run"
	Prune Intent = "prune"
	// Release takes the target's claim off an object that stays.
	Release Intent = "release"
)

// ReadPlan decodes a plan, and refuses a format that it doesn't know.
func ReadPlan(path string) (*Plan, error) {
	data, err := limits.ReadFile(path)
	if err != nil {
		return nil, fmt.Errorf("reading the plan: %w; `diff --save-plan FILE` writes one", err)
	}
	var p Plan
	if data, err = manifest.CleanJSON(path, data); err == nil {
		err = json.Unmarshal(data, &p)
	}
	switch {
	case p.Format == planFormat && p.Version != planVersion && (p.Version != 0 || err == nil):
		return nil, fmt.Errorf("%s is a plan of format version %d, but this release reads version %d; save and apply it with one release", path, p.Version, planVersion)
	case err != nil:
		return nil, fmt.Errorf("%s is damaged, or not a file that `diff --save-plan` wrote: %w", path, err)
	case p.Format != planFormat:
		return nil, fmt.Errorf("%s is not a file that `diff --save-plan` wrote", path)
	}
	return &p, nil
}

// Save writes the plan whole or not at all.
func (p *Plan) Save(path string) error {
	data, err := json.MarshalIndent(p, "", "  ")
	if err == nil {
		err = replaceFile(path, append(data, '\n'))
	}
	if err != nil {
		return fmt.Errorf("saving the plan as %s: %w", path, err)
	}
	return nil
}

func replaceFile(path string, data []byte) error {
	if info, err := os.Lstat(path); err == nil && !info.Mode().IsRegular() {
		return os.WriteFile(path, data, 0o644) // It may be a device or a pipe, or lead to one.
	}
	return files.Replace(path, data)
}

// Package plan defines the files that pass from `bazel build` to `bazel run`.
// The rules in k8s/private write them; docs/reference/formats.md describes them.
package plan

import (
	"encoding/json"
	"fmt"
	"os"

	"rules_k8s_stack/tools/internal/object/manifest"
)

// Version is the format of plans, recipes, environments and rendered units.
const Version = 1

// Plan lists everything that a runnable target deploys.
type Plan struct {
	Versioned
	// Root is the label of the target that was built.
	Root string `json:"root"`
	// FlagEnvironment is the label that //k8s:environment names, if any.
	FlagEnvironment string `json:"flag_environment,omitempty"`
	Nodes           []Node `json:"nodes"`
	// Instances contains each node once for every scope in which it is used.
	Instances []Instance `json:"instances"`
}

// Kind tells the rules apart.
type Kind string

// The kinds of node.
const (
	Unit    Kind = "unit"
	Objects Kind = "objects"
	Stack   Kind = "stack"
)

// Node is one target as it was declared.
type Node struct {
	Label string `json:"label"`
	Kind  Kind   `json:"kind"`
	// ID is the `id` attribute. Without one, the id is made from Module and Label.
	ID     string `json:"id,omitempty"`
	Module string `json:"module,omitempty"`

	// MovedFrom and Removed are those attributes as they were written. They name targets that no longer exist.
	MovedFrom []string `json:"moved_from,omitempty"`
	Removed   []string `json:"removed,omitempty"`

	// Variant is the environment that the target or one above it names, which a select() in it has seen.
	// Variants has those of its members and dependencies that differ, by label.
	Variant  string            `json:"variant,omitempty"`
	Variants map[string]string `json:"variants,omitempty"`

	Members []string `json:"members,omitempty"`
	Deps    []string `json:"deps,omitempty"`
	Ordered bool     `json:"ordered,omitempty"`

	// Environment is the label of the environment that the target names.
	Environment string `json:"environment,omitempty"`
	// Pins is the fixed destination: what the target names itself. The name is that of the stored field.
	Pins Destination `json:"pins"`

	// AsStack makes a unit that is in no stack behave like one: it waits and prunes.
	AsStack     bool   `json:"as_stack,omitempty"`
	Prune       bool   `json:"prune,omitempty"`
	Timeout     string `json:"timeout,omitempty"`
	MaxParallel int    `json:"max_parallel,omitempty"`
	// ReadyWhen maps KIND, KIND.GROUP or KIND/NAME to a CEL expression.
	ReadyWhen map[string]string `json:"ready_when,omitempty"`
	// RestartOnConfig rolls workloads when a ConfigMap or Secret that they use changes.
	RestartOnConfig bool `json:"restart_on_config,omitempty"`
	// Canary is set for a k8s_canary, whose first member is the unit that it wraps.
	Canary *Canary `json:"canary,omitempty"`
	// SkipValidation is set by a unit's `validate = False`.
	SkipValidation bool `json:"skip_validation,omitempty"`

	Recipe *File      `json:"recipe,omitempty"`
	Compat NodeCompat `json:"compat,omitzero"`
	// Keys contains the placeholders in the attributes. A renderer that ReadsVars can use any other.
	Keys      []string `json:"keys,omitempty"`
	ReadsVars bool     `json:"reads_vars,omitempty"`
}

// Scope is all that a unit's render depends on, beside its recipe.
type Scope struct {
	Environment string `json:"environment,omitempty"`
	Namespace   string `json:"namespace,omitempty"`
	ImageChroot string `json:"image_chroot,omitempty"`
}

// Instance is what the build made for a node in one scope.
type Instance struct {
	Label       string `json:"label"`
	Scope       Scope  `json:"scope"`
	Environment *File  `json:"environment,omitempty"`
	Stamps      []File `json:"stamps,omitempty"`
	Rendered    *File  `json:"rendered,omitempty"`
}

// Launch sits beside a runnable target and tells the applier what it is.
type Launch struct {
	Versioned
	// Workspace is the main repository's directory in the runfiles tree.
	Workspace string `json:"workspace"`
	Plan      File   `json:"plan"`
	Resolver  File   `json:"resolver"`
	// Verb is set for targets such as x.apply.
	Verb string `json:"verb,omitempty"`
	// Label is the target's, and Rules the canonical name of our repository. `dev` gives them to Bazel.
	Label string `json:"label,omitempty"`
	Rules string `json:"rules,omitempty"`
}

// File is a Bazel file by both of its paths.
type File struct {
	// Path is relative to the execution root, for actions.
	Path string `json:"path"`
	// Short is Bazel's short_path, for runfiles and messages.
	Short string `json:"short"`
}

// ByPath returns the file as runfiles have it where another environment's may have the same short path.
func (f File) ByPath() File { return File{Path: f.Path, Short: "../_configured/" + f.Path} }

// Locator finds a file on this machine.
type Locator func(File) string

// Versioned starts every file.
type Versioned struct {
	Version int `json:"version"`
}

func (v Versioned) version() int { return v.Version }

// Read decodes one of this package's files, and refuses a format it doesn't know.
func Read[T interface{ version() int }](path string) (*T, error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	var decoded T
	err = manifest.DecodeJSON(data, &decoded)
	// A newer format is the likelier cause of an error, so it is reported first.
	if found := decoded.version(); found != Version && json.Valid(data) {
		return nil, fmt.Errorf("%s has format version %d, but this release reads version %d; "+
			"use rules and binaries of one release", path, found, Version)
	}
	if err != nil {
		return nil, fmt.Errorf("reading %s: %w", path, err)
	}
	return &decoded, nil
}

package plan

import (
	"maps"
	"slices"
	"strings"

	"rules_k8s_stack/tools/internal/object/manifest"
)

// Recipe says how to render a unit, in any scope. Exactly one renderer is set.
type Recipe struct {
	Versioned
	// Files contains every input, for renderers that look files up by name.
	Files []File `json:"files,omitempty"`

	YAML      *YAML      `json:"yaml,omitempty"`
	Helm      *Helm      `json:"helm,omitempty"`
	Jsonnet   *Jsonnet   `json:"jsonnet,omitempty"`
	Kustomize *Kustomize `json:"kustomize,omitempty"`
	ConfigMap *ConfigMap `json:"configmap,omitempty"`
	Secret    *Secret    `json:"secret,omitempty"`
	// Compat goes with YAML, for a unit of rules_k8s's load path.
	Compat *Compat `json:"compat,omitempty"`

	Substitutions map[string]string `json:"substitutions,omitempty"`
	Images        []ImageInput      `json:"images,omitempty"`
	Pinning       Pinning           `json:"pinning"`
	IgnoreFields  []string          `json:"ignore_fields,omitempty"`
}

// YAML is the recipe of a k8s_object.
type YAML struct {
	Srcs []File `json:"srcs"`
}

// ImageInput is one entry of a unit's `images`.
type ImageInput struct {
	Key    string `json:"key"`
	Source File   `json:"source"`
	// Digest is a file that contains the image's digest.
	Digest File `json:"digest"`
}

// Pinning contains the options of image pinning.
type Pinning struct {
	AllowUnused bool `json:"allow_unused,omitempty"`
	KeepTag     bool `json:"keep_tag,omitempty"`
	Embedded    bool `json:"embedded,omitempty"`
	ImagePolicy
}

// Request asks the resolver for one unit in one scope.
type Request struct {
	Label       string            `json:"label"`
	Recipe      File              `json:"recipe"`
	Environment *File             `json:"environment,omitempty"`
	Stamps      map[string]string `json:"stamps,omitempty"`
	// Fixed contains the namespace and image_chroot that targets set.
	Fixed     Destination `json:"pins"`
	Overrides Overrides   `json:"overrides"`
	// DefaultNamespace is the kubeconfig's, which a build doesn't know.
	DefaultNamespace string `json:"default_namespace,omitempty"`
	// Sole is set if the target that is run is this unit, or a stack of only this unit.
	Sole bool `json:"sole,omitempty"`
	// Running is set under `bazel run`, where the runfiles can be read.
	Running bool `json:"running,omitempty"`
	// Live is set by a run that is connected, and asks for real values in place of markers.
	Live bool `json:"live,omitempty"`
	// Facts are the cluster's, in place of those that a build assumes.
	Facts *Facts `json:"facts,omitempty"`
	// Revision is a chart's .Release.Revision. Any above 1 is an upgrade.
	Revision int `json:"revision,omitempty"`
	// Answers are the cluster's, to the lookups that earlier renders left unanswered.
	Answers []manifest.Answer `json:"answers,omitempty"`
	// Generated contains the values that a deferred unit made up on earlier deploys.
	Generated map[string]string `json:"generated,omitempty"`
	// Strict makes a missing variable an error, not an incomplete render.
	Strict bool `json:"strict,omitempty"`
	// Unstamped is set if the build withholds the stamps, since none can reach the unit's objects.
	Unstamped bool `json:"unstamped,omitempty"`
}

// Batch is what the applier sends to the resolver to render again.
type Batch struct {
	Versioned
	Workspace string    `json:"workspace"`
	Requests  []Request `json:"requests"`
}

// Rendered is a unit's objects, with images pinned and namespaces as written.
type Rendered struct {
	Versioned
	Objects []manifest.Object `json:"objects"`
	Images  []Image           `json:"images,omitempty"`
	// ThirdParty is set if an image policy applies.
	ThirdParty ThirdParty `json:"third_party,omitzero"`
	// Incomplete says why there are no objects: a variable is missing.
	Incomplete string `json:"incomplete,omitempty"`
	// GuessedNamespace is set if the objects depend on a namespace that was not known.
	GuessedNamespace bool `json:"guessed_namespace,omitempty"`
	Deferral
	ChartRender
	// Warnings are for whoever builds or runs the unit.
	Warnings []string `json:"warnings,omitempty"`
	// Secret is set for a k8s_secret, whose one object has no values yet.
	Secret *SecretSources `json:"secret,omitempty"`
	// Config is set only in the objects of a revision, which have been placed already.
	Config []ConfigUse `json:"config,omitempty"`
	// Notes is text to show after an apply.
	Notes string `json:"notes,omitempty"`
}

// IsChart reports whether the unit is a helm_object.
func (r *Rendered) IsChart() bool {
	return r.Release != "" && !strings.HasPrefix(r.Release, SecretRelease)
}

// SecretRelease starts the Release of a k8s_secret, which no chart's can.
const SecretRelease = "secret/"

// Deferral is the part of a render that concerns values which only a deploy can give.
type Deferral struct {
	// Deferred lists the random, clock and lookup functions that a chart called. Unless
	// the request was live, the objects contain markers for their results.
	Deferred []string `json:"deferred,omitempty"`
	// Unanswered lists the lookups that the request has no answer to. A live request
	// gets no objects while there are any.
	Unanswered []manifest.Lookup `json:"unanswered,omitempty"`
	// Generated contains the values that the render made up, which the record must keep.
	Generated map[string]string `json:"generated,omitempty"`
	// Release is the name of the release that they belong to.
	Release string `json:"release,omitempty"`
	// Sensitive contains those values as they stand in the objects, to be kept out of sight.
	Sensitive []string `json:"sensitive,omitempty"`
}

// Draw is a value that a chart has made up. Deferral.Generated contains it as JSON.
type Draw struct {
	Value any `json:"value"`
	// Args is a digest of the arguments that the value was made from.
	Args string `json:"args,omitempty"`
	// Public marks a value that need not be hidden.
	Public bool `json:"public,omitempty"`
}

// Sensitive returns the texts to hide: the value, or the fields of a certificate.
func (d Draw) Sensitive() []string {
	if d.Public {
		return nil
	}
	switch value := d.Value.(type) {
	case string:
		return []string{value}
	case map[string]any:
		return slices.Collect(maps.Values(manifest.StringMap(value)))
	default:
		return nil
	}
}

// Image is an image that the objects refer to.
type Image struct {
	Repository string `json:"repository"`
	Tag        string `json:"tag,omitempty"`
	Digest     string `json:"digest"`
	Source     File   `json:"source"`
}

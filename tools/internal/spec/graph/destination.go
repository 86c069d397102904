package graph

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation"

	"rules_k8s_stack/tools/internal/spec/plan"
)

// This file works out where a target goes, and with which variables,
// from its environment, what targets fix, and the flags of a run.

// DestinationInputs are the settings that compete. Fixed beats Overrides, which beat the
// Environment.
type DestinationInputs struct {
	Environment *plan.Environment
	Overrides   plan.Overrides
	Fixed       plan.Destination
	Stamps      map[string]string
}

// Destination is a destination with its placeholders filled in.
type Destination struct {
	plan.Destination
	// Vars contains the environment's variables and those of --set.
	Vars map[string]string
	// Personal is set if Namespace is one developer's own.
	Personal bool
	// Users contains the values that were put into a personal namespace's name.
	Users []string

	stamps      map[string]string
	environment string
}

// ResolveDestination fills in the placeholders of the settings that win.
func ResolveDestination(in DestinationInputs) (Destination, error) {
	environment := cmp.Or(in.Environment, &plan.Environment{})
	r := Destination{
		Destination: mergeDestinations(mergeDestinations(environment.Destination, in.Overrides.Destination), in.Fixed),
		Vars:        map[string]string{},
		stamps:      in.Stamps,
		environment: environment.Label,
	}
	stampsOnly := Destination{stamps: in.Stamps, environment: environment.Label}
	for _, key := range slices.Sorted(maps.Keys(environment.Vars)) {
		if _, replaced := in.Overrides.Set[key]; replaced {
			continue
		}
		value, err := stampsOnly.expandSetting(fmt.Sprintf("vars[%q]", key), environment.Vars[key])
		if missing, is := errors.AsType[*MissingError](err); is {
			_, missing.Nested = environment.Vars[missing.Keys[0]]
			missing.Nested = missing.Nested || missing.Keys[0] == "namespace"
		}
		if err != nil {
			return Destination{}, err
		}
		r.Vars[key] = value
	}
	maps.Copy(r.Vars, in.Overrides.Set)

	template := r.Namespace
	for _, setting := range []struct {
		name  string
		value *string
	}{
		{"context", &r.Context}, {"cluster", &r.Cluster}, {"user", &r.User},
		{"namespace", &r.Namespace}, {"image_chroot", &r.ImageChroot},
	} {
		var err error
		if *setting.value, err = r.expandSetting(setting.name, *setting.value); err != nil {
			return Destination{}, err
		}
	}
	r.Personal = environment.Personal && (in.Fixed.Namespace == "" || in.Fixed.Namespace == environment.Namespace)
	if r.Personal && template == environment.Namespace {
		r.Namespace, r.Users = DNSLabel(r.Namespace), r.valuesIn(template)
	}
	if r.Namespace != "" && len(validation.IsDNS1123Label(r.Namespace)) > 0 {
		const rule = "%q is not a valid namespace: use at most 63 lower-case letters, digits and hyphens, with no hyphen at either end"
		if environment.Personal {
			return Destination{}, fmt.Errorf(rule, r.Namespace)
		}
		return Destination{}, fmt.Errorf(rule+"; a k8s_environment with `personal = True` makes any name valid", r.Namespace)
	}
	return r, nil
}

// mergeDestinations lays inner over outer. A context brings its own cluster and user, so
// naming one drops the outer ones.
func mergeDestinations(outer, inner plan.Destination) plan.Destination {
	if inner.Context != "" && inner.Context != outer.Context {
		outer.Cluster, outer.User = "", ""
	}
	return plan.Destination{
		Kubeconfig:  cmp.Or(inner.Kubeconfig, outer.Kubeconfig),
		Context:     cmp.Or(inner.Context, outer.Context),
		Cluster:     cmp.Or(inner.Cluster, outer.Cluster),
		User:        cmp.Or(inner.User, outer.User),
		Namespace:   cmp.Or(inner.Namespace, outer.Namespace),
		ImageChroot: cmp.Or(inner.ImageChroot, outer.ImageChroot),
	}
}

// Lookup finds a placeholder's value: a variable, else a workspace status key.
func (r Destination) Lookup(key string) (string, bool) {
	if value, found := r.Vars[key]; found {
		return value, true
	}
	value, found := r.stamps[key]
	return value, found
}

// Missing returns the error for keys that an attribute uses and Lookup lacks.
func (r Destination) Missing(attribute string, keys []string) *MissingError {
	return &MissingError{Attribute: attribute, Keys: keys, Environment: r.environment}
}

func (r Destination) expandSetting(attribute, text string) (string, error) {
	expanded, keys := plan.ExpandPlaceholders(text, r.Lookup)
	if len(keys) > 0 {
		missing := r.Missing(attribute, keys)
		missing.Fatal = slices.ContainsFunc(keys, isStatusKey)
		return "", missing
	}
	if text != "" && expanded == "" && !strings.HasPrefix(attribute, "vars") {
		return "", fmt.Errorf("%s = %q expands to nothing, so the kubeconfig's default would be used; give the placeholder a value",
			attribute, text)
	}
	return expanded, nil
}

func (r Destination) valuesIn(template string) []string {
	var values []string
	plan.ExpandPlaceholders(template, func(key string) (string, bool) {
		value, found := r.Lookup(key)
		values = append(values, value)
		return value, found
	})
	return values
}

// MissingError reports placeholders that have no value.
type MissingError struct {
	Attribute   string
	Keys        []string
	Environment string
	// Fatal is set if no other environment would help, so that a build should fail.
	Fatal bool
	// Nested is set if a variable uses a key that only units can: another variable, or the namespace.
	Nested bool
}

func (e *MissingError) Error() string {
	key := e.Keys[0]
	if e.Nested {
		return fmt.Sprintf("%s of %s uses {%s}, but a variable can contain only status keys and make variables; "+
			"write {%s} beside it in the unit's `substitutions`, `set` or `ext_strs`", e.Attribute, e.Environment, key, key)
	}
	var advice string
	switch {
	case isStatusKey(key):
		advice = "print it from --workspace_status_command, or add it to an environment's `vars`"
	case e.Environment == "":
		advice = "choose an environment whose `vars` has it, with `environment` or --@rules_k8s_stack//k8s:environment"
	default:
		advice = "add it to the `vars` of " + e.Environment
	}
	others := ""
	if len(e.Keys) > 1 {
		others = " (nor has {" + strings.Join(e.Keys[1:], "}, {") + "})"
	}
	return fmt.Sprintf(`%s uses {%s}, which has no value%s; %s, pass --set=%s=VALUE, or write \{%s} for the text itself`,
		e.Attribute, key, others, advice, key, key)
}

func isStatusKey(key string) bool { return key == strings.ToUpper(key) }

var notInLabel = regexp.MustCompile(`[^a-z0-9]+`)

// DNSLabel makes any text a valid namespace name. A valid name stays as it is.
// Any other gets a digest of the original, so that Jane.Doe and jane_doe differ.
func DNSLabel(text string) string {
	if text == "" || len(validation.IsDNS1123Label(text)) == 0 {
		return text
	}
	sum := sha256.Sum256([]byte(text))
	suffix := "-" + hex.EncodeToString(sum[:4])
	readable := notInLabel.ReplaceAllString(strings.ToLower(text), "-")
	readable = readable[:min(len(readable), validation.DNS1123LabelMaxLength-len(suffix))]
	return strings.TrimPrefix(strings.Trim(readable, "-")+suffix, "-")
}

package validate

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"rules_k8s_stack/tools/internal/base/spelling"
	"rules_k8s_stack/tools/internal/object/claim"
	"rules_k8s_stack/tools/internal/object/health"
	"rules_k8s_stack/tools/internal/object/hook"
	"rules_k8s_stack/tools/internal/object/manifest"
	"rules_k8s_stack/tools/internal/spec/configref"
)

const ourPrefix = "k8s-stack/"

// settings are the annotations that users write.
var settings = []string{
	Annotation, claim.KeepAnnotation, claim.ReplaceAnnotation, claim.IgnoreAnnotation, configref.HashSuffixAnnotation,
	configref.RestartAnnotation, health.ReadyWhenAnnotation, health.FailedWhenAnnotation,
}

// checkSpelling finds misspelt settings and hook events, and settings among the labels, which would silently do nothing.
func checkSpelling(object manifest.Object) (findings []finding) {
	for _, key := range slices.Sorted(maps.Keys(object.Annotations())) {
		if meant := nearestSetting(key); meant != "" && meant != key {
			findings = append(findings, finding{
				path("metadata.annotations").key(key), fmt.Sprintf("has no effect; did you mean %q?", meant),
			})
		}
	}
	for _, key := range slices.Sorted(maps.Keys(object.Labels())) {
		if meant := nearestSetting(key); meant != "" {
			findings = append(findings, finding{
				path("metadata.labels").key(key), fmt.Sprintf("has no effect; did you mean the annotation %q?", meant),
			})
		}
	}
	if err := hook.CheckSpelling(object); err != nil {
		findings = append(findings, finding{path("metadata.annotations").key(manifest.HookAnnotation), err.Error()})
	}
	return findings
}

// nearestSetting compares without the prefix, which would make all keys look alike.
func nearestSetting(key string) string {
	name, ours := strings.CutPrefix(key, ourPrefix)
	if !ours {
		return ""
	}
	var names []string
	for _, setting := range settings {
		names = append(names, strings.TrimPrefix(setting, ourPrefix))
	}
	if near := spelling.Nearest(name, names); near != "" {
		return ourPrefix + near
	}
	return ""
}

func checkReadiness(object manifest.Object) (findings []finding) {
	for _, annotation := range []string{health.ReadyWhenAnnotation, health.FailedWhenAnnotation} {
		if _, err := health.CompileExpression(object.Annotation(annotation)); err != nil {
			findings = append(findings, finding{path("metadata.annotations").key(annotation), err.Error()})
		}
	}
	return findings
}

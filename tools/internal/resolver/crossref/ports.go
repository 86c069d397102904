package crossref

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"rules_k8s_stack/tools/internal/object/manifest"
)

func (x *index) checkTargetPorts(service declared) (findings []finding) {
	if service.GroupKind() != manifest.Service || isAlias(service) {
		return nil
	}
	selector := manifest.StringMap(service.Content, "spec", "selector")
	selected := x.selected(service.home(), selector)
	if len(selected) == 0 || slices.ContainsFunc(selected, declared.optedOut) {
		return nil
	}
	owner := slices.IndexFunc(selected, func(workload declared) bool { return ownsAll(workload, selector) })
	for _, port := range service.root().entries("spec.ports") {
		name, names := port.text("targetPort"), portNames(selected, protocolOf(port))
		if _, err := strconv.Atoi(name); name == "" || err == nil || slices.Contains(names, name) || isOfAMesh(name) {
			continue
		}
		advice := "give that name to a " + protocolOf(port) + " port of their containers, or give the number"
		if len(names) > 0 {
			advice = choices(name, names)
		}
		findings = append(findings, finding{
			field:   port.path("targetPort"),
			message: fmt.Sprintf("the pods of %s have no port named %q; %s", selected[max(owner, 0)].title(), name, advice),
			certain: owner >= 0 && allFinal(selected) && !slices.ContainsFunc(selected, asksForSidecar),
		})
	}
	return findings
}

// isAlias reports whether a Service is only a name in the DNS, whose ports mean nothing.
func isAlias(service declared) bool {
	return manifest.String(service.Content, "spec", "type") == "ExternalName"
}

// selected returns the objects whose pods have all of some labels.
func (x *index) selected(in home, selector map[string]string) (candidates []declared) {
	for i, key := range slices.Sorted(maps.Keys(selector)) {
		if having := x.labelled[podLabel{in, key, selector[key]}]; i == 0 || len(having) < len(candidates) {
			candidates = having
		}
	}
	return slices.DeleteFunc(slices.Clone(candidates), func(d declared) bool { return !includes(d.podLabels(), selector) })
}

func includes(labels, wanted map[string]string) bool {
	for key, value := range wanted {
		if found, has := labels[key]; !has || found != value {
			return false
		}
	}
	return true
}

// ownsAll reports whether a workload claims every pod that a selector can match. Workloads'
// selectors must not overlap, so then no pod from outside the graph can be meant.
func ownsAll(workload declared, selector map[string]string) bool {
	own := manifest.StringMap(workload.Content, "spec", "selector", "matchLabels")
	return manifest.IsWorkload(workload.GroupKind()) && len(own) > 0 && includes(selector, own) &&
		len(manifest.Maps(workload.Content, "spec", "selector", "matchExpressions")) == 0
}

func protocolOf(port located) string { return cmp.Or(port.text("protocol"), "TCP") }

// portNames leaves out the init containers that end before a pod serves.
func portNames(workloads []declared, protocol string) (names []string) {
	for _, workload := range workloads {
		sidecars := slices.DeleteFunc(workload.pod().entries("spec.initContainers"), func(container located) bool {
			return container.text("restartPolicy") != "Always"
		})
		for _, container := range append(workload.pod().entries("spec.containers"), sidecars...) {
			for _, port := range container.entries("ports") {
				if name := port.text("name"); name != "" && protocolOf(port) == protocol {
					names = append(names, name)
				}
			}
		}
	}
	return names
}

// asksForSidecar reports whether a webhook seems to be asked for a container, which may bring ports.
func asksForSidecar(workload declared) bool {
	marks := manifest.StringMap(workload.pod().value, "metadata", "annotations")
	maps.Copy(marks, workload.podLabels())
	for key, value := range marks {
		asks := strings.Contains(key, "inject") || strings.Contains(key, "sidecar") || key == "dapr.io/enabled"
		if asks && value != "false" && value != "disabled" {
			return true
		}
	}
	return false
}

// isOfAMesh knows the ports of the proxies that a namespace's label adds, with no sign on the pod.
func isOfAMesh(name string) bool {
	return strings.Contains(name, "envoy") || strings.HasPrefix(name, "linkerd-")
}

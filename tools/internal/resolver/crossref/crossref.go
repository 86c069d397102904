// Package crossref finds the references between a graph's objects that lead nowhere. No
// API server refuses those: the pod fails to start, or the traffic goes astray.
//
// A graph may be part of a larger one, and a cluster contains more than either. So an object
// that is absent is never an error: only one that is here, and lacks what is asked of it.
package crossref

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"rules_k8s_stack/tools/internal/base/spelling"
	"rules_k8s_stack/tools/internal/object/manifest"
	"rules_k8s_stack/tools/internal/resolver/validate"
	"rules_k8s_stack/tools/internal/spec/graph"
)

// Report separates what is wrong in any cluster from what something outside the graph could make right.
type Report struct {
	Failures, Warnings []validate.Failure
}

// Err lists every failure, or is nil.
func (r Report) Err() (err error) {
	for _, failure := range r.Failures {
		err = errors.Join(err, failure)
	}
	if err != nil {
		err = fmt.Errorf("%w\nIf the cluster provides what is missing, annotate either object with %s: \"false\", "+
			"or set `validate = False` on its target", err, validate.Annotation)
	}
	return err
}

// finding is a reference that leads nowhere.
type finding struct {
	field, message string
	// certain is set if nothing outside the graph could make it right.
	certain bool
}

// Check follows the references of the placed units' objects. With selects, it follows only
// those of some objects; the others can still be referred to.
func Check(units []*graph.Node, selects func(*graph.Node, manifest.Object) bool) (report Report) {
	x := newIndex(units)
	for _, d := range x.all {
		if d.optedOut() || (selects != nil && !selects(d.unit, d.Object)) {
			continue
		}
		for _, found := range slices.Concat(x.checkKeys(d), x.checkTargetPorts(d), x.checkRoutes(d), x.checkAutoscaler(d)) {
			failure := validate.Failure{
				Unit: d.unit.Name(), APIVersion: d.APIVersion(), ID: d.ID(),
				Problems: []validate.Problem{{Source: d.Source, Field: found.field, Message: found.message}},
			}
			if found.certain && d.isFinal() {
				report.Failures = append(report.Failures, failure)
			} else {
				report.Warnings = append(report.Warnings, failure)
			}
		}
	}
	return Report{validate.ByObject(report.Failures), validate.ByObject(report.Warnings)}
}

// choices names the likely slip, or else all that there is, within reason.
func choices(wanted string, present []string) string {
	const most = 8
	present = slices.Compact(slices.Sorted(slices.Values(present)))
	if near := spelling.Nearest(wanted, present); near != "" {
		return fmt.Sprintf("did you mean %q?", near)
	}
	if len(present) > most {
		present = append(present[:most], "…")
	}
	return "add it there, or use one of: " + strings.Join(present, ", ")
}

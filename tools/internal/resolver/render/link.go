package render

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"rules_k8s_stack/tools/internal/object/manifest"
	"rules_k8s_stack/tools/internal/resolver/crossref"
	"rules_k8s_stack/tools/internal/resolver/validate"
	"rules_k8s_stack/tools/internal/spec/graph"
	"rules_k8s_stack/tools/internal/spec/place"
	"rules_k8s_stack/tools/internal/spec/plan"
)

// This file joins the rendered units of a plan into the one file that
// `bazel build` gives.

// Link prints the objects in apply order, unless a reference between them leads nowhere. A plan
// that lacks a variable for want of an environment gives only a comment that says so.
func Link(w io.Writer, p *plan.Plan, locate plan.Locator) (warnings []validate.Failure, err error) {
	g, placement, err := placeBuilt(w, p, locate)
	if g == nil {
		return nil, err
	}
	report := crossref.Check(g.Units(), nil)
	if err := report.Err(); err != nil {
		return report.Warnings, err
	}
	if err := writeDeferred(w, g); err != nil {
		return nil, err
	}
	everything := func(*graph.Node, manifest.Object) bool { return true }
	return report.Warnings, manifest.WriteYAML(w, placement.InOrder(g, everything))
}

// CheckReferences makes Link's check of references and no other. Whatever else is wrong
// with the plan is for the run to report, if it bears on the verb.
func CheckReferences(p *plan.Plan, locate plan.Locator) crossref.Report {
	if g, _, _ := placeBuilt(io.Discard, p, locate); g != nil {
		return crossref.Check(g.Units(), nil)
	}
	return crossref.Report{}
}

// placeBuilt places the renders of a plan. Where it returns neither a graph nor an error, it has written why.
func placeBuilt(w io.Writer, p *plan.Plan, locate plan.Locator) (*graph.Graph, *place.Placement, error) {
	g, err := graph.Build(p, graph.Options{Locate: locate})
	if missing, ok := errors.AsType[*graph.MissingError](err); ok && !missing.Fatal {
		return nil, nil, writeIncomplete(w, err.Error())
	}
	if err != nil {
		return nil, nil, failOrDefer(w, p, err)
	}
	for _, unit := range g.Units() {
		if err := unit.ReadBuilt(locate); err != nil {
			return nil, nil, err
		}
		if reason := unit.Rendered.Incomplete; reason != "" {
			return nil, nil, writeIncomplete(w, unit.Name()+": "+reason)
		}
	}
	if err := graph.Refusals(g.Units()); err != nil {
		return nil, nil, err
	}
	placement, err := place.Objects(g, nil)
	if err != nil {
		return nil, nil, failOrDefer(w, p, err)
	}
	return g, placement, nil
}

// failOrDefer leaves an error to the run, for a target of rules_k8s's load paths. An
// unknown key in a destination is the one thing that failed their builds.
func failOrDefer(w io.Writer, p *plan.Plan, err error) error {
	_, missing := errors.AsType[*graph.MissingError](err)
	if !missing && slices.ContainsFunc(p.Nodes, func(node plan.Node) bool { return node.Label == p.Root && node.Compat.FailLate }) {
		return writeIncomplete(w, err.Error())
	}
	return err
}

func writeDeferred(w io.Writer, g *graph.Graph) error {
	var header strings.Builder
	for _, unit := range g.Units() {
		if failure := unit.Rendered.Failure; failure != "" {
			fmt.Fprintf(&header, "# %s is left out: its chart needs a cluster.\n#   %s\n", unit.Name(), strings.ReplaceAll(failure, "\n", "\n#   "))
		} else if calls := unit.Rendered.Deferred; len(calls) > 0 {
			fmt.Fprintf(&header, "# %s is deferred: its chart calls %s.\n", unit.Name(), strings.Join(calls, ", "))
		}
	}
	if header.Len() > 0 {
		header.WriteString("# The results are known only at deploy time, so this file contains dummy values instead.\n" +
			"# Do not deploy this file; run the target's `apply`.\n")
	}
	_, err := io.WriteString(w, header.String())
	return err
}

func writeIncomplete(w io.Writer, reason string) error {
	_, err := fmt.Fprintf(w, "# Not rendered.\n# %s\n", strings.ReplaceAll(reason, "\n", "\n# "))
	return err
}

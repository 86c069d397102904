package report

import (
	"fmt"
	"slices"
	"strings"

	"rules_k8s_stack/tools/internal/applier/decide"
	"rules_k8s_stack/tools/internal/applier/event"
	"rules_k8s_stack/tools/internal/spec/graph"
)

// This file has the rule that keeps output short: many things that were left alone for one reason share a line.

// few is how many of them still get a line each, and how many the shared line names.
const few = 3

const aliases = "aliases of borrowed Services"

// fold returns a group for each line, in order. Items share one if more than a few have their key, and that is not zero.
func fold[T any, K comparable](items []T, keyOf func(T) K) (groups [][]T) {
	var none K
	alike := map[K][]T{}
	for _, item := range items {
		if key := keyOf(item); key != none {
			alike[key] = append(alike[key], item)
		}
	}
	placed := map[K]bool{}
	for _, item := range items {
		if key := keyOf(item); len(alike[key]) <= few {
			groups = append(groups, []T{item})
		} else if !placed[key] {
			placed[key], groups = true, append(groups, alike[key])
		}
	}
	return groups
}

// nameSome names a few of a group, the same ones in whichever order they came.
func nameSome[T any](group []T, name func(T) string) string {
	var names []string
	for _, item := range group {
		names = append(names, oneLine(name(item)))
	}
	slices.Sort(names)
	return decide.ListSome(names, few)
}

// likeness is what objects that share a line have in common.
type likeness struct {
	action event.Action
	reason string
}

// likenessOf is zero for an object that always has its own line. Aliases are our means of borrowing, and nothing that the user declared.
func likenessOf(object event.Object) likeness {
	switch {
	case object.Action == event.Skipped:
		return likeness{object.Action, object.Reason}
	case object.Unit == graph.AliasesID && object.Action != event.Failed && !object.Drift:
		return likeness{object.Action, aliases}
	}
	return likeness{}
}

// groupLine tells of objects that are alike.
func groupLine(group []event.Object, style palette, suffix string) string {
	like, noun := likenessOf(group[0]), "objects"
	if len(group) == 1 {
		noun = "object"
	}
	return fmt.Sprintf("%d %s %s%s: %s", len(group), noun, style.paint(actionColors[like.action], string(like.action)),
		inBrackets(like.reason, suffix), nameSome(group, kubectlName))
}

// inBrackets lists the notes that are not empty, after a space.
func inBrackets(notes ...string) string {
	if notes = slices.DeleteFunc(notes, func(note string) bool { return note == "" }); len(notes) == 0 {
		return ""
	}
	return " (" + printable(strings.Join(notes, "; ")) + ")"
}

// listObjects prints objects' lines. A shared line goes to stderr, since scripts read stdout as they would kubectl's.
// The caller holds the mutex.
func (p *Printer) listObjects(objects []event.Object, suffix string) {
	borrowed := map[string][]event.Object{}
	var reasons []string
	var own []event.Object
	for _, object := range objects {
		if !object.Observed {
			own = append(own, object)
		} else if borrowed[object.Reason] = append(borrowed[object.Reason], object); len(borrowed[object.Reason]) == 1 {
			reasons = append(reasons, object.Reason)
		}
	}
	for _, group := range fold(own, likenessOf) {
		if len(group) == 1 {
			p.line(p.Out, objectLine(group[0], p.outStyle, suffix))
		} else {
			p.line(p.Err, groupLine(group, p.errStyle, suffix))
		}
	}
	for _, reason := range reasons {
		if !p.explained[reason] {
			p.line(p.Err, groupLine(borrowed[reason], p.errStyle, suffix))
		}
	}
}

// releaseObjects prints the objects that were held back. The caller holds the mutex.
func (p *Printer) releaseObjects() {
	p.listObjects(p.heldObjects, "")
	p.heldObjects = nil
}

package main

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"go.starlark.net/starlark"
	"go.starlark.net/starlarkstruct"
	"go.starlark.net/syntax"
)

// A symbol is one public name.
type symbol struct {
	name, kind, doc, returns string
	at                       syntax.Position
	rows                     []row
	// shared has the titles of the attribute sets that it takes beside rows.
	shared []string
}

// A row is an attribute, a parameter or a provider's field.
type row struct {
	name, kind, fallback, doc string
	required                  bool
	at                        syntax.Position
}

// hidden starts the documentation of an attribute that users must not pass.
const hidden = "Set by the macro"

// verbsFile defines user_rule_with_verbs, whose parameters a macro offers by naming them under **kwargs.
const verbsFile = "k8s/private/verbs.bzl"

var quoted = regexp.MustCompile("`(\\w+)`")

// describe returns the symbols that an exported value stands for: none for a constant,
// several for a struct or a module extension.
func (e *evaluator) describe(name string, value starlark.Value) []symbol {
	var symbols []symbol
	switch value := value.(type) {
	case *starlark.Function:
		symbols = append(symbols, e.function(name, value))
	case *starlarkstruct.Struct:
		for _, field := range value.AttrNames() {
			member, _ := value.Attr(field) // AttrNames has listed it
			symbols = append(symbols, e.describe(name+"."+field, member)...)
		}
	case *call:
		if !slices.Contains([]string{"aspect", "module_extension", "provider", "repository_rule", "rule", "tag_class"}, value.name) {
			return nil
		}
		rows := append(attributeRows(value.kwargs["attrs"]), fields(value)...)
		symbols = append(symbols, symbol{
			name: name, kind: strings.ReplaceAll(value.name, "_", " "), doc: docOf(value), at: value.at, rows: rows,
		})
		tags := entries(value.kwargs["tag_classes"])
		for _, tag := range tags.Keys() {
			symbols = append(symbols, e.describe(name+"."+tag, tags[tag])...)
		}
	}
	return symbols
}

func docOf(c *call) string {
	if c.name == "provider" && len(c.args) > 0 {
		return dedent(text(c.args[0]))
	}
	return dedent(text(c.kwargs["doc"]))
}

func attributeRows(dict starlark.Value) (rows []row) {
	attrs := entries(dict)
	for _, name := range attrs.Keys() {
		attr, ok := attrs[name].(*call)
		if !ok || strings.HasPrefix(name, "_") || strings.HasPrefix(docOf(attr), hidden) {
			continue
		}
		rows = append(rows, row{
			name:     name,
			kind:     strings.TrimPrefix(attr.name, "attr."),
			fallback: shownDefault(attr.kwargs["default"]),
			doc:      docOf(attr),
			required: attr.kwargs["mandatory"] == starlark.True,
			at:       attr.at,
		})
	}
	return rows
}

func fields(provider *call) (rows []row) {
	docs := entries(provider.kwargs["fields"])
	if names, ok := provider.kwargs["fields"].(*starlark.List); ok {
		for name := range names.Elements() {
			docs[text(name)] = starlark.None
		}
	}
	for _, name := range docs.Keys() {
		rows = append(rows, row{name: name, doc: text(docs[name]), at: provider.at})
	}
	return rows
}

// shownDefault is "" for a default that is empty, zero or false.
func shownDefault(value starlark.Value) string {
	if value == nil || !value.Truth() {
		return ""
	}
	return value.String()
}

// function describes a function, or a macro together with the rule that it wraps.
func (e *evaluator) function(name string, f *starlark.Function) symbol {
	doc := parseDocstring(f.Doc())
	s := symbol{name: name, kind: "function", doc: doc.description, returns: doc.returns, at: f.Position(), rows: parameters(f)}
	if f.NumParams() == 0 {
		return s
	}
	if first, _ := f.Param(0); first == "name" && doc.returns == "" {
		s.kind = "macro"
	}
	if !f.HasKwargs() {
		return s
	}

	// The documentation of **kwargs says where they go.
	last := len(s.rows) - 1
	var wrapped, verbs []row
	for _, match := range quoted.FindAllStringSubmatch(s.rows[last].doc, -1) {
		if rule, ok := f.Globals()[match[1]].(*call); ok && rule.name == "rule" {
			wrapped = append(wrapped, attributeRows(rule.kwargs["attrs"])...)
		} else {
			verbs = append(verbs, e.verbParameter(match[1])...)
		}
	}
	if len(wrapped) > 0 {
		s.rows = merge(s.rows[:last], append(wrapped, verbs...))
	}
	return s
}

// verbParameter returns the parameter of user_rule_with_verbs that has a name, if there is one.
func (e *evaluator) verbParameter(name string) []row {
	withVerbs, ok := e.modules[verbsFile]["user_rule_with_verbs"].(*starlark.Function)
	if !ok {
		return nil
	}
	return slices.DeleteFunc(parameters(withVerbs), func(r row) bool { return r.name != name })
}

func parameters(f *starlark.Function) (rows []row) {
	docs := parseDocstring(f.Doc()).args
	for i := range f.NumParams() {
		name, at := f.Param(i)
		r := row{name: name, doc: docs[name], fallback: shownDefault(f.ParamDefault(i)), required: f.ParamDefault(i) == nil, at: at}
		if f.HasKwargs() && i == f.NumParams()-1 {
			r.name, r.required = "**"+name, false
		}
		rows = append(rows, r)
	}
	return rows
}

// merge joins a macro's parameters with the attributes that it passes on, and puts `name` first.
// Where both have a name, the macro decides the default and the rule has the type.
func merge(own, passed []row) []row {
	for _, r := range passed {
		if i := slices.IndexFunc(own, func(o row) bool { return o.name == r.name }); i >= 0 {
			own[i].kind, own[i].doc = r.kind, r.doc
		} else {
			own = append(own, r)
		}
	}
	slices.SortFunc(own[1:], byName)
	return own
}

func byName(a, b row) int { return cmp.Compare(a.name, b.name) }

// undocumented returns an error for each part of s that lacks documentation.
func (s symbol) undocumented() (problems []error) {
	if s.doc == "" {
		problems = append(problems, fmt.Errorf("%s: %s has no documentation", s.at, s.name))
	}
	for _, r := range s.rows {
		if r.doc == "" {
			problems = append(problems, fmt.Errorf("%s: %s of %s has no documentation", r.at, r.name, s.name))
		}
	}
	return problems
}

package main

import "slices"

// An attributeSet is attributes that many rules take. The page lists them once.
type attributeSet struct {
	title, doc string
	// file defines the dict called variable. Attributes of an earlier set are left out of it.
	file, variable string
	// parameters are those of user_rule_with_verbs that the macros take along with these.
	parameters []string
	rows       []row
}

var attributeSets = []attributeSet{
	{
		title: "Destination attributes", doc: "These say where objects and images go.",
		file: "k8s/private/destination.bzl", variable: "DESTINATION_ATTRS",
	},
	{
		title: "Target attributes", doc: "Every unit, group and stack takes these.",
		file: "k8s/private/target.bzl", variable: "TARGET_ATTRS", parameters: []string{"args", "verbs"},
	},
	{
		title: "Image policy attributes", doc: "These apply to third-party images, which Bazel does not build.",
		file: "k8s/private/image_policy.bzl", variable: "IMAGE_POLICY_ATTRS",
	},
	{
		title: "Unit attributes", doc: "Every rule that renders objects takes these.",
		file: "k8s/private/unit.bzl", variable: "UNIT_ATTRS", parameters: []string{"images"},
	},
}

// sharedAttributes returns the sets that the loaded files define, with their rows.
func (e *evaluator) sharedAttributes() (sets []attributeSet) {
	var listed []row
	for _, set := range attributeSets {
		set.rows = without(attributeRows(e.modules[set.file][set.variable]), listed)
		for _, name := range set.parameters {
			set.rows = append(set.rows, e.verbParameter(name)...)
		}
		if len(set.rows) > 0 {
			slices.SortFunc(set.rows, byName)
			sets, listed = append(sets, set), append(listed, set.rows...)
		}
	}
	return sets
}

// share replaces the rows that s has from a set by that set's title. A row that s defines anew stays.
func (s *symbol) share(sets []attributeSet) {
	if s.kind == "function" {
		return
	}
	for _, set := range sets {
		if own := without(s.rows, set.rows); len(own) < len(s.rows) {
			s.rows, s.shared = own, append(s.shared, set.title)
		}
	}
}

func without(rows, unwanted []row) []row {
	return slices.DeleteFunc(slices.Clone(rows), func(r row) bool { return slices.Contains(unwanted, r) })
}

// Package command writes the commands that messages tell the user to run. Each must work as printed.
package command

import (
	"regexp"
	"slices"
	"strings"
)

// Line is how this run was started. The zero value prints a command from its verb on.
type Line struct {
	// Program returns the words before the verb. Finding them may take reading a plan, which most runs need not pay for.
	Program func() []string
	// Plain has those of the applier by itself, with no target.
	Plain []string
	// Flags say which target is meant and where it is, each as --NAME=VALUE.
	Flags []string
}

// For returns the command that runs a verb on this run's target. A --NAME=VALUE among args replaces the run's.
func (l Line) For(verb string, args ...string) string {
	var program, given []string
	if l.Program != nil {
		program = l.Program()
	}
	for _, arg := range args {
		given = append(given, nameOf(arg))
	}
	return Join(slices.Concat(program, []string{verb}, args, l.Without(given...).Flags)...)
}

// ForRecord is For on a target that is known from its record, and so needs no sources.
func (l Line) ForRecord(id, namespace, verb string, args ...string) string {
	args = append(slices.Clip(args), "--id="+id)
	if namespace != "" {
		args = append(args, "--namespace="+namespace)
	}
	return l.Without("filename").For(verb, args...)
}

// With returns the line with more flags.
func (l Line) With(flags ...string) Line {
	l.Flags = slices.Concat(l.Flags, flags)
	return l
}

// Without returns the line less the flags of some names.
func (l Line) Without(names ...string) Line {
	l.Flags = slices.DeleteFunc(slices.Clone(l.Flags), func(flag string) bool { return slices.Contains(names, nameOf(flag)) })
	return l
}

// Standalone returns a line that has no target and no environment, only the flags that lead to a cluster.
func (l Line) Standalone(cluster []string) Line {
	return Line{Program: func() []string { return l.Plain }, Plain: l.Plain, Flags: cluster}
}

// nameOf returns "" for a word that is no flag.
func nameOf(word string) string {
	flag, isFlag := strings.CutPrefix(word, "--")
	if !isFlag {
		return ""
	}
	name, _, _ := strings.Cut(flag, "=")
	return name
}

// Kubectl returns a command of kubectl's, with the flags that lead to a cluster.
func Kubectl(cluster []string, args ...string) string {
	return Join(slices.Concat([]string{"kubectl"}, args, cluster)...)
}

// A shell expands a tilde only at the start of a word. Bazel 7 has one in the names of repositories.
var plainWord = regexp.MustCompile(`^[\w@%+:,./-][\w@%+=:,./~-]*$`)

// Join quotes words so that a shell reads them back.
func Join(words ...string) string {
	quoted := slices.Clone(words)
	for i, word := range words {
		if !plainWord.MatchString(word) {
			quoted[i] = "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
		}
	}
	return strings.Join(quoted, " ")
}

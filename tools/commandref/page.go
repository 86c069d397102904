// Package commandref writes docs/reference/commands.md from the programs' commands. It is no program, since a release
// ships all those under tools: its test compares the page, and with -update rewrites it.
package commandref

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	devcluster "rules_k8s_stack/tools/devcluster/cli"
	applier "rules_k8s_stack/tools/internal/applier/cli"
	"rules_k8s_stack/tools/internal/base/usage"
	resolver "rules_k8s_stack/tools/internal/resolver/cli"
)

// divider ends the part of the page that is written by hand.
const divider = "<!-- ./dev tidy writes the rest of this page from the programs' help. -->\n"

// Update returns the page with all below the divider written anew.
func Update(current string) (string, error) {
	head, _, found := strings.Cut(current, divider)
	if !found {
		return "", fmt.Errorf("the page lacks the line %s", divider)
	}
	p, root := &page{}, applier.Commands()
	p.WriteString(head + divider)
	for _, group := range root.Groups() {
		p.block("## " + group.Title)
		for _, verb := range root.Commands() {
			if verb.GroupID == group.ID {
				p.verb(verb)
			}
		}
	}
	p.sharedFlags(root)
	p.program(resolver.Commands())
	p.program(devcluster.Commands())
	return p.String(), nil
}

type page struct{ strings.Builder }

func (p *page) block(text string) { p.WriteString("\n" + text + "\n") }

func (p *page) table(first, second string, rows []usage.Row) {
	p.block("| " + first + " | " + second + " |\n|---|---|")
	for _, row := range rows {
		fmt.Fprintf(p, "| `%s` | %s |\n", row.Name, withCode(row.Text))
	}
}

func (p *page) verb(verb *cobra.Command) {
	p.block("### " + verb.Name())
	text := withCode(usage.Description(verb))
	if verb.Use != verb.Name() {
		text = "`" + verb.Use + "`: " + text
	}
	for _, alias := range verb.Aliases {
		text += " `" + alias + "` is an alias."
	}
	p.block(text)
	for _, flags := range usage.FlagTables(verb.Flags()) {
		if flags.Heading == usage.OwnFlags {
			p.table("Flag", "Meaning", flags.Rows)
		}
	}
}

// sharedFlags lists each as apply has it, and adds those that bear only on other verbs.
func (p *page) sharedFlags(root *cobra.Command) {
	p.block("## Shared flags")
	p.block("`VERB --help-all` lists those that bear on a verb.")
	apply, _, _ := root.Find([]string{"apply"})
	var shared []usage.Table
	for _, verb := range append([]*cobra.Command{apply}, root.Commands()...) {
		for _, flags := range usage.FlagTables(verb.Flags()) {
			if flags.Heading != usage.OwnFlags {
				shared = merge(shared, flags)
			}
		}
	}
	for _, flags := range shared {
		p.table(flags.Heading, "Meaning", flags.Rows)
	}
}

func merge(tables []usage.Table, more usage.Table) []usage.Table {
	at := slices.IndexFunc(tables, func(t usage.Table) bool { return t.Heading == more.Heading })
	if at < 0 {
		return append(tables, more)
	}
	for _, row := range more.Rows {
		// A verb may lack the shorthand.
		if !slices.ContainsFunc(tables[at].Rows, func(known usage.Row) bool { return strings.HasSuffix(known.Name, row.Name) }) {
			tables[at].Rows = append(tables[at].Rows, row)
		}
	}
	return tables
}

func (p *page) program(root *cobra.Command) {
	p.block("## " + root.Name())
	p.block(root.Short + ". `COMMAND --help` lists the flags.")
	var rows []usage.Row
	for _, command := range root.Commands() {
		if command.IsAvailableCommand() {
			rows = append(rows, usage.Row{Name: root.Name() + " " + command.Use, Text: command.Short})
		}
	}
	p.table("Command", "Does", rows)
}

// code matches what a help text has in plain, and the manual in backquotes.
var code = regexp.MustCompile(`--[a-z-]+(=\w+)?|\$\w+|\w+://\w+|\bk8s_\w+`)

func withCode(text string) string { return code.ReplaceAllString(text, "`$0`") }

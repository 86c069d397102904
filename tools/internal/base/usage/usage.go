// Package usage lays out the help of our programs. --help shows on one screen what most people use, and --help-all shows the rest too.
package usage

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

// AllFlag is the name of the flag that asks for the full help.
const AllFlag = "help-all"

const commonKey = "common"

// Install makes root, and every command below it, print its help in this way.
func Install(root *cobra.Command) {
	var help, all bool
	root.PersistentFlags().BoolVarP(&help, "help", "h", false, "")
	root.PersistentFlags().BoolFunc(AllFlag, "", func(string) error {
		help, all = true, true
		return nil
	})
	root.PersistentFlags().VisitAll(func(flag *pflag.Flag) { flag.Hidden = true })
	root.SetHelpFunc(func(command *cobra.Command, _ []string) {
		_, _ = fmt.Fprint(command.OutOrStdout(), helpOf(command, all))
	})
}

// Common limits a command's --help to the named flags or subcommands, in that order.
func Common(command *cobra.Command, names ...string) {
	if command.Annotations == nil {
		command.Annotations = map[string]string{}
	}
	command.Annotations[commonKey] = strings.Join(names, " ")
}

// Description returns the sentences that say what a command does.
func Description(command *cobra.Command) string { return cmp.Or(command.Long, command.Short+".") }

func helpOf(command *cobra.Command, all bool) string {
	synopsis := strings.TrimSuffix(command.UseLine(), " [flags]")
	if command.HasAvailableSubCommands() {
		synopsis += " COMMAND"
	}
	parts := []string{paragraph(Description(command)), "Usage: " + synopsis + " [flags]"}
	if command.HasExample() {
		parts = append(parts, "Examples:\n"+command.Example)
	}
	common, limited := command.Annotations[commonKey]
	if names := strings.Fields(common); limited && !all {
		parts = append(parts, shortLists(command, names)...)
	} else {
		parts = append(parts, fullLists(command)...)
	}
	return strings.Join(parts, "\n\n") + "\n"
}

func fullLists(command *cobra.Command) (parts []string) {
	for _, listed := range slices.Concat(commandTables(command), FlagTables(command.Flags())) {
		parts = append(parts, listed.String())
	}
	if command.HasAvailableSubCommands() {
		parts = append(parts, "Run COMMAND --help for a command's examples and flags.")
	}
	return parts
}

func shortLists(command *cobra.Command, names []string) []string {
	if !command.HasAvailableSubCommands() {
		flags := Table{Heading: "Common flags", column: flagColumn}
		for _, name := range names {
			flags.Rows = append(flags.Rows, flagRow(command.Flags().Lookup(name)))
		}
		return []string{flags.String(), "Run with --" + AllFlag + " to see all flags."}
	}
	commands := Table{Heading: "Common commands", column: commandColumn, Rows: make([]Row, len(names))}
	var others []string
	for _, listed := range commandTables(command) {
		for _, row := range listed.Rows {
			if at := slices.Index(names, row.Name); at >= 0 {
				commands.Rows[at] = row
			} else {
				others = append(others, row.Name)
			}
		}
	}
	slices.Sort(others)
	return []string{
		commands.String(), paragraph("Other commands: " + strings.Join(others, ", ")),
		"Run COMMAND --help for a command's examples and flags, or --" + AllFlag + " to describe all commands.",
	}
}

// commandTables lists subcommands under the titles of their cobra groups.
func commandTables(parent *cobra.Command) (tables []Table) {
	for _, group := range slices.Concat(parent.Groups(), []*cobra.Group{{Title: "Commands"}}) {
		listed := Table{Heading: group.Title, column: commandColumn}
		for _, command := range parent.Commands() {
			if command.IsAvailableCommand() && command.GroupID == group.ID {
				listed.Rows = append(listed.Rows, Row{Name: command.Name(), Text: command.Short})
			}
		}
		if len(listed.Rows) > 0 {
			tables = append(tables, listed)
		}
	}
	return tables
}

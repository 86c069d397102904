package usage

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/spf13/cobra"
)

func program(t *testing.T) *cobra.Command {
	run := func(*cobra.Command, []string) { t.Error("a request for help ran the command") }
	copying := &cobra.Command{Use: "copy FILE", Short: "Copy a file", Example: "  files copy a.txt", Run: run}
	set := copying.Flags()
	set.SortFlags = false
	set.Bool("quiet", false, "print nothing")
	set.String("check", "", "`how` to check the copy")
	set.Lookup("check").NoOptDefVal = "size"
	set.StringP("to", "t", "here", "the `directory` into which the file goes, which is made first if it is missing")
	Under("Where", set.Lookup("to"))
	set.Bool("secret", false, "")
	set.Lookup("secret").Hidden = true
	Common(copying, "quiet")

	root := &cobra.Command{Use: "files", Short: "Handle files", CompletionOptions: cobra.CompletionOptions{DisableDefaultCmd: true}}
	root.AddCommand(copying, &cobra.Command{Use: "shred", Short: "Destroy a file", Run: run})
	Common(root, "copy")
	Install(root)
	return root
}

func TestHelp(t *testing.T) {
	const copyHead = "Copy a file.\n\nUsage: files copy FILE [flags]\n\nExamples:\n  files copy a.txt\n"
	const rootHead = "Handle files.\n\nUsage: files COMMAND [flags]\n"
	for line, want := range map[string]string{
		"copy --help": copyHead + `
Common flags:
  --quiet                   print nothing

Run with --help-all to see all flags.
`,
		"copy --help-all": copyHead + `
Flags:
  --quiet                   print nothing
  --check[=HOW]             how to check the copy

Where:
  -t, --to=DIRECTORY        the directory into which the file goes, which is made first if it is
                            missing (default: here)
`,
		"-h": rootHead + `
Common commands:
  copy         Copy a file

Other commands: shred

Run COMMAND --help for a command's examples and flags, or --help-all to describe all commands.
`,
		"--help-all": rootHead + `
Commands:
  copy         Copy a file
  shred        Destroy a file

Run COMMAND --help for a command's examples and flags.
`,
	} {
		root, got := program(t), &strings.Builder{}
		root.SetArgs(strings.Fields(line))
		root.SetOut(got)
		if err := root.Execute(); err != nil {
			t.Fatal(err)
		}
		if diff := cmp.Diff(want, got.String()); diff != "" {
			t.Errorf("%s (-want +got):\n%s", line, diff)
		}
	}
}

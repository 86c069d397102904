package scenarios

import (
	"os/exec"
	"regexp"
	"slices"
	"strings"

	"github.com/rogpeppe/go-internal/testscript"
)

// printedCommand is in backquotes or, if it is Bazel's, may have a line to itself.
var printedCommand = regexp.MustCompile("(?m)`[^`\n]+`|^ +bazel run .*")

// follow is `[!] follow REGEXP [FILE]`. Of the commands in the last output, or in a file
// that a story has copied that to, it runs the first that matches, as a user who pastes it would.
func follow(ts *testscript.TestScript, mustFail bool, args []string) {
	output := ts.ReadFile("stdout") + ts.ReadFile("stderr")
	if len(args) > 1 {
		output = ts.ReadFile(args[1])
	}
	printed := printedCommand.FindAllString(output, -1)
	for i := range printed {
		printed[i] = strings.Trim(printed[i], "` ")
	}
	at := slices.IndexFunc(printed, regexp.MustCompile(args[0]).MatchString)
	if at < 0 {
		ts.Fatalf("no printed command matches %s", args[0])
	}
	line := printed[at]
	ts.Logf("%s", line)
	if !strings.HasPrefix(line, "bazel run ") {
		if err := ts.Exec("sh", "-c", line); (err != nil) != mustFail {
			ts.Fatalf("error: %v, want one: %t", err, mustFail)
		}
		return
	}
	split, err := exec.Command("sh", "-c", `printf '%s\n' `+line).Output()
	ts.Check(err)
	words := strings.Split(strings.TrimSuffix(string(split), "\n"), "\n")
	// fakebazel takes no flags.
	if ts.Value(storyKey{}).(*story).fake == nil || (len(words) > 3 && words[3] != "--") {
		bazel(ts, mustFail, words[1:])
	} else {
		buildOrRun("run")(ts, mustFail, words[2:])
	}
}

package docs

import (
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"testing"

	"rules_k8s_stack/e2e/testcluster"
)

var (
	section       = regexp.MustCompile(`(?m)^(\S.*):\n((?:  .*\n)+)`)
	listedCommand = regexp.MustCompile(`(?m)^  ([a-z][a-z-]*)  `)
	listedFlag    = regexp.MustCompile(`(?m)^  (?:(-\w), )?(--[\w-]+)(\S*)`)
	// verbPackage matches //shop.apply, which Bazel reads as a package and not as //shop:shop.apply.
	verbPackage = regexp.MustCompile(`run //[\w/]+\.\w+`)
	usedFlag    = regexp.MustCompile(` (--?[a-zA-Z][\w-]*)`)
)

// help is what a command prints for --help-all.
type help struct {
	text, examples  string
	commands, flags []string
	// longestList is the most commands or flags under one heading.
	longestList int
}

func helpOf(t *testing.T, words ...string) (h help) {
	t.Helper()
	output, err := exec.Command(testcluster.Binary(t, words[0]), slices.Concat(words[1:], []string{"--help-all"})...).Output()
	must(t, err)
	h.text = string(output)
	for _, match := range section.FindAllStringSubmatch(h.text, -1) {
		if match[1] == "Examples" {
			h.examples = match[2]
			continue
		}
		commands, flags := listedCommand.FindAllStringSubmatch(match[2], -1), listedFlag.FindAllStringSubmatch(match[2], -1)
		h.longestList = max(h.longestList, len(commands), len(flags))
		for _, command := range commands {
			h.commands = append(h.commands, command[1])
		}
		for _, flag := range flags {
			h.flags = append(h.flags, flag[1], flag[2])
			if strings.Contains(flag[3], "STRING") || strings.HasSuffix(flag[3], "INT") {
				t.Errorf("%s%s shows a Go type; put a name for the value in backquotes", flag[2], flag[3])
			}
		}
	}
	return h
}

func TestEveryCommandHasReadableHelp(t *testing.T) {
	// The first two are hidden, but people run them through their Bazel targets.
	commands := [][]string{{"applier", "charts", "update"}, {"applier", "update-images"}}
	for _, program := range []string{"applier", "resolver", "devcluster"} {
		listed := helpOf(t, program).commands
		if len(listed) == 0 {
			t.Errorf("%s lists no commands", program)
		}
		commands = append(commands, []string{program})
		for _, command := range listed {
			commands = append(commands, []string{program, command})
		}
	}
	for _, words := range commands {
		t.Run(strings.Join(words, " "), func(t *testing.T) {
			h := helpOf(t, words...)
			for line := range strings.SplitSeq(h.text, "\n") {
				if len(line) > 100 {
					t.Errorf("wider than 100 columns: %s", line)
				}
			}
			if h.examples == "" {
				t.Error("it has no examples")
			}
			if wrong := verbPackage.FindString(h.examples); wrong != "" {
				t.Errorf("%s names no target", wrong)
			}
			if h.longestList > 20 {
				t.Errorf("one heading has %d entries", h.longestList)
			}
			for line := range strings.Lines(h.examples) {
				own, _, _ := strings.Cut(line, "| dot")
				for _, flag := range usedFlag.FindAllStringSubmatch(own, -1) {
					if len(words) > 1 && !slices.Contains(h.flags, flag[1]) {
						t.Errorf("an example has %s, which the help does not list", flag[1])
					}
				}
			}
		})
	}
}

func TestVerbsListOnlyTheFlagsThatBearOnThem(t *testing.T) {
	verbs := helpOf(t, "applier").commands
	listers := map[string][]string{}
	for _, verb := range verbs {
		for _, flag := range helpOf(t, "applier", verb).flags {
			listers[flag] = append(listers[flag], verb)
		}
	}
	offline := []string{"export", "graph", "push", "push-images", "resolve"}
	for flag, want := range map[string]string{
		"--kubeconfig":          strings.Join(slices.DeleteFunc(slices.Sorted(slices.Values(verbs)), func(verb string) bool { return slices.Contains(offline, verb) }), " "),
		"--dry-run":             "apply create delete export freeze namespaces replace reset restart rollback unfreeze unprotect",
		"--grace":               "apply create delete dev replace restart rollback test",
		"--settle":              "apply create delete dev replace restart rollback test",
		"--images-from":         "apply create dev export push-images replace resolve test",
		"--max-prune":           "apply create delete dev namespaces replace rollback",
		"--prometheus":          "apply",
		"--rollback-on-failure": "apply create replace",
		"--server-side":         "",
		"--yes":                 "apply create delete exec replace restart rollback test unprotect",
	} {
		if got := strings.Join(slices.Sorted(slices.Values(listers[flag])), " "); got != want {
			t.Errorf("%s is listed by\n  %s\nbut bears on\n  %s", flag, got, want)
		}
	}
}

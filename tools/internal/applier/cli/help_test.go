package cli

import (
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/spf13/pflag"

	"rules_k8s_stack/tools/internal/applier/load"
)

func TestHelpFitsOneScreen(t *testing.T) {
	for name, in := range map[string]*invocation{
		"plain":           {program: "applier"},
		"a Bazel target":  {program: "shop", built: &load.Built{}},
		"a bundle target": {program: "release", packed: &load.Built{}},
	} {
		root := in.commands(t.Context(), func(*verb) bool { return true })
		for _, command := range append(root.Commands(), root) {
			var help strings.Builder
			root.SetOut(&help)
			if err := command.Help(); err != nil {
				t.Fatal(err)
			}
			lines := strings.Split(strings.TrimSpace(help.String()), "\n")
			if len(lines) > 30 || slices.ContainsFunc(lines, func(line string) bool { return len(line) > 100 }) {
				t.Errorf("%s: the help of %s is larger than 30 lines of 100 columns:\n%s", name, command.Name(), &help)
			}
		}
	}
}

func TestTheTableOfFlagsNamesOnlyVerbs(t *testing.T) {
	for _, section := range new(flags).flagTable(&verb{}) {
		for _, entry := range section.entries {
			for name := range strings.FieldsSeq(entry.verbs) {
				if !slices.ContainsFunc(verbs, func(v verb) bool { return v.name == name }) {
					t.Errorf("--%s bears on %q, which is no verb", entry.name, name)
				}
			}
		}
	}
}

func TestCommonFlagsAndExamplesBearOnTheirVerb(t *testing.T) {
	usedFlag := regexp.MustCompile(` (--?[a-zA-Z][\w-]*)`)
	for _, v := range verbs {
		set := pflag.NewFlagSet(v.name, pflag.ContinueOnError)
		newFlags(set, &v)
		var used []string
		for name := range strings.FieldsSeq(v.common) {
			used = append(used, "--"+name)
		}
		for _, example := range v.examples {
			own, _, _ := strings.Cut(example, "|")
			for _, match := range usedFlag.FindAllStringSubmatch(own, -1) {
				used = append(used, match[1])
			}
		}
		for _, word := range used {
			if flag := flagOf(set, word); flag == nil || flag.Hidden {
				t.Errorf("the help of %s has %s, which does not bear on it", v.name, word)
			}
		}
	}
}

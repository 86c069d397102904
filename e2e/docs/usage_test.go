package docs

import (
	"regexp"
	"slices"
	"strings"
	"testing"
)

var (
	// shownCommand matches a verb and its arguments, up to the end of the shell's command.
	shownCommand = regexp.MustCompile(`(?:bazel run (?:\S+ )+?-- |(?:^|\$ |\./|&& )applier )([a-z][a-z-]*)([^|#>&)]*)`)
	// otherProgram matches a line whose `bazel run` starts no applier.
	otherProgram = regexp.MustCompile(`toolchains:devcluster|[.:]update\b`)
)

// The guides' commands need sources and clusters that the reader has, so not all of them can be run.
func TestShownCommandsHaveRealVerbsAndFlags(t *testing.T) {
	verbs, flags, checked := helpOf(t, "applier").commands, map[string][]string{}, 0
	for _, verb := range verbs {
		flags[verb] = helpOf(t, "applier", verb).flags
	}
	for _, name := range pages(t) {
		for _, b := range readPage(t, name).blocks {
			for _, line := range slices.DeleteFunc(b.lines, otherProgram.MatchString) {
				for _, command := range shownCommand.FindAllStringSubmatch(line, -1) {
					verb := command[1]
					if checked++; !slices.Contains(verbs, verb) {
						t.Errorf("%s: there is no verb %s: %s", name, verb, line)
					}
					own, _, _ := strings.Cut(command[2], " -- ")
					for _, flag := range usedFlag.FindAllStringSubmatch(own, -1) {
						if !slices.Contains(flags[verb], flag[1]) {
							t.Errorf("%s: the help of %s has no %s: %s", name, verb, flag[1], line)
						}
					}
				}
			}
		}
	}
	if checked < len(verbs) {
		t.Errorf("found only %d commands in the manual", checked)
	}
}

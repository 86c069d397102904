package cli

import (
	"cmp"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/spf13/pflag"

	"rules_k8s_stack/tools/internal/applier/load"
	"rules_k8s_stack/tools/internal/base/command"
	"rules_k8s_stack/tools/internal/spec/plan"
)

// targetFlags say which target is meant, where it is, and how to get there. --token is left out, since it is a secret.
var targetFlags = strings.Fields("filename id bundle env resolver images-from set image-chroot include-pinned " +
	"namespace kubeconfig context cluster user server tls-server-name certificate-authority insecure-skip-tls-verify " +
	"client-certificate client-key as as-uid as-group registry-ca plain-http")

// commandLine returns what the commands in this run's messages start from. It comes before a bundle is opened.
func (in *invocation) commandLine() command.Line {
	line, target := command.Line{Plain: []string{asTyped(in.program)}, Flags: in.givenFlags(targetFlags)}, cmp.Or(in.packed, in.built)
	started := line.Plain
	if target != nil {
		line.Plain = []string{"bazel", "run", target.Launch.Rules + "//toolchains:applier", "--"}
	}
	line.Program = sync.OnceValue(func() []string {
		takesVerbs := target == nil || target.Launch.Verb == "" || target.Launch.Verb == bundleVerb
		if target == nil || (takesVerbs && os.Getenv("BUILD_WORKSPACE_DIRECTORY") == "") {
			return started
		}
		return bazelRun(target)
	})
	return line
}

// bazelRun returns the words that run a target or, for one such as x.apply, the target that takes any verb.
func bazelRun(target *load.Built) []string {
	launch := target.Launch
	words := []string{"bazel", "run", plan.ShortLabel(launch.Label)}
	// A bundle is no plan, and has its environment in --env. Any other plan has been read once already.
	if launch.Verb != bundleVerb {
		if p, err := plan.Read[plan.Plan](target.PlanFile()); err == nil {
			if launch.Verb != "" {
				words[2] = plan.ShortLabel(p.Root)
			}
			if p.FlagEnvironment != "" {
				words = append(words, "--"+launch.Rules+"//k8s:environment="+plan.ShortLabel(p.FlagEnvironment))
			}
		}
	}
	return append(words, "--")
}

// asTyped returns a program's bare name if PATH leads to it.
func asTyped(program string) string {
	if found, err := exec.LookPath(filepath.Base(program)); err == nil && found == program {
		return filepath.Base(program)
	}
	return program
}

// givenFlags returns those of some flags that this run was given, a word for each value.
func (f *flags) givenFlags(names []string) (words []string) {
	f.given.Visit(func(flag *pflag.Flag) {
		values := []string{flag.Value.String()}
		switch several, isList := flag.Value.(pflag.SliceValue); {
		case !slices.Contains(names, flag.Name), flag.Name == "server" && f.access.Server == "": // `validate` has a --server of its own.
			return
		case flag.Name == "server":
			if address, err := url.Parse(f.access.Server); err == nil {
				values[0] = address.Redacted()
			}
		case flag.Name == "filename": // It includes the further words that a shell has made of a pattern.
			values = f.files
		case isList:
			values = several.GetSlice()
		}
		for _, value := range values {
			words = append(words, "--"+flag.Name+"="+value)
		}
	})
	return words
}

package cli

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/spf13/pflag"

	"rules_k8s_stack/tools/internal/applier/decide"
	"rules_k8s_stack/tools/internal/applier/execute"
	"rules_k8s_stack/tools/internal/applier/load"
	"rules_k8s_stack/tools/internal/applier/store"
	"rules_k8s_stack/tools/internal/cluster/kube"
	"rules_k8s_stack/tools/internal/spec/graph"
	"rules_k8s_stack/tools/internal/spec/plan"
)

// settleVariable suits a whole shell or test suite, where the flag suits one run.
const settleVariable = "K8S_STACK_SETTLE"

// flags contains a command line's options.
type flags struct {
	files        []string
	id           string
	kubeconfig   string
	sets         []string
	overrides    plan.Overrides
	selection    graph.Selection
	deploy       execute.Options
	bundle       bundleFlags
	affected     affectedFlags
	export       exportFlags
	hold         holdFlags
	logs         logFlags
	list         listFlags
	bazelFlags   []string
	canaryAction string
	// argument is the word after the verb, for a verb that takes one.
	argument string
	// arguments are the words after a verb that takes several.
	arguments []string
	// given serves a verb that prints a command line.
	given *pflag.FlagSet
	// beforeDash counts those before a `--`, or is -1.
	beforeDash int
	container  string

	output, color     string
	dryRun            string
	wait              bool
	breakFreeze       bool
	rollBackOnFailure bool
	requestTimeout    string
	server            bool
	kubeVersion       string
	maxPrune          int
	removeExpired     bool
	failOn            []string
	plan, savePlan    pathFlag

	// These come from the flags of kubectl and of rules_k8s's resolver.
	access                 kube.Access
	resolving              load.Resolving
	namesOnly, objectsOnly bool
	warnings               []string
}

// newFlags defines a verb's flags in a set, but for those named in without.
func newFlags(set *pflag.FlagSet, v *verb, without ...string) *flags {
	f := &flags{given: set, output: "text", color: "auto", dryRun: "none", maxPrune: -1, logs: logFlags{tail: -1}}
	f.deploy.Jobs, f.deploy.HistoryLimit = 16, execute.DefaultHistoryLimit
	f.deploy.Grace, f.deploy.Settle, f.deploy.LockTTL = 30*time.Second, 5*time.Second, 15*time.Second
	f.define(set, v, without)
	set.Lookup("prune").NoOptDefVal = string(decide.PruneMost)
	set.Lookup("dry-run").NoOptDefVal = "server"
	f.defineKubectl(set)
	return f
}

// finish checks the parsed flags, and derives the rest from them.
func (f *flags) finish(set *pflag.FlagSet, v *verb, args []string) error {
	if err := f.takeArguments(set, v, args); err != nil {
		return err
	}
	if f.kubeconfig != "" {
		f.overrides.Kubeconfig = &plan.File{Path: userPath(f.kubeconfig)}
	}
	for _, name := range []string{"namespace", "bundle", "base", "base-env", "env", "save"} {
		if set.Changed(name) && set.Lookup(name).Value.String() == "" {
			return emptyFlag(name)
		}
	}
	if v.name == "apply" && f.bundle.base != "" && !f.affected.only {
		return errors.New("for apply, --base goes with --affected; add that flag, or run `diff --base`")
	}
	f.deploy.Author = store.Author()
	if f.maxPrune >= 0 {
		f.deploy.MaxPrune = &f.maxPrune
	}
	if f.breakFreeze {
		f.deploy.OnFreeze = decide.BreakFreeze
	}
	if set.Changed("wait") {
		f.deploy.Wait = new(f.wait)
	}
	if text := os.Getenv(settleVariable); text != "" && !set.Changed("settle") {
		var err error
		if f.deploy.Settle, err = time.ParseDuration(text); err != nil {
			return fmt.Errorf("$%s is %q, and not a duration such as 5s", settleVariable, text)
		}
	}
	if err := f.parseSets(); err != nil {
		return err
	}
	if f.deploy.Jobs < 1 || f.deploy.LockTTL < time.Second || min(f.deploy.Timeout, f.deploy.Grace, f.deploy.Settle) < 0 ||
		f.deploy.MaxParallel < 0 {
		return errors.New("--jobs must be 1 or more, --lock-ttl 1s or more, and none of --timeout, --grace, " +
			"--settle and --max-parallel negative")
	}
	if err := f.finishRevisions(set); err != nil {
		return err
	}
	if err := f.finishKubectl(set, v); err != nil {
		return err
	}
	return errors.Join(
		oneOf("output", f.output, v.formats()...),
		oneOf("color", f.color, "auto", "always", "never"),
		oneOf("dry-run", f.dryRun, "server", "client", "none", "true", "false"),
		oneOf("prune", cmp.Or(string(f.deploy.Prune), "true"), "true", "false", "all"),
	)
}

// takeArguments reads the words that are no flags, and anchors the paths of -f.
func (f *flags) takeArguments(set *pflag.FlagSet, v *verb, args []string) error {
	if strings.HasSuffix(v.argument, "...") {
		f.arguments, f.beforeDash, args = args, set.ArgsLenAtDash(), nil
	}
	if v.argument != "" && len(args) > 0 {
		f.argument, args = args[0], args[1:]
	}
	// A shell turns -f *.yaml into one flag and further words.
	if len(args) > 0 && (len(f.files) == 0 || (set.Changed("dry-run") && (args[0] == "client" || args[0] == "server"))) {
		return fmt.Errorf("%s takes no argument %q; write a flag's value as --flag=value, and select with --only", v.name, args[0])
	}
	f.files = append(f.files, args...)
	for i, file := range f.files {
		f.files[i] = userPath(file)
	}
	return nil
}

func (f *flags) parseSets() error {
	f.overrides.Set = map[string]string{}
	for _, assignment := range f.sets {
		key, value, found := strings.Cut(assignment, "=")
		if !found || key == "" {
			return fmt.Errorf("--set takes KEY=VALUE, not %q", assignment)
		}
		f.overrides.Set[key] = value
	}
	return nil
}

func (f *flags) finishRevisions(set *pflag.FlagSet) error {
	switch {
	case f.deploy.HistoryLimit < 1:
		return errors.New("--history-limit must be 1 or more")
	case (set.Changed("sequence") || f.deploy.ResetSequence) && f.deploy.Sequence == 0:
		return errors.New("--sequence must be 1 or more, and --reset-sequence needs it")
	default:
		return nil
	}
}

func (f *flags) isDryRun() bool { return f.dryRun != "none" && f.dryRun != "false" }

// selectsParts reports whether --only or --selector is given, and isNarrowed whether one of those or --shallow is.
func (f *flags) selectsParts() bool { return len(f.selection.Only) > 0 || f.selection.Selector != "" }

func (f *flags) isNarrowed() bool { return f.selection.Shallow || f.selectsParts() }

func oneOf(flag, value string, allowed ...string) error {
	if slices.Contains(allowed, value) {
		return nil
	}
	return fmt.Errorf("--%s=%s: use one of %s", flag, value, strings.Join(allowed, ", "))
}

func emptyFlag(name string) error { return fmt.Errorf("--%s is empty; is a variable unset?", name) }

package cli

import (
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
	files      []string
	id         string
	kubeconfig string
	sets       []string
	overrides  plan.Overrides
	selection  graph.Selection
	deploy     execute.Options
	bundle     bundleFlags
	affected   affectedFlags
	export     exportFlags
	hold       holdFlags
	logs       logFlags
	list       listFlags
	bazelFlags []string
	historyFlags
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

	output, color  string
	dryRun         string
	wait           bool
	server         bool
	kubeVersion    string
	maxPrune       int
	removeExpired  bool
	failOn         []string
	plan, savePlan pathFlag

	// These come from the flags of kubectl and of rules_k8s's resolver.
	access                 kube.Access
	resolving              load.Resolving
	namesOnly, objectsOnly bool
	warnings               []string
}

// flagGroup is a set of flags that a verb acts on.
type flagGroup int

const (
	selects flagGroup = 1 << iota
	// decides covers what changes the change set, and writes what changes how it is carried out.
	decides
	writes
	// revises covers what bears on a target's history.
	revises
	// tries covers what bears on canaries.
	tries
)

// newFlags gives every verb every shared flag, so that one `args` attribute or one
// script variable serves them all, but shows in its help only those that it acts on.
func newFlags(set *pflag.FlagSet, v *verb) *flags {
	f := &flags{}
	set.SortFlags = false
	set.StringVar(&f.kubeconfig, "kubeconfig", "", "the kubeconfig `file`")
	set.StringVar(&f.overrides.Context, "context", "", "the `name` of a context in it")
	set.StringVar(&f.overrides.Cluster, "cluster", "", "the `name` of a cluster in it")
	set.StringVar(&f.overrides.User, "user", "", "the `name` of a user in it")
	set.StringVarP(&f.overrides.Namespace, "namespace", "n", "",
		"the `name` of the namespace for the records, and for objects that have none")
	set.String("request-timeout", "", "the `duration` that one attempt at a request may take (default: 65s)")
	set.StringVarP(&f.output, "output", "o", "text", "the `format`: "+strings.Join(v.formats(), ", "))
	set.StringVar(&f.color, "color", "auto", "`when` to use colour: auto, always or never")

	group := func(id flagGroup, define func(*pflag.FlagSet)) {
		own := pflag.NewFlagSet("", pflag.ContinueOnError)
		own.SortFlags = false
		define(own)
		own.VisitAll(func(flag *pflag.Flag) { flag.Hidden = v.groups&id == 0 })
		set.AddFlagSet(own)
	}
	group(selects, f.defineSelection)
	group(decides, f.defineDecisions)
	group(writes, f.defineWriting)
	group(revises, f.defineRevisions)
	group(tries, f.defineCanary)
	if v.flags != nil {
		v.flags(set, f)
	}
	if v.narrows {
		defineOnlyAffected(set, f)
	}
	// kubectl's name for --replace.
	set.BoolVar(&f.deploy.Recreate, "force", false, "")
	set.Lookup("force").Hidden = true
	f.defineKubectl(set)
	return f
}

func (f *flags) defineSelection(set *pflag.FlagSet) {
	set.StringArrayVarP(&f.files, "filename", "f", nil, "the `path` of a manifest file or directory tree, or - for stdin; may be repeated")
	set.StringVar(&f.id, "id", "", "the `name` under which the cluster records the objects")
	set.StringArrayVar(&f.sets, "set", nil, "give a variable a value, as `KEY=VALUE`")
	set.StringVar(&f.overrides.ImageChroot, "image-chroot", "", "the `prefix` under which images are pushed")
	defineRegistryAccess(set, &f.deploy.Registries)
	set.BoolVar(&f.selection.Shallow, "shallow", false, "leave the dependencies alone")
	set.StringArrayVar(&f.selection.Only, "only", nil, "act only on this `part`, a target's label or KIND/NAME; may be repeated")
	set.StringVarP(&f.selection.Selector, "selector", "l", "", "act only on objects with these `labels`")
	set.BoolVar(&f.selection.IncludeBorrowed, "include-pinned", false,
		"in a personal environment, also write what is borrowed, outside your namespace too")
	set.IntVar(&f.deploy.Jobs, "jobs", 16, "the `number` of requests that may be in flight")
}

func (f *flags) defineDecisions(set *pflag.FlagSet) {
	set.StringVar((*string)(&f.deploy.Prune), "prune", "",
		"`whether` to delete what is no longer declared: true, false, or all to include Namespaces, CRDs and volumes (default: "+
			"true for stacks)")
	set.Lookup("prune").NoOptDefVal = string(decide.PruneMost)
	set.BoolVar(&f.deploy.AllowEmpty, "allow-empty", false, "prune even if a target has become empty")
	set.StringArrayVar(&f.deploy.DeleteContents, "delete-contents", nil,
		"let the Namespace or CRD of this `name` be deleted even if it contains others' objects; may be repeated")
	set.StringArrayVar(&f.deploy.DropFields, "drop-fields", nil,
		"let the CRD of this `name` lose fields that live resources use; may be repeated")
	set.BoolVar(&f.deploy.NoHooks, "no-hooks", false, "run no hooks")
	set.BoolVar(&f.deploy.IgnoreHolds, "ignore-holds", false, "change held units too")
	f.defineBreakFreeze(set)
	set.BoolVar(&f.deploy.Adopt, "adopt", false, "take objects over from other owners")
	set.BoolVar(&f.deploy.Recreate, "replace", false, "delete and create again an object whose immutable field changed")
}

func (f *flags) defineWriting(set *pflag.FlagSet) {
	set.StringVar(&f.dryRun, "dry-run", "none", "change nothing; the `mode` is server if left out, client or none")
	set.Lookup("dry-run").NoOptDefVal = "server"
	set.BoolVar(&f.wait, "wait", false, "wait until objects are ready, or gone; stacks and delete do unless you pass --wait=false")
	set.DurationVar(&f.deploy.Timeout, "timeout", 0, "how long each wait may take (default: the stack's timeout, or 5m)")
	set.DurationVar(&f.deploy.Grace, "grace", 30*time.Second,
		"how long a pod may crash, or lack its image or configuration, before that is a failure")
	set.DurationVar(&f.deploy.Settle, "settle", 5*time.Second, "how long a new pod must stay up; $"+settleVariable+" sets another default")
	set.BoolVar(&f.deploy.FailFast, "fail-fast", false, "stop unrelated branches too at the first failure")
	set.IntVar(&f.deploy.MaxParallel, "max-parallel", 0, "the `number` of workloads that may roll out at once")
	set.IntVar(&f.maxPrune, "max-prune", -1, "refuse to prune or delete more than this `number` of objects; -1 for no limit")
	set.BoolVar(&f.deploy.CreateNamespace, "create-namespace", false, "create namespaces that are missing")
	set.BoolVarP(&f.deploy.Yes, "yes", "y", false, "change a protected environment without asking")
	set.DurationVar(&f.deploy.LockTTL, "lock-ttl", 15*time.Second, "how long the locks of a killed run stay")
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
			return fmt.Errorf("--%s is empty; is a variable unset?", name)
		}
	}
	if v.name == "apply" && f.bundle.base != "" && !f.affected.only {
		return errors.New("--base goes with --affected here")
	}
	if f.deploy.Author = store.Author(); f.maxPrune >= 0 {
		f.deploy.MaxPrune = &f.maxPrune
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
		oneOf("prune", string(f.deploy.Prune), "true", "false", "all"),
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

func (f *flags) isDryRun() bool { return f.dryRun != "none" && f.dryRun != "false" }

func oneOf(flag, value string, allowed ...string) error {
	if (value == "" && flag == "prune") || slices.Contains(allowed, value) {
		return nil
	}
	return fmt.Errorf("--%s=%s: use one of %s", flag, value, strings.Join(allowed, ", "))
}

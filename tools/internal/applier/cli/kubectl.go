package cli

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/spf13/pflag"

	"rules_k8s_stack/tools/internal/cluster/kube"
)

// kubectlFlag is a flag of kubectl's that has no counterpart here.
type kubectlFlag struct {
	name, short string
	// bare is its value when it is given none; "" if it needs one.
	bare string
	// fine lists the values that ask for what happens anyway; nil stands for all.
	fine []string
	// advice is shown for any other value: as an error if ignoring the flag could do
	// harm, else as a warning, so that an `args` attribute keeps working.
	advice  string
	harmful bool
}

const gracefully = "objects are deleted gracefully; --wait=false returns without waiting for them"

var (
	none       = []string{}
	onlyTrue   = []string{"true"}
	onlyFalse  = []string{"false"}
	pruneScope = "only what the target itself applied is pruned; see --prune, --max-prune and the annotation k8s-stack/keep"
)

var kubectlFlags = []kubectlFlag{
	{name: "v", short: "v"},
	{name: "vmodule"},
	{name: "logtostderr", bare: "true"},
	{name: "alsologtostderr", bare: "true"},
	{name: "cache-dir"},
	{name: "match-server-version", bare: "true"},
	{name: "disable-compression", bare: "true"},
	{name: "openapi-patch", bare: "true"},
	{name: "save-config", bare: "true"},
	{name: "show-events", bare: "true"},
	{name: "show-managed-fields", bare: "true"},
	{name: "recursive", short: "R", bare: "true"},
	{name: "all", bare: "true"},
	{name: "server-side", bare: "true"},
	{
		name: "validate", bare: "true", fine: []string{"true", "strict"},
		advice: "the server always checks the fields; remove those that it doesn't know",
	},
	{name: "record", bare: "true", fine: onlyFalse, advice: "put the annotation kubernetes.io/change-cause in the manifest"},
	{
		name: "field-manager", fine: []string{"k8s-stack"},
		advice: "the field manager is always k8s-stack; the attribute `id` tells owners apart",
	},
	{name: "grace-period", fine: []string{"-1"}, advice: gracefully},
	{name: "now", bare: "true", fine: onlyFalse, advice: gracefully},
	{
		name: "ignore-not-found", bare: "true", fine: onlyTrue,
		advice: "an object that is gone is never an error; -o json lists what was deleted",
	},
	{
		name: "force-conflicts", bare: "true", fine: onlyTrue, harmful: true,
		advice: "declared fields are always taken over; run `diff` to see them first",
	},
	{
		name: "overwrite", bare: "true", fine: onlyTrue, harmful: true,
		advice: "declared fields are always taken over; run `diff` to see them first",
	},
	{
		name: "cascade", bare: "background", fine: []string{"background", "foreground", "true"}, harmful: true,
		advice: "dependents are always deleted too; keep an object with the annotation k8s-stack/keep, or choose with --only",
	},
	{name: "prune-allowlist", fine: none, harmful: true, advice: pruneScope},
	{name: "prune-whitelist", fine: none, harmful: true, advice: pruneScope},
	{name: "applyset", fine: none, harmful: true, advice: pruneScope},
	{name: "field-selector", fine: none, harmful: true, advice: "choose objects with --only or --selector"},
	{
		name: "all-namespaces", short: "A", bare: "true", fine: onlyFalse, harmful: true,
		advice: "a target's objects name their namespaces, or take --namespace",
	},
	{name: "kustomize", short: "k", fine: none, harmful: true, advice: "declare a k8s_kustomize"},
}

// defineKubectl adds the flags that people passed through rules_k8s. They stay out of the help.
func (f *flags) defineKubectl(set *pflag.FlagSet) {
	own := pflag.NewFlagSet("", pflag.ContinueOnError)
	for _, flag := range kubectlFlags {
		own.StringP(flag.name, flag.short, "", "")
		own.Lookup(flag.name).NoOptDefVal = flag.bare
	}
	own.BoolVar(&f.deploy.Recreate, "force", false, "")
	own.StringVarP(&f.access.Server, "server", "s", "", "")
	own.StringVar(&f.access.TLSServerName, "tls-server-name", "", "")
	own.StringVar(&f.access.CertificateAuthority, "certificate-authority", "", "")
	own.BoolVar(&f.access.InsecureSkipTLSVerify, "insecure-skip-tls-verify", false, "")
	own.StringVar(&f.access.Token, "token", "", "")
	own.StringVar(&f.access.ClientCertificate, "client-certificate", "", "")
	own.StringVar(&f.access.ClientKey, "client-key", "", "")
	own.StringVar(&f.access.As, "as", "", "")
	own.StringVar(&f.access.AsUID, "as-uid", "", "")
	own.StringArrayVar(&f.access.AsGroups, "as-group", nil, "")

	// The resolver's.
	own.BoolVar(&f.resolving.NoPush, "no_push", false, "")
	own.BoolVar(&f.overrides.AllowUnusedImages, "allow_unused_images", false, "")
	own.StringVar(&f.overrides.ImageChroot, "image_chroot", "", "")
	own.StringArrayVar(&f.resolving.Args, "resolver-arg", nil, "")

	own.VisitAll(func(flag *pflag.Flag) { flag.Hidden = true })
	set.AddFlagSet(own) // It skips a name that the verb has, as `validate` has --server.
}

// finishKubectl refuses the flags that must not be ignored, and notes the warnings for the rest.
func (f *flags) finishKubectl(set *pflag.FlagSet, v *verb) error {
	for _, flag := range kubectlFlags {
		value := set.Lookup(flag.name).Value.String()
		switch {
		case !set.Changed(flag.name) || flag.fine == nil || slices.Contains(flag.fine, value):
		case flag.name == "all-namespaces" && v.name == "list": // It has that flag itself.
		case flag.harmful:
			return fmt.Errorf("kubectl's --%s=%s is not supported: %s", flag.name, value, flag.advice)
		default:
			f.warnings = append(f.warnings, fmt.Sprintf("kubectl's --%s=%s is ignored: %s", flag.name, value, flag.advice))
		}
	}
	var err error
	if f.access.RequestTimeout, err = kube.ParseTimeout(cmp.Or(f.requestTimeout, "0")); err != nil {
		return fmt.Errorf("--request-timeout: %w", err)
	}
	f.deploy.Registries.RequestTimeout = f.access.RequestTimeout
	if force, _ := set.GetBool("force"); force && v.name == "delete" {
		f.warnings = append(f.warnings, "kubectl's --force is ignored: "+gracefully)
	} else if force && v.name == "replace" {
		f.warnings = append(f.warnings, "--force is read as --replace, which deletes an object only to change an immutable field; "+
			"to create it again in any case, run `delete` and then `apply`")
	}
	for _, path := range []*string{&f.access.CertificateAuthority, &f.access.ClientCertificate, &f.access.ClientKey} {
		*path = userPath(*path)
	}
	return f.finishOutput(v)
}

// finishOutput takes kubectl's formats for the verbs that write.
func (f *flags) finishOutput(v *verb) error {
	switch {
	case !v.likeKubectl:
	case f.output == "name":
		f.output, f.namesOnly = "text", true
	case f.output == "yaml" && f.dryRun == "client":
		f.output, f.objectsOnly = "text", true
	case f.output == "yaml" && slices.Contains(v.outputs, "yaml"):
		f.deploy.ReturnsApplied = true
	case f.output == "yaml":
		return fmt.Errorf("%s prints no live objects; `show` prints the manifests, `diff` what would change, and -o json the outcome",
			v.name)
	}
	return nil
}

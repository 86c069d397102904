package cli

import (
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"rules_k8s_stack/tools/internal/base/usage"
)

// The headings under which the help lists the verbs, in order.
const (
	deploying  = "Deploying"
	developing = "Developing"
	looking    = "Looking at a cluster"
	rendering  = "Rendering, with no cluster"
	releasing  = "Releasing"
	caretaking = "Looking after namespaces"
)

const (
	about = "Deploy Kubernetes objects in dependency order. The exit code is 0 for done, " +
		"1 for a difference, a rejected canary or a release that a hold left incomplete, and 2 for a failure."
	examples = `  bazel run //shop -- diff
  bazel run //shop:shop.apply
  applier apply -f deploy/ --id shop -n staging
  applier apply --bundle release.bundle.tar.gz --env staging`
)

// flagHeadings places the shared flags. Those of one verb come before them.
var flagHeadings = map[string]string{
	"Cluster":       "namespace kubeconfig context cluster user request-timeout jobs",
	"Output":        "output color",
	"Without Bazel": "filename id bundle env resolver",
	"Values":        "set image-chroot",
	"Registries":    "registry-ca plain-http images-from",
	"Selection":     "shallow only selector include-pinned affected",
	"Changes":       "prune allow-empty max-prune no-hooks ignore-holds break-freeze adopt replace create-namespace dry-run yes",
	"Waiting":       "wait timeout settle grace fail-fast max-parallel lock-ttl",
	"History":       "rollback-on-failure sequence reset-sequence commit history-limit trust-history",
	"Canaries":      "step skip-canary abort-canary canary-action prometheus prometheus-ca prometheus-token-file",
}

func describeProgram(root *cobra.Command) {
	root.Long, root.Example = about, examples
	for _, heading := range []string{deploying, developing, looking, rendering, releasing, caretaking} {
		root.AddGroup(&cobra.Group{ID: heading, Title: heading})
	}
	usage.Install(root)
}

// describeFlags puts a verb's flags under their headings, and hides those that don't bear on it.
func (in *invocation) describeFlags(set *pflag.FlagSet, v *verb) {
	shown, hidden := strings.Fields(v.shows), strings.Fields(v.hides)
	if v.offline {
		hidden = append(hidden, "kubeconfig", "context", "cluster", "user", "request-timeout", "jobs", "id")
	}
	if !v.pushes {
		hidden = append(hidden, "images-from")
	}
	// A bundle, and the base of a comparison, may come from a registry too, and a rollback asks for its images.
	if v.pushes || v.name == "rollback" || in.built == nil || set.Lookup("base") != nil {
		shown = append(shown, "registry-ca", "plain-http")
	} else {
		hidden = append(hidden, "registry-ca", "plain-http")
	}
	if in.built != nil || in.packed != nil {
		hidden = append(hidden, "filename", "id")
	}
	set.VisitAll(func(flag *pflag.Flag) {
		flag.Hidden = (flag.Hidden || slices.Contains(hidden, flag.Name)) && !slices.Contains(shown, flag.Name)
	})
	for heading, names := range flagHeadings {
		usage.Under(heading, set, strings.Fields(names)...)
	}
	if slices.Contains(shown, "id") {
		usage.Under("Flags", set, "id") // It stands in for sources here, with Bazel too.
	}
}

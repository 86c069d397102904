package cli

import (
	"context"

	"github.com/spf13/cobra"

	"rules_k8s_stack/tools/internal/base/usage"
)

// The headings under which --help-all lists the verbs, in order.
const (
	deploying  = "Deploying"
	developing = "Developing"
	looking    = "Inspecting a cluster"
	rendering  = "Rendering offline"
	releasing  = "Releasing"
	caretaking = "Managing namespaces"
)

const (
	about    = "Deploy Kubernetes objects in dependency order, from a Bazel target, a bundle or plain manifests."
	examples = `  bazel run //shop -- diff
  bazel run //shop:shop.apply
  applier apply -f deploy/ --id shop -n staging
  applier apply --bundle release.bundle.tar.gz --env staging`
)

// Commands returns the commands of the plain applier with all their flags, for the manual.
func Commands() *cobra.Command {
	return (&invocation{program: "applier"}).commands(context.Background(), func(*verb) bool { return true })
}

func (in *invocation) describeProgram(root *cobra.Command) {
	root.Long, root.Example = about, examples
	if in.built != nil || in.packed != nil {
		root.Annotations = map[string]string{cobra.CommandDisplayNameAnnotation: "bazel run TARGET --"}
	}
	for _, heading := range []string{deploying, developing, looking, rendering, releasing, caretaking} {
		root.AddGroup(&cobra.Group{ID: heading, Title: heading})
	}
	usage.Install(root)
	usage.Common(root, "diff", "apply", "delete", "dev", "logs", "status", "describe", "history", "rollback", "show")
}

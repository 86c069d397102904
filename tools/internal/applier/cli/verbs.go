package cli

import (
	"context"
	"slices"

	"rules_k8s_stack/tools/internal/applier/decide"
)

// verb is one command. The flags that bear on it are in flagTable.
type verb struct {
	name    string
	aliases []string
	// argument shows, in help, the word that may follow the verb. If it ends in "...", there may be several.
	argument string
	heading  string
	// summary is its line in the list of verbs, and details follow that in its own help.
	summary, details string
	examples         []string
	// common names the flags that --help lists, separated by spaces.
	common string
	// outputs are the formats besides text, json and markdown.
	outputs []string

	// decides is set if it works out what an apply or a delete does, and pushes if it hands on objects or images.
	decides, pushes bool
	// releases is set if --rollback-on-failure can undo it, and likeKubectl if it takes kubectl's -o name and -o yaml.
	releases, likeKubectl bool
	// byID makes --id stand for the recorded target, and ofPods has that read for the sake of its workloads and Services.
	byID, ofPods bool
	// summarizes ends the run with the counts.
	summarizes bool
	run        func(context.Context, *invocation) error
}

func (v *verb) formats() []string { return append([]string{"text", "json", "markdown"}, v.outputs...) }

func (v *verb) isCalled(word string) bool { return word == v.name || slices.Contains(v.aliases, word) }

const portArguments = "[SERVICE[:PORT][=LOCAL_PORT]]..."

var verbs = []verb{
	{
		name: "apply", aliases: []string{"upgrade"}, heading: deploying,
		summary: "Push the images, then create or update the objects, dependencies first",
		details: "A stack also waits until they are ready, and prunes those that are no longer declared.",
		examples: []string{
			"bazel run //shop:shop.apply",
			"bazel run //shop -- apply --shallow --set=replicas=3",
			"applier apply --bundle=release.bundle.tar.gz --env=prod --yes",
			"applier apply -f deploy/ --id shop -n staging",
		},
		common:  "plan affected namespace context only shallow set dry-run timeout rollback-on-failure sequence yes output",
		outputs: []string{"yaml"}, decides: true, pushes: true, releases: true, likeKubectl: true, summarizes: true, run: change(decide.Apply),
	},
	{
		name: "create", heading: deploying,
		summary:  "Like apply, but fail if one of the target's own objects exists",
		details:  "Use it for objects with a generateName.",
		examples: []string{"bazel run //jobs:backfill.create -- --wait", "applier create -f job.yaml --id backfill -n staging"},
		common:   "namespace context set wait timeout dry-run",
		outputs:  []string{"yaml"}, decides: true, pushes: true, releases: true, likeKubectl: true, summarizes: true,
		run: change(decide.CreateOnly),
	},
	{
		name: "replace", heading: deploying,
		summary:  "Like apply, but also remove the fields that others added",
		details:  "It fails if one of the target's own objects does not exist.",
		examples: []string{"bazel run //api:api.replace", "bazel run //api -- replace --dry-run"},
		common:   "namespace context only set wait dry-run",
		outputs:  []string{"yaml"}, decides: true, pushes: true, releases: true, likeKubectl: true, summarizes: true,
		run: change(decide.Overwrite),
	},
	{
		name: "delete", heading: deploying,
		summary:  "Delete the objects, dependants first",
		details:  "It keeps dependencies that other targets use. A stack keeps its volumes unless you pass --prune=all.",
		examples: []string{"bazel run //shop:shop.delete", "bazel run //shop -- delete --prune=all", "applier delete --id shop -n staging"},
		common:   "namespace context id only shallow prune dry-run yes",
		decides:  true, likeKubectl: true, byID: true, summarizes: true, run: change(decide.Delete),
	},
	{
		name: "test", heading: deploying,
		summary:  "Run the Helm test hooks of a deployed target",
		examples: []string{"bazel run //shop -- test", "bazel run //shop -- test --only=//db --timeout=10m"},
		common:   "namespace context only shallow timeout",
		pushes:   true, summarizes: true, run: change(decide.Test),
	},

	{
		name: "dev", argument: portArguments, heading: developing,
		summary: "Build and apply at every save, forward ports and follow the logs",
		details: "Ctrl-C stops it and leaves the objects deployed.",
		examples: []string{
			"bazel run //shop -- dev", "bazel run //shop -- dev web=8080", "bazel run //shop -- dev --bazel-flag=--config=arm",
		},
		common:  "namespace context only shallow set bazel-flag",
		decides: true, pushes: true, run: develop,
	},
	{
		name: "logs", argument: "[WORKLOAD]...", heading: developing,
		summary: "Print the logs of the target's pods",
		examples: []string{
			"bazel run //shop -- logs -f", "bazel run //shop -- logs api --previous", "applier logs --id shop -n staging --since=10m",
		},
		common: "follow since tail previous namespace context id shallow",
		byID:   true, ofPods: true, run: showLogs,
	},
	{
		name: "exec", argument: "WORKLOAD -- COMMAND...", heading: developing,
		summary: "Run a command in one of a workload's pods",
		examples: []string{
			"bazel run //shop -- exec api -- sh",
			"bazel run //shop -- exec statefulset/db -c main -- psql",
			"applier exec --id shop -n staging api -- env",
		},
		common: "container namespace context id yes",
		byID:   true, ofPods: true, run: execInPod,
	},
	{
		name: "forward", argument: portArguments, heading: developing,
		summary: "Forward local ports to the target's Services",
		details: "The ports keep working when pods are replaced.",
		examples: []string{
			"bazel run //shop -- forward", "bazel run //shop -- forward web:80=8080 db", "applier forward --id shop -n staging",
		},
		common: "namespace context id only shallow",
		byID:   true, ofPods: true, run: forwardPorts,
	},
	{
		name: "restart", heading: developing,
		summary: "Restart the deployed workloads, dependencies first",
		details: "It deploys no changes from your sources.",
		examples: []string{
			"bazel run //shop -- restart", "bazel run //shop -- restart --only=deployment/api", "applier restart --id shop -n staging",
		},
		common: "namespace context id only shallow dry-run timeout yes",
		byID:   true, ofPods: true, summarizes: true, run: restart,
	},

	{
		name: "diff", heading: looking,
		summary: "Show what apply would change",
		details: "It exits 1 if there are changes.",
		examples: []string{
			"bazel run //shop:shop.diff",
			"bazel run //shop -- diff -o markdown --save-plan=shop.plan",
			"applier diff --bundle new.bundle.tar.gz --base old.bundle.tar.gz",
		},
		common:  "namespace context only shallow set save-plan base output",
		decides: true, summarizes: true, run: diff,
	},
	{
		name: "status", heading: looking,
		summary: "Show what is ready, what has drifted and what is not yet applied",
		examples: []string{
			"bazel run //shop -- status", "bazel run //shop -- status --fail-on=unready", "applier status --id shop -n staging",
		},
		common:  "namespace context id only fail-on output",
		decides: true, run: status,
	},
	{
		name: "describe", heading: looking,
		summary:  "Explain why objects are not ready, with conditions, events and logs",
		examples: []string{"bazel run //shop -- describe --only=deployment/api", "applier describe --id shop -n staging"},
		common:   "namespace context id only selector output",
		run:      describe,
	},

	{
		name: "show", heading: rendering,
		summary:  "Print the manifests",
		details:  "With --id alone, it reads those that were last deployed from the cluster.",
		examples: []string{"bazel run //shop -- show --only=deployment/api", "applier show -f deploy/", "applier show --id shop -n staging"},
		common:   "namespace id only shallow set output",
		outputs:  []string{"yaml"}, run: show,
	},
	{
		name: "resolve", heading: rendering,
		summary:  "Push the images and print the manifests",
		details:  "A Bazel target that is run with no verb does this.",
		examples: []string{"bazel run //shop -- resolve > shop.yaml", "bazel run //shop -- resolve --image-chroot=registry.example/me"},
		common:   "namespace only shallow set image-chroot output",
		outputs:  []string{"yaml"}, pushes: true, run: resolve,
	},
	{
		name: "validate", heading: rendering,
		summary: "Check the manifests against the Kubernetes and CRD schemas",
		examples: []string{
			"bazel run //shop -- validate", "bazel run //shop -- validate --server", "applier validate -f deploy/ --kube-version=1.34",
		},
		common:  "server kube-version only set output",
		decides: true, run: validateObjects,
	},
	{
		name: "graph", heading: rendering,
		summary:  "Print the order in which the stacks are deployed",
		examples: []string{"bazel run //shop -- graph", "bazel run //shop -- graph -o dot | dot -Tsvg > shop.svg"},
		common:   "output set",
		outputs:  []string{"dot", "mermaid"}, run: printGraph,
	},
	{
		name: "export", argument: "DIR", heading: rendering,
		summary:  "Write each object to a file in a directory, for Flux or Argo CD",
		examples: []string{"bazel run //shop -- export ../gitops/shop --push", "applier export gitops/shop -f deploy/ -n staging"},
		common:   "push no-hooks namespace only shallow set dry-run",
		pushes:   true, run: exportObjects,
	},

	{
		name: "affected", heading: releasing,
		summary: "List the stacks that changed since they were deployed, in order",
		examples: []string{
			"bazel run //:prod -- affected",
			"bazel run //:prod -- affected --save main.hashes.json",
			"bazel run //:prod -- affected --base main.hashes.json",
		},
		common:  "base save namespace context output",
		decides: true, run: listAffected,
	},
	{
		name: "push-images", heading: releasing,
		summary:  "Push the images and print their references by digest",
		examples: []string{"bazel run //shop -- push-images", "applier push-images --bundle release.bundle.tar.gz --env prod"},
		common:   "image-chroot only shallow output",
		pushes:   true, run: pushImages,
	},
	{
		name: "history", heading: releasing,
		summary:  "List the revisions of a target, or of a whole namespace",
		examples: []string{"bazel run //shop -- history", "applier history --id shop -n staging", "applier history -n staging"},
		common:   "namespace context id output",
		run:      history,
	},
	{
		name: "rollback", argument: "[REVISION]", heading: releasing,
		summary: "Restore an earlier revision",
		details: "By default that is the last successful one whose manifests differ from the current ones.",
		examples: []string{
			"bazel run //shop -- rollback --dry-run",
			"bazel run //shop -- rollback --hold --reason='checkout fails' --for=4h",
			"applier rollback 7 --id shop -n staging --only=//api",
		},
		common:  "namespace context id only dry-run hold reason for break-freeze yes",
		decides: true, summarizes: true, run: rollBack,
	},
	{
		name: "hold", heading: releasing,
		summary: "Make applies skip the target's units, to protect a manual fix",
		examples: []string{
			"bazel run //api -- hold --reason='stay on 1.4' --for=4h", "applier hold --id shop -n staging --only=//api --reason=debugging",
		},
		common: "reason for until with-deps namespace context id only",
		byID:   true, run: hold,
	},
	{
		name: "unhold", heading: releasing,
		summary:  "End a hold",
		examples: []string{"bazel run //api -- unhold", "bazel run //shop -- unhold --with-deps"},
		common:   "with-deps namespace context id only",
		byID:     true, run: unhold,
	},
	{
		name: "freeze", heading: releasing,
		summary: "Refuse all changes to a namespace, or to all of a target's namespaces",
		examples: []string{
			"bazel run //:prod -- freeze --reason='sale weekend' --for=3d", "applier freeze -n shop --reason='checkout is down' --for=4h",
		},
		common: "reason for until namespace context dry-run",
		run:    freeze,
	},
	{
		name: "unfreeze", heading: releasing,
		summary:  "End a freeze",
		examples: []string{"bazel run //:prod -- unfreeze", "applier unfreeze -n shop"},
		common:   "namespace context dry-run",
		run:      unfreeze,
	},

	{
		name: "list", heading: caretaking,
		summary:  "List the deployed targets with their health, last change and holds",
		examples: []string{"bazel run //shop -- list", "applier list -n staging --units", "applier list -A"},
		common:   "namespace all-namespaces context units output",
		run:      list,
	},
	{
		name: "namespaces", heading: caretaking,
		summary:  "List the personal namespaces, or delete the expired ones",
		examples: []string{"bazel run //shop -- namespaces", "applier namespaces --context dev --remove-expired"},
		common:   "remove-expired context dry-run max-prune output",
		run:      namespaces,
	},
	{
		name: "reset", heading: caretaking,
		summary:  "Delete your personal namespace and everything in it, including volumes",
		examples: []string{"bazel run //shop -- reset", "applier reset --context dev -n pr-7"},
		common:   "namespace context dry-run wait timeout",
		run:      reset,
	},
	{
		name: "unprotect", heading: caretaking,
		summary:  "Remove a protected environment's protection until its next apply",
		examples: []string{"bazel run //:prod -- unprotect", "applier unprotect --context prod -n shop"},
		common:   "namespace context dry-run yes",
		run:      unprotect,
	},
}

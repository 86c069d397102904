package cli

import (
	"strings"

	"rules_k8s_stack/tools/internal/base/usage"
)

// Sets of verbs, for the table of flags. Each ends in a space, so that they can be added.
const (
	releasers  = "apply create replace "
	appliers   = releasers + "dev rollback "
	writers    = appliers + "delete "
	previewers = "diff status validate "
	deciders   = writers + previewers
	waiters    = writers + "restart test "
	holders    = "hold unhold "
	pushers    = releasers + "dev test resolve export push-images "
	// sourced verbs may be given manifests or a bundle, and namespaced ones act on a namespace as a whole.
	sourced    = releasers + previewers + "delete test restart logs exec forward describe affected show resolve export " + holders
	selectors  = sourced + "dev push-images rollback "
	namespaced = "history list freeze unfreeze reset unprotect "
	lookers    = previewers + "logs forward describe affected show namespaces "
	renderers  = "resolve export push-images graph "
	connectors = waiters + holders + namespaced + lookers + "exec "
	// reporters are all but dev and exec, which have no output formats.
	reporters = releasers + holders + namespaced + lookers + renderers + "rollback delete restart test "
	allVerbs  = connectors + renderers
)

// flagTable lists every flag but kubectl's. A flag's default is the value that its field has beforehand.
//
// A verb's own flags come first, and replace shared ones of the same name. Every verb accepts all the
// shared ones, so that one `args` attribute serves all of a target's verbs, but its help lists only those that bear on it.
func (f *flags) flagTable(v *verb) []flagSection {
	d, prometheus := &f.deploy, &f.deploy.Experiments.Prometheus
	return []flagSection{
		{usage.OwnFlags, []flagEntry{
			{"plan", &f.plan, "apply", "refuse unless the changes are those in this `file` from --save-plan"},
			{"save-plan", &f.savePlan, "diff", "save the changes to this `file`, for a later --plan"},
			{"affected", &f.affected.only, "apply diff", "act only on the stacks that changed since they were deployed"},
			{"base", &f.bundle.base, "apply", "with --affected, compare with this `file` of hashes or bundle"},
			{"base", &f.bundle.base, "diff", "compare with this bundle, a `file` or oci://REFERENCE, instead of the cluster"},
			{"base", &f.bundle.base, "affected", "compare with this `file` of hashes or bundle instead of the cluster"},
			{"base-env", &f.bundle.baseEnvironment, "diff", "compare with the bundle's environment of this `name`"},
			{"save", &f.affected.save, "affected", "write this build's hashes to a `file`, for a later --base"},
			{"fail-on", &f.failOn, "status", "exit 1 for these `findings`: drift, pending, unready (default: drift,pending)"},
			{"server", &f.server, "validate", "check with a dry run on the cluster"},
			{"kube-version", &f.kubeVersion, "validate", "the Kubernetes `version` to check against (default: the environment's)"},

			{"bazel-flag", &f.bazelFlags, "dev", "a `flag` for Bazel's rebuilds; repeatable"},
			{"follow,f", &f.logs.follow, "logs", "keep printing new lines, from new pods too"},
			{"since", &f.logs.since, "logs", "skip lines older than this `duration`, such as 10m"},
			{"tail", &f.logs.tail, "logs", "the `number` of last lines of each container; -1 for all"},
			{"previous", &f.logs.previous, "logs", "print the logs from before each container's last restart"},
			{"container,c", &f.container, "exec", "the container's `name` (default: the pod's default container)"},

			{"push", &f.export.push, "export", "push the images first"},
			{"no-hooks", &d.NoHooks, "export", "leave out all hooks"},
			{"delete-hooks", &f.export.deleteHooks, "export", "include delete hooks; safe only with Argo CD"},
			{"adopt", &d.Adopt, "export", "overwrite the export of another target or selection"},
			{"allow-empty", &d.AllowEmpty, "export", "export even if there are no objects"},

			{"dry-run", &f.dryRun, "rollback", "only print the diff; the `mode` is server or none"},
			{"hold", &f.hold.afterRollback, "rollback", "hold the restored units, so that applies skip them; needs --reason"},
			{"reason", &f.hold.reason, "hold rollback", "the `text` that others see when their apply skips a unit"},
			{"reason", &f.hold.reason, "freeze", "the `text` that others see when their run is refused"},
			{"for", &f.hold.length, "hold rollback freeze", "end it after this `duration`, such as 4h or 2d"},
			{"until", &f.hold.until, "hold rollback freeze", "end it at this `time`, such as 2030-01-31T09:00:00Z"},
			{"with-deps", &f.hold.withDeps, holders, "include all dependencies, except those that someone else holds"},
			{"rerun-jobs", &d.RerunJobs, "rollback", "also restore Jobs, which runs them again"},
			{"restore-secrets", &d.RestoreSecrets, "rollback", "also restore Secret values that were read at deploy time"},

			{"all-namespaces,A", &f.list.everywhere, "list", "list the targets of every namespace"},
			{"units", &f.list.units, "list", "also list the units and stacks inside each target"},
			{"remove-expired", &f.removeExpired, "namespaces", "delete the namespaces that were unused for longer than their ttl"},
		}},
		{"Cluster", []flagEntry{
			{"namespace,n", &f.overrides.Namespace, allVerbs, "the `name` of the namespace, for objects that set none"},
			{"context", &f.overrides.Context, connectors + "resolve push-images", "the kubeconfig `context`"},
			{"kubeconfig", &f.kubeconfig, connectors, "the kubeconfig `file`"},
			{"cluster", &f.overrides.Cluster, connectors, "the kubeconfig `cluster`"},
			{"user", &f.overrides.User, connectors, "the kubeconfig `user`"},
			{"request-timeout", &f.requestTimeout, connectors + pushers, "the `duration` allowed for one request (default: 65s)"},
			{"jobs", &d.Jobs, waiters + previewers + pushers + "affected", "the `number` of parallel requests"},
		}},
		{"Selection", []flagEntry{
			{"only", &f.selection.Only, selectors, "act only on this `part`: a Bazel label or KIND/NAME; repeatable"},
			{"selector,l", &f.selection.Selector, sourced + "dev", "act only on objects with these `labels`"},
			{"shallow", &f.selection.Shallow, selectors, "skip the target's dependencies"},
			{"include-pinned", &f.selection.IncludeBorrowed, selectors + "freeze unfreeze unprotect",
				"in a personal environment, also change borrowed targets"},
			{"id", &f.id, sourced + "history rollback", "the target's `id` in the cluster's records, as the verb list shows it"},
		}},
		{"Values", []flagEntry{
			{"set", &f.sets, sourced + namespaced + "dev push-images graph", "set a variable, as `KEY=VALUE`; repeatable"},
			{"image-chroot", &f.overrides.ImageChroot, pushers + previewers + "show affected", "push images under this registry `prefix`"},
		}},
		{"Changes", []flagEntry{
			{"dry-run", &f.dryRun, releasers + "delete restart export freeze unfreeze namespaces reset unprotect",
				"change nothing, in the `mode` server (if omitted) or client"},
			{"yes,y", &d.Yes, releasers + "rollback delete restart test exec unprotect", "don't ask before changing a protected environment"},
			{"create-namespace", &d.CreateNamespace, appliers, "create missing namespaces"},
			{"no-hooks", &d.NoHooks, deciders + "affected", "run no hooks"},
			{"prune", (*string)(&d.Prune), deciders + "affected",
				"`whether` to delete objects that are no longer declared: true, false, or all to include Namespaces, CRDs and volumes " +
					"(default: true for stacks)"},
			{"max-prune", &f.maxPrune, writers + "namespaces", "refuse to delete more than this `number` of objects; -1 for no limit"},
		}},
		{"Overriding a refusal", []flagEntry{
			{"adopt", &d.Adopt, deciders, "take over objects that have another owner"},
			{"replace", &d.Recreate, appliers + previewers, "delete and re-create objects to change immutable fields"},
			{"allow-empty", &d.AllowEmpty, appliers + previewers, "prune even if a target now has no objects"},
			{"delete-contents", &d.DeleteContents, deciders,
				"delete the Namespace or CRD of this `name` even if it contains others' objects; repeatable"},
			{"drop-fields", &d.DropFields, appliers + previewers, "let the CRD of this `name` lose fields that are in use; repeatable"},
			{"ignore-holds", &d.IgnoreHolds, deciders + "affected restart", "also change held units"},
			{"break-freeze", &f.breakFreeze, waiters + previewers + "reset", "change a frozen namespace; this is recorded"},
			{"trust-history", &d.TrustHistory, releasers + "rollback", "let a rollback create and prune objects outside the target's namespace"},
		}},
		{"Waiting", []flagEntry{
			{"wait", &f.wait, releasers + "rollback delete restart reset",
				"wait until objects are ready or gone (default: true for stacks and delete)"},
			{"timeout", &d.Timeout, waiters + holders + "reset", "the `duration` allowed for each wait (default: the stack's, or 5m)"},
			{"grace", &d.Grace, waiters, "the `duration` for which a pod may crash or fail to start before the run fails"},
			{"settle", &d.Settle, waiters, "the `duration` for which a new pod must stay up; also $" + settleVariable},
			{"fail-fast", &d.FailFast, waiters, "at the first failure, also stop unrelated stacks"},
			{"max-parallel", &d.MaxParallel, appliers + "restart", "the `number` of workloads that may roll out at once (default: no limit)"},
			{"lock-ttl", &d.LockTTL, waiters + holders, "the `duration` after which a killed run's locks expire"},
		}},
		{"History", []flagEntry{
			{"rollback-on-failure", &f.rollBackOnFailure, releasers, "if the run fails, restore the last successful revision"},
			{"sequence", &d.Sequence, releasers + "rollback delete", "the pipeline run's `number`; refuse if a higher one has deployed"},
			{"reset-sequence", &d.ResetSequence, releasers + "rollback", "accept a --sequence lower than the recorded one"},
			{"commit", &d.Commit, releasers, "the `commit` to record (default: the workspace's or the pipeline's)"},
			{"history-limit", &d.HistoryLimit, releasers + "rollback", "the `number` of revisions to keep"},
		}},
		{"Canaries", []flagEntry{
			{"step", &d.Canary.Step, "apply", "advance each canary once if its interval has passed, then exit"},
			{"skip-canary", &d.Canary.Skip, "apply", "deploy the new version at once, with no canary"},
			{"abort-canary", &d.Canary.Abort, "apply", "stop running canaries and keep the baseline"},
			{"canary-action", &f.canaryAction, "apply", "run this `program` at every canary event"},
			{"prometheus", &prometheus.Address, "apply", "the `URL` of the Prometheus to query"},
			{"prometheus-ca", &prometheus.CAFile, "apply", "a `file` of CA certificates for Prometheus"},
			{"prometheus-token-file", &prometheus.TokenFile, "apply", "a `file` with a bearer token for Prometheus"},
		}},
		{"Registries", registryFlags(&d.Registries, allVerbs)},
		{"Without Bazel", []flagEntry{
			{"filename,f", &f.files, sourced + "graph", "a manifest file or directory `path`, or - for stdin; repeatable"},
		}},
		{"Bundles", []flagEntry{
			{"bundle", &f.bundle.location, allVerbs, bundleUsage},
			{"env", &f.bundle.environment, allVerbs, "the `name` of one of the bundle's environments"},
			{"images-from", &f.bundle.imagesFrom, pushers, "copy images that the bundle lacks from this registry `prefix`; repeatable"},
			{"resolver", &f.bundle.resolver, allVerbs, "the resolver `program` (default: beside the applier, or on PATH)"},
		}},
		{"Output", []flagEntry{
			{"output,o", &f.output, reporters, "the `format`: " + strings.Join(v.formats(), ", ")},
			{"color", &f.color, allVerbs, "`when` to use colour: auto, always or never"},
		}},
		{unlisted, []flagEntry{
			{name: "dir", value: &f.export.directory, verbs: "export"},
			// kubectl's, which ask for what happens anyway.
			{name: "stdin,i", value: new(bool), verbs: "exec"},
			{name: "tty,t", value: new(bool), verbs: "exec"},
		}},
	}
}

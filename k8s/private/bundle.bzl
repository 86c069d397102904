"""k8s_bundle: a target as one file, for machines with no Bazel."""

load(":configuration.bzl", "enter_each_environment")
load(":launcher.bzl", "EXEC_GROUPS", "launcher")
load(":placeholders.bzl", "stamp_files")
load(":plan.bzl", "file_json", "file_ref", "label_string", "write_json", "write_plan")
load(":providers.bzl", "K8sEnvironmentInfo", "K8sInfo", "K8sRunnableInfo")
load(":resolver.bzl", "RESOLVER", "run_resolver")

# Volatile keys won't do: Bazel would keep a bundle that has an earlier commit.
_COMMIT_KEYS = ["STABLE_BUILD_SCM_REVISION", "STABLE_GIT_COMMIT"]

def _check(ctx, target, nodes):
    for node in nodes:
        declared = json.decode(node.json)
        if [action for action in declared.get("canary", {}).get("actions", []) if "program" in action]:
            fail("{} has `programs`, but a bundle cannot contain programs; ".format(node.label) +
                 "use `jobs`, or pass --canary-action to the applier")
        if declared.get("compat", {}).get("runs_program"):
            fail(("{} is rendered by a custom `resolver`, or with `resolver_args` that need one, and a bundle contains no programs; " +
                  "use `substitutions` and `images` in its place, or leave the unit out of {}").format(node.label, target))
    labels = {}
    for environment in ctx.attr.environments:
        info = environment[K8sEnvironmentInfo]
        name = info.settings["name"]
        if name in labels:
            fail("environments: {} and {} have the same name, so --env could not choose between them; ".format(labels[name], info.label) +
                 "rename one, or pack it in another bundle")
        labels[name] = info.label

def _variant(ctx, info, environment):
    """Returns the target as if it named an environment, or with None as `bazel run` would deploy it."""
    instances = info.instances.to_list()
    is_named = any([instance.node.label == info.label and instance.scope.named for instance in instances])
    name = ctx.label.name + (".environments/" + environment.settings["name"] if environment else "")
    plan = write_plan(ctx, name, info, None if is_named else info.flag_environment)
    return struct(environment = environment.label if environment else "", instances = instances, plan = plan)

def _sources(nodes, instances):
    """Returns what the runfiles would contain, less images and kubeconfigs."""
    environments = {
        instance.scope.environment.file: instance.scope.environment
        for instance in instances
        if instance.scope.environment
    }.values()
    return depset(
        [file for instance in instances for file in instance.files] +
        [file for environment in environments for file in environment.image_lock],
        transitive = [node.packed for node in nodes if node.packed != None] + [environment.inputs for environment in environments],
    )

def _k8s_bundle_impl(ctx):
    infos = [target[K8sInfo] for target in ctx.attr.target]
    nodes = depset(transitive = [info.nodes for info in infos]).to_list()
    _check(ctx, infos[0].label, nodes)
    by_environment = {info.variant: info for info in infos}
    variants = [
        _variant(ctx, by_environment[environment[K8sEnvironmentInfo].label], environment[K8sEnvironmentInfo])
        for environment in ctx.attr.environments
    ] or [_variant(ctx, infos[0], None)]
    sources = _sources(nodes, [instance for variant in variants for instance in variant.instances])

    # Only the packing reads these, so a new commit renders nothing again.
    stamps = list(stamp_files(ctx, ctx.label.name, _COMMIT_KEYS if ctx.attr.include_commit else [], {}))
    request = write_json(
        ctx,
        ctx.label.name + ".bundle_request.json",
        {
            "include_images": ctx.attr.include_images,
            "label": label_string(ctx.label),
            "plans": [struct(environment = variant.environment, plan = file_ref(variant.plan)) for variant in variants],
            "stamps": [file_ref(file) for file in stamps],
            "workspace": ctx.workspace_name,
        },
        lists = {"files": (sources, file_json)},
    )
    bundle = run_resolver(
        ctx,
        command = "bundle",
        out = ctx.label.name + ".bundle.tar.gz",
        arguments = [request.path],
        # The images' manifests are packed in any case.
        inputs = depset(
            [request] + stamps + [variant.plan for variant in variants],
            transitive = [sources] + [node.images for node in nodes if node.recipe],
        ),
        mnemonic = "K8sBundle",
        message = "Packing %{label}",
    )
    executable, runfiles = launcher(ctx, K8sRunnableInfo(plan = bundle, runfiles = ctx.runfiles([bundle])), "bundle")
    return [DefaultInfo(files = depset([bundle]), executable = executable, runfiles = runfiles)]

k8s_bundle = rule(
    implementation = _k8s_bundle_impl,
    doc = "Packs a target into `NAME.bundle.tar.gz`, which the applier can deploy without Bazel. `bazel run` on it takes every verb, and also `push`.",
    attrs = {
        "environments": attr.label_list(
            doc = "The environments to pack; `--env` chooses one by name. The default is the target's own environment, or else the Bazel flag's.",
            providers = [K8sEnvironmentInfo],
        ),
        "include_commit": attr.bool(
            doc = "Whether to pack the workspace status key `STABLE_GIT_COMMIT` or `STABLE_BUILD_SCM_REVISION`, so that `history` shows the commit.",
            default = True,
        ),
        "include_images": attr.bool(doc = "Whether to pack the images' layers. If not, a deploy finds them by digest in a registry."),
        "target": attr.label(doc = "The unit, group or stack to pack, with its dependencies.", cfg = enter_each_environment, mandatory = True, providers = [K8sInfo]),
    },
    exec_groups = EXEC_GROUPS,
    executable = True,
    toolchains = [RESOLVER],
)

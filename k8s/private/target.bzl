"""What units and groups have in common: a node in the graph, a plan, an output and an executable."""

load(":closure.bzl", "gather")
load(":configuration.bzl", "CONFIGURATION_ATTRS", "can_be_run", "current_environment", "is_named", "runfiles_of")
load(":destination.bzl", "DESTINATION_ATTRS", "destination_of", "destination_texts")
load(":instances.bzl", "make_scope")
load(":launcher.bzl", "launcher", _EXEC_GROUPS = "EXEC_GROUPS")
load(":placeholders.bzl", "placeholder_keys")
load(":plan.bzl", "file_ref", "label_string", "write_plan")
load(":providers.bzl", "K8sEnvironmentInfo", "K8sInfo", "K8sRunnableInfo")
load(":resolver.bzl", "RESOLVER", "run_resolver")
load(":validation.bzl", "validate_group")

EXEC_GROUPS = _EXEC_GROUPS
TOOLCHAINS = [RESOLVER]

TARGET_ATTRS = DESTINATION_ATTRS | CONFIGURATION_ATTRS | {
    "declared_name": attr.string(doc = "Set by the macro, if `environment` has it declare the target under another name."),
    "environment": attr.label(
        doc = "The environment of this target and everything below it. If a target above also names one, that one wins.",
        providers = [K8sEnvironmentInfo],
    ),
    "id": attr.string(doc = "The target's name in the cluster's records. The default is `PROJECT//package:name`."),
    "module_name": attr.string(doc = "Set by the macro."),
    "moved_from": attr.string_list(doc = "The target's earlier labels or ids, whose record, history and holds it takes over. `namespace/NAME` names an earlier namespace, from which the target is deleted."),
    "restart_on_config": attr.bool(doc = "Whether workloads restart when a ConfigMap or Secret that they use changes. It covers the workloads, ConfigMaps and Secrets in this target."),
}

def declared_label(ctx):
    """Returns the label that the BUILD file gives a unit or a group."""
    return ctx.label.same_package_label(ctx.attr.declared_name) if ctx.attr.declared_name else ctx.label

def declare_target(ctx, *, kind, fields, members = [], deps = [], recipe = None, needs = None):
    """Implements a unit or a group.

    Args:
      ctx: the context of a rule that has `TARGET_ATTRS`, `TOOLCHAINS` and `EXEC_GROUPS`.
      kind: `unit`, `objects` or `stack`.
      fields: further fields of the plan's node.
      members: the `K8sInfo` of what the group contains.
      deps: the `K8sInfo` of what must be ready first.
      recipe: for a unit, a struct of `file`, `inputs`, `yaml` (the recipe and its sources if they are plain YAML), `keys`,
        `reads_environment_files`, the files that a run reads and that are `packed` in a bundle, those of the `images`, and
        the `runfiles` of images and programs.
        Its `reads` is None if the renderer sees the whole destination, else the `keys` and whether the `image_chroot`.
      needs: for a group, a struct of the `keys` and `runfiles` that a run needs, and the files that are `packed`.

    Returns:
      The rule's providers.
    """
    fixed = destination_of(ctx)
    flag, named = current_environment(ctx), is_named(ctx)

    # Only a user's own kind of unit still has this attribute here.
    own = ctx.attr.environment[K8sEnvironmentInfo] if ctx.attr.environment and not named else None
    scope = make_scope(
        environment = own or flag,
        named = named or own != None,
        namespace = fixed.get("namespace", ""),
        image_chroot = fixed.get("image_chroot", ""),
    )
    below = members + deps
    variant = flag.label if named else ""
    node = _node(ctx, recipe, needs, fixed, variant, fields | {
        "deps": [dep.label for dep in deps],
        "environment": scope.key.environment if own or ctx.attr.declared_name else "",
        "kind": kind,
        "members": [member.label for member in members],
        "variants": {child.label: child.variant for child in below if child.variant != variant},
    })
    closure = gather(ctx, node, scope, below)
    summary = closure.summaries[0] if recipe else validate_group(
        ctx,
        node.label,
        closure.summaries,
        fields.get("ready_when", {}),
        more = closure.more_summaries,
    )
    info = K8sInfo(
        label = node.label,
        kind = kind,
        variant = variant,
        flag_environment = flag,
        nodes = depset([node], transitive = [child.nodes for child in below]),
        instances = closure.instances,
        renders = closure.renders,
        layers = closure.layers,
        enclosed = closure.enclosed,
        summary = summary,
        sources = _sources(ctx, scope.environment, recipe or needs, closure.own_files, below),
    )
    return target_outputs(ctx, info)

def _node(ctx, recipe, needs, fixed, variant, fields):
    label, needs = label_string(declared_label(ctx)), recipe or needs
    keys = placeholder_keys(destination_texts(fixed)) + (needs.keys if needs else ())
    return struct(
        label = label,
        variant = variant,
        keys = keys,
        recipe = recipe.file if recipe else None,
        inputs = recipe.inputs if recipe else None,
        packed = needs.packed if needs else None,
        images = recipe.images if recipe else None,
        yaml = recipe.yaml if recipe else None,
        reads = recipe.reads if recipe else None,
        skip_validation = fields.get("skip_validation", False),
        reads_environment_files = recipe != None and recipe.reads_environment_files,
        json = json.encode(fields | {
            "id": ctx.attr.id,
            "keys": keys,
            "label": label,
            "module": ctx.attr.module_name or ctx.workspace_name,
            "moved_from": ctx.attr.moved_from,
            "pins": fixed,
            "reads_vars": recipe != None and recipe.reads_environment_files,
            "recipe": file_ref(recipe.file if recipe else None),
            "restart_on_config": ctx.attr.restart_on_config,
            "variant": variant,
        }),
    )

def _sources(ctx, environment, needs, renders, below):
    kubeconfigs = [ctx.file.kubeconfig, environment.kubeconfig if environment else None]
    own = depset(
        [file for file in kubeconfigs if file] + list(environment.image_lock if environment else ()) + renders,
        transitive = ([environment.inputs] if environment else []) + ([needs.packed] if needs else []),
    )
    return runfiles_of(ctx, own).merge_all(([needs.runfiles] if needs else []) + [child.sources for child in below])

def target_outputs(ctx, info):
    """Declares the plan, the manifests and the executable of a unit or a group.

    Args:
      ctx: the context of a rule that has `CONFIGURATION_ATTRS`, `TOOLCHAINS` and `EXEC_GROUPS`.
      info: its `K8sInfo`.

    Returns:
      The rule's providers.
    """
    plan = write_plan(ctx, ctx.label.name, info, info.flag_environment)
    built = depset([plan], transitive = [info.renders])
    manifests = run_resolver(
        ctx,
        command = "link",
        out = ctx.label.name + ".rendered.yaml",
        arguments = [plan.path],
        inputs = built,
        mnemonic = "K8sLink",
        message = "Writing the manifests of %{label}",
        worker = True,
    )
    runnable = K8sRunnableInfo(
        plan = plan,
        runfiles = ctx.runfiles([plan]).merge(info.sources),
        built = built,
    )
    if can_be_run(ctx):
        executable, runfiles = launcher(ctx, runnable)
        default = DefaultInfo(files = depset([manifests]), executable = executable, runfiles = runfiles)
    else:
        # Bazel insists on some executable. One with no runfiles saves the launcher's two actions, and on Bazel 7 four more.
        default = DefaultInfo(files = depset([manifests]), executable = manifests, default_runfiles = ctx.runfiles())
    return [info, runnable, default, OutputGroupInfo(_validation = depset([info.summary]))]

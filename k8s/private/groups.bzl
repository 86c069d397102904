"""k8s_objects and k8s_stack: groups of units."""

load(":providers.bzl", "K8sInfo")
load(":target.bzl", "EXEC_GROUPS", "TARGET_ATTRS", "TOOLCHAINS", "declare_target")
load(":verbs.bzl", "STACK_VERBS", "with_verbs")

def _infos(targets):
    return [target[K8sInfo] for target in targets]

def _k8s_objects_impl(ctx):
    return declare_target(ctx, kind = "objects", fields = {"ordered": True}, members = _infos(ctx.attr.objects))

k8s_objects_rule = rule(
    implementation = _k8s_objects_impl,
    doc = "Units and groups, applied in list order and deleted in reverse.",
    attrs = TARGET_ATTRS | {
        "objects": attr.label_list(doc = "The members, in order. The macro treats a dict as a `select()`.", providers = [K8sInfo]),
    },
    exec_groups = EXEC_GROUPS,
    executable = True,
    provides = [K8sInfo],
    toolchains = TOOLCHAINS,
)

def k8s_objects(name, objects, **kwargs):
    """A group of units and other groups, applied in list order and deleted in reverse.

    Args:
      name: the group's name.
      objects: the members, in order. A dict is treated as a `select()`.
      **kwargs: `verbs`, `args` and the attributes of `k8s_objects_rule`.
    """
    with_verbs(k8s_objects_rule, name = name, objects = select(objects) if type(objects) == "dict" else objects, **kwargs)

def _k8s_stack_impl(ctx):
    if ctx.attr.max_parallel < 0:
        fail("max_parallel must be 1 or more, or 0 for no limit")
    return declare_target(
        ctx,
        kind = "stack",
        fields = {
            name: getattr(ctx.attr, name)
            for name in ["max_parallel", "ordered", "prune", "ready_when", "removed"]
        } | {"timeout": ctx.attr.ready_timeout},
        members = _infos(ctx.attr.objects),
        deps = _infos(ctx.attr.deps),
    )

k8s_stack_rule = rule(
    implementation = _k8s_stack_impl,
    doc = "Units that are applied together, once the stack's dependencies are ready.",
    attrs = TARGET_ATTRS | {
        "deps": attr.label_list(
            doc = "Stacks, groups and units that must be ready first. Their order doesn't matter.",
            providers = [K8sInfo],
        ),
        "max_parallel": attr.int(doc = "How many workloads of this stack and its dependencies may be rolling out at once; 0 for no limit."),
        "objects": attr.label_list(doc = "The stack's own units. Their objects are applied together, ordered by kind.", providers = [K8sInfo]),
        "ordered": attr.bool(doc = "Whether to apply `objects` in list order, each ready before the next starts."),
        "prune": attr.bool(doc = "Whether to delete what the stack no longer declares.", default = True),
        # Bazel crashes on a selectable attribute that is called `timeout`.
        "ready_timeout": attr.string(doc = "Set by the macro from `timeout`."),
        "ready_when": attr.string_dict(doc = "Maps `KIND`, `KIND.GROUP` or `KIND/NAME` to a CEL expression that is true once the object is ready."),
        "removed": attr.string_list(doc = "Labels or ids of former dependencies. `apply` deletes them once everything else is ready."),
    },
    exec_groups = EXEC_GROUPS,
    executable = True,
    provides = [K8sInfo],
    toolchains = TOOLCHAINS,
)

def k8s_stack(name, timeout = None, **kwargs):
    """Units that are applied together once the stack's dependencies are ready. A run waits for them, and prunes.

    Args:
      name: the stack's name.
      timeout: how long each wait of this stack may take, such as `10m`. The default is `5m`.
      **kwargs: `verbs`, `args` and the attributes of `k8s_stack_rule`.
    """
    if kwargs.get("verbs") == None:
        kwargs["verbs"] = STACK_VERBS
    with_verbs(k8s_stack_rule, name = name, ready_timeout = timeout, **kwargs)

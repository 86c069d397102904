"""The targets `x.apply`, `x.diff` and so on."""

load(":images.bzl", "image_attrs")
load(":launcher.bzl", "EXEC_GROUPS", "launcher")
load(":named.bzl", "COMMON_ATTRS", "declare", "manual")
load(":providers.bzl", "K8sRunnableInfo")
load(":resolver.bzl", "RESOLVER")
load(":validation.bzl", "validate_references")

_DEFAULT_VERBS = ["apply", "create", "delete", "describe", "diff", "replace", "resolve", "show"]

# A stack is what people develop and operate, and a repository has far fewer of those than of units.
STACK_VERBS = _DEFAULT_VERBS + ["dev", "logs", "rollback", "status"]

_VERBS = STACK_VERBS + [
    "affected",
    "exec",
    "export",
    "forward",
    "freeze",
    "graph",
    "history",
    "hold",
    "list",
    "namespaces",
    "push-images",
    "reset",
    "restart",
    "test",
    "unfreeze",
    "unhold",
    "unprotect",
    "upgrade",
    "validate",
]

def _verb_impl(ctx):
    runnable = ctx.attr.target[K8sRunnableInfo]
    executable, runfiles = launcher(ctx, runnable, ctx.attr.verb)
    return [DefaultInfo(executable = executable, runfiles = runfiles), validate_references(ctx, runnable)]

_k8s_verb = rule(
    implementation = _verb_impl,
    doc = "Runs one verb on a target.",
    attrs = {
        "target": attr.label(doc = "The unit or group.", mandatory = True, providers = [K8sRunnableInfo]),
        "verb": attr.string(doc = "The verb.", mandatory = True),
    },
    exec_groups = EXEC_GROUPS,
    executable = True,
    toolchains = [RESOLVER],
)

def with_verbs(rule, **kwargs):
    """Declares a target of one of our rules, and its verb targets.

    Args:
      rule: the rule to call.
      **kwargs: as for `user_rule_with_verbs`.
    """
    _with_verbs(lambda **attrs: declare(rule, **attrs), **kwargs)

def user_rule_with_verbs(rule, *, name, verbs = None, images = None, args = [], verbs_without_args = [], **kwargs):
    """Declares a unit, and its verb targets.

    Args:
      rule: the rule to call.
      name: the target's name.
      verbs: the verbs that get a target `name.VERB`. The default is `apply`, `create`, `delete`, `describe`, `diff`, `replace`, `resolve`
        and `show`; `k8s_stack` and `helm_stack` add `dev`, `logs`, `rollback` and `status`.
      images: maps each image reference in the manifests to the label of the image that Bazel builds.
      args: arguments that `bazel run` passes to the verb targets.
      verbs_without_args: the verbs whose targets don't get `args`.
      **kwargs: the rule's other attributes.
    """

    # Such a rule may use its own name, so it cannot be declared under another as ours are.
    if kwargs.get("environment") and "select" in [type(value) for value in kwargs.values()]:
        fail(("{0} has both `environment` and a select(), which would not see that environment; " +
              "name it on a stack instead: k8s_stack(name = ..., objects = [\":{0}\"], environment = ...)").format(name))
    _with_verbs(
        lambda **attrs: rule(module_name = native.module_name(), **attrs),
        name = name,
        verbs = verbs,
        images = images,
        args = args,
        verbs_without_args = verbs_without_args,
        **kwargs
    )

def _with_verbs(declare_target, *, name, verbs = None, images = None, args = [], verbs_without_args = [], **kwargs):
    if images != None:
        kwargs.update(image_attrs(images))
    declare_target(name = name, **kwargs)
    for attrs in verb_targets(name, verbs, kwargs):
        _k8s_verb(args = [] if attrs["verb"] in verbs_without_args else args, **attrs)

def verb_targets(name, verbs, kwargs):
    """Works out a target's verb targets.

    Args:
      name: the target's name.
      verbs: the verbs that get a target; None for the default set.
      kwargs: the target's attributes.

    Returns:
      A list with the attributes of each: `name`, `target`, `verb` and the common ones.
    """
    targets = []
    common = {key: kwargs[key] for key in COMMON_ATTRS if key in kwargs}
    tags = manual(kwargs.get("tags"))
    for verb in _DEFAULT_VERBS if verbs == None else verbs:
        if verb not in _VERBS:
            fail("verbs: {} is not one of {}".format(repr(verb), ", ".join(sorted(_VERBS))))

        # With this tag, `ibazel run` tells the program of each build, and doesn't start it again.
        own = ["ibazel_notify_changes"] if verb == "dev" else []
        targets.append(dict(common, name = "{}.{}".format(name, verb), target = name, verb = verb, tags = tags + own))
    return targets

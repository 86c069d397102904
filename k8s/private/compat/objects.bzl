"""k8s_objects as rules_k8s has it: a member may be any executable that has the verbs' suffixes.

A macro cannot tell what a label stands for, so each target decides when it is analysed.
A group of our own targets is one plan. Any other runs its members one after the other.
"""

load("//k8s/private:destination.bzl", "DESTINATION_ATTRS")
load("//k8s/private:launcher.bzl", "launcher")
load("//k8s/private:named.bzl", "declare")
load("//k8s/private:plan.bzl", "file_ref", "label_string", "write_json")
load("//k8s/private:providers.bzl", "K8sInfo", "K8sRunnableInfo")
load("//k8s/private:target.bzl", "EXEC_GROUPS", "TARGET_ATTRS", "TOOLCHAINS", "declare_target")
load("//k8s/private:validation.bzl", "validate_references")
load("//k8s/private:verbs.bzl", "verb_targets")

# What rules_k8s appends to a member's label, for each verb that it has.
_SUFFIXES = {"apply": ".apply", "create": ".create", "delete": ".delete", "diff": ".diff", "replace": ".replace", "resolve": ""}

def _sequence(ctx, verb, members):
    """Returns the providers of a target that runs each member's executable."""
    for member in members:
        if not member[DefaultInfo].files_to_run.executable:
            fail("objects: {} is neither a rules_k8s_stack target nor an executable; remove it, or wrap its files in a k8s_object".format(member.label))
    executables = [member[DefaultInfo].files_to_run.executable for member in members]
    file = write_json(ctx, ctx.label.name + ".sequence.json", {
        "label": label_string(ctx.label),
        "members": [
            struct(label = label_string(member.label), executable = file_ref(executable))
            for member, executable in zip(members, executables)
        ],
        "verb": verb,
    })
    runfiles = ctx.runfiles([file] + executables).merge_all([member[DefaultInfo].default_runfiles for member in members])
    return _launch(ctx, K8sRunnableInfo(plan = file, runfiles = runfiles), "sequence")

def _launch(ctx, runnable, verb):
    executable, runfiles = launcher(ctx, runnable, verb)
    return [DefaultInfo(executable = executable, runfiles = runfiles)]

def _k8s_objects_impl(ctx):
    foreign = [member.label for member in ctx.attr.objects if K8sInfo not in member]
    if not foreign:
        return declare_target(
            ctx,
            kind = "objects",
            fields = {"compat": struct(fail_late = True, transparent = True), "ordered": True},
            members = [member[K8sInfo] for member in ctx.attr.objects],
        )
    for name in DESTINATION_ATTRS.keys() + ["environment", "id", "moved_from"]:
        if getattr(ctx.attr, "declared_name" if name == "environment" else name):
            fail("`{}` cannot reach {}, which is only an executable; set it on the members".format(name, foreign[0]))
    return _sequence(ctx, "resolve", ctx.attr.objects)

_k8s_objects = rule(
    implementation = _k8s_objects_impl,
    doc = "Units, groups and executables, applied in list order and deleted in reverse.",
    attrs = TARGET_ATTRS | {"objects": attr.label_list(doc = "The members, in order.")},
    exec_groups = EXEC_GROUPS,
    executable = True,
    toolchains = TOOLCHAINS,
)

def _verb_impl(ctx):
    if K8sInfo in ctx.attr.target:
        runnable = ctx.attr.target[K8sRunnableInfo]
        return _launch(ctx, runnable, ctx.attr.verb) + [validate_references(ctx, runnable)]
    if ctx.attr.verb in _SUFFIXES and not ctx.attr.members:
        fail("the members of {} that are only executables ".format(ctx.attr.target.label) +
             "need `objects` to be a list or a dict of conditions, not a select()")
    return _sequence(ctx, ctx.attr.verb, ctx.attr.members)

_k8s_objects_verb = rule(
    implementation = _verb_impl,
    doc = "Runs one verb on a group.",
    attrs = {
        "members": attr.label_list(doc = "The members' targets for this verb, in list order."),
        "target": attr.label(doc = "The group.", mandatory = True),
        "verb": attr.string(doc = "The verb.", mandatory = True),
    },
    exec_groups = EXEC_GROUPS,
    executable = True,
    toolchains = TOOLCHAINS,
)

def _suffixed(objects, suffix):
    if type(objects) == "dict":
        return select({condition: [_sibling(member, suffix) for member in branch] for condition, branch in objects.items()})
    return [_sibling(member, suffix) for member in objects]

def _sibling(member, suffix):
    label = native.package_relative_label(member)
    return label.same_package_label(label.name + suffix)

def k8s_objects(name, objects, verbs = None, args = [], **kwargs):
    """A group whose members may also be plain executables, as in rules_k8s.

    Args:
      name: the group's name.
      objects: the members, in order. A dict is treated as a `select()`.
      verbs: the verbs that get a target `name.VERB`; None for the default set.
      args: arguments that `bazel run` passes to every target of the group.
      **kwargs: the other attributes of our `k8s_objects`.
    """
    declare(
        _k8s_objects,
        name = name,
        objects = select(objects) if type(objects) == "dict" else objects,
        args = args,
        **kwargs
    )
    for attrs in verb_targets(name, verbs, kwargs):
        suffix = _SUFFIXES.get(attrs["verb"])
        members = [] if suffix == None or type(objects) == "select" else _suffixed(objects, suffix)
        _k8s_objects_verb(members = members, args = args, **attrs)

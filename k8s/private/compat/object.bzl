"""k8s_object as rules_k8s has it: with a resolver, and less strict than ours."""

load("//k8s/private:destination.bzl", "TEXT_SETTINGS")
load("//k8s/private:placeholders.bzl", "expand", "is_volatile", "placeholder_keys")
load("//k8s/private:plan.bzl", "file_ref")
load("//k8s/private:providers.bzl", "K8sInfo")
load("//k8s/private:target.bzl", "EXEC_GROUPS", "TOOLCHAINS")
load("//k8s/private:unit.bzl", "UNIT_ATTRS", "declare_unit")
load("//k8s/private:verbs.bzl", "with_verbs")

_STOCK_RESOLVER = Label("//k8s/go/cmd/resolver")

# The `resolver_args` that need no resolver program.
_ALLOW_UNUSED = ["--allow_unused_images", "-allow_unused_images", "--allow_unused_images=true"]
_NO_PUSH = ["--no_push", "-no_push", "--no_push=true"]

def _stamp_keys(ctx):
    """Returns the keys in substitutions and image keys, where rules_k8s knows no escapes."""
    texts = [expand(ctx, "substitutions", value) for value in ctx.attr.substitutions.values()] + ctx.attr.image_references
    return placeholder_keys([text.replace("{", " {") for text in texts])

def _program(ctx):
    """Returns the recipe's field for a resolver that is run, and its runfiles."""
    substitutions = ctx.actions.declare_file(ctx.label.name + ".substitutions.json")
    ctx.actions.write(substitutions, json.encode({
        "substitutions": {key: expand(ctx, "substitutions", value) for key, value in ctx.attr.substitutions.items()},
    }))
    status_files = ctx.files.stamp_srcs or [ctx.info_file, ctx.version_file]
    program = struct(
        executable = file_ref(ctx.executable.resolver),
        args = ctx.attr.resolver_args,
        status_files = [file_ref(file) for file in status_files],
        substitutions = file_ref(substitutions),
    )
    runfiles = ctx.runfiles([ctx.executable.resolver, substitutions] + status_files)
    return program, runfiles.merge(ctx.attr.resolver[DefaultInfo].default_runfiles)

def _k8s_object_impl(ctx):
    args = ctx.attr.resolver_args
    keys = () if ctx.files.stamp_srcs else _stamp_keys(ctx)
    program, runfiles, volatile = None, ctx.runfiles(), None
    if ctx.attr.resolver.label != _STOCK_RESOLVER or [arg for arg in args if arg not in _ALLOW_UNUSED + _NO_PUSH]:
        if ctx.attr.require_pinned_images:
            fail("`require_pinned_images` cannot check what a resolver program prints; remove it, or remove `resolver` and `resolver_args`")
        program, runfiles = _program(ctx)
    elif any([is_volatile(key) for key in keys]):
        # Bazel reruns no action for a volatile key, while rules_k8s saw its value of the moment.
        volatile = ctx.version_file
        runfiles = ctx.runfiles([volatile])
    return declare_unit(
        ctx,
        renderer = {
            "compat": struct(
                allow_unused_images = any([arg in _ALLOW_UNUSED for arg in args]),
                fail_late = not ctx.attr.validate,
                image_chroot = expand(ctx, "image_chroot", ctx.attr.stamp_srcs_chroot),
                no_push = any([arg in _NO_PUSH for arg in args]),
                program = program,
                stamp_srcs = [file_ref(file) for file in ctx.files.stamp_srcs],
                volatile = file_ref(volatile),
            ),
            "yaml": struct(srcs = [file_ref(ctx.file.template)]),
        },
        files = depset([ctx.file.template] + ctx.files.stamp_srcs),
        texts = ["{" + key + "}" for key in keys],
        fields = {"compat": struct(
            fail_late = not ctx.attr.validate,
            render_again = volatile != None,
            runs_program = program != None,
        )},
        runfiles = [runfiles],
    )

_k8s_object = rule(
    implementation = _k8s_object_impl,
    doc = "The objects of one template, with rules_k8s's rules for stamps and resolvers.",
    attrs = UNIT_ATTRS | {
        "kind": attr.string(doc = "Ignored. rules_k8s needed it for `describe`."),
        "resolver": attr.label(
            doc = "A program that prints the objects under `bazel run`, given the flags of `//k8s/go/cmd/resolver`.",
            allow_files = True,
            cfg = config.exec("host"),
            default = _STOCK_RESOLVER,
            executable = True,
        ),
        "resolver_args": attr.string_list(doc = "The resolver's first arguments. `$NAME` in them comes from the environment of the run."),
        "stamp_srcs": attr.label_list(
            doc = "Status files to use instead of Bazel's in `substitutions`, `images` and `image_chroot`.",
            allow_files = True,
        ),
        "stamp_srcs_chroot": attr.string(doc = "Set by the macro from `image_chroot`, if there are `stamp_srcs`."),
        "template": attr.label(doc = "One YAML or JSON file.", allow_single_file = True, mandatory = True),
        "validate": attr.bool(doc = "Whether the build checks the objects, and fails on a template that cannot be rendered."),
    },
    exec_groups = EXEC_GROUPS,
    executable = True,
    provides = [K8sInfo],
    toolchains = TOOLCHAINS,
)

def _from_python_format(text):
    """Rewrites the escapes `{{` and `}}` as our placeholders have them."""
    first, rest = text.split("{{")[0], text.split("{{")[1:]
    parts = [part.replace("}}", "}") for part in rest]
    return first.replace("}}", "}") + "".join([
        ("\\{" if placeholder_keys(["{" + part.partition("{")[0]]) else "{") + part
        for part in parts
    ])

def k8s_object(name, **kwargs):
    """A unit of one template, which treats stamps and resolvers as rules_k8s does.

    Args:
      name: the unit's name.
      **kwargs: `images`, `verbs`, `args` and the attributes of `_k8s_object`: rules_k8s's, and those that all our units take.
    """
    for setting in TEXT_SETTINGS:
        if type(kwargs.get(setting)) == "string" and "{" in kwargs[setting]:
            kwargs[setting] = _from_python_format(kwargs[setting])

    # The other destinations' stamps are shared by the whole plan, but these are this unit's own.
    if kwargs.get("stamp_srcs"):
        kwargs["stamp_srcs_chroot"] = kwargs.pop("image_chroot", None)
    with_verbs(_k8s_object, name = name, verbs_without_args = ["resolve"], **kwargs)

"""k8s_object: a unit of YAML and JSON."""

load(":directories.bzl", "expand_directories")
load(":providers.bzl", "K8sInfo")
load(":target.bzl", "EXEC_GROUPS", "TOOLCHAINS")
load(":unit.bzl", "UNIT_ATTRS", "yaml_unit")
load(":verbs.bzl", "with_verbs")

def _k8s_object_impl(ctx):
    if not ctx.attr.template and not ctx.attr.srcs:
        fail("set `template` to a file, or `srcs` to files or directories")
    return yaml_unit(ctx, ctx.files.template + ctx.files.srcs)

k8s_object_rule = rule(
    implementation = _k8s_object_impl,
    doc = "Any number of objects, written in YAML or JSON.",
    attrs = UNIT_ATTRS | {
        "kind": attr.string(doc = "Ignored. rules_k8s needed it for `describe`."),
        "srcs": attr.label_list(doc = "Files, directories or any rule's outputs.", allow_files = True),
        "template": attr.label(doc = "One file, as in rules_k8s. It is read before `srcs`.", allow_single_file = True),
    },
    exec_groups = EXEC_GROUPS,
    executable = True,
    provides = [K8sInfo],
    toolchains = TOOLCHAINS,
)

def k8s_object(name, **kwargs):
    """A unit of any number of objects, written in YAML or JSON.

    Args:
      name: the unit's name.
      **kwargs: `images`, `verbs`, `args` and the attributes of `k8s_object_rule`.
    """
    kwargs["srcs"] = expand_directories(kwargs.get("srcs"), manifests_only = True)
    with_verbs(k8s_object_rule, name = name, **kwargs)

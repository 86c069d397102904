"""helm_object and helm_stack: a release of a chart as a unit."""

load("//k8s/private:groups.bzl", "k8s_stack")
load("//k8s/private:placeholders.bzl", "expand")
load("//k8s/private:plan.bzl", "file_ref", "label_string")
load("//k8s/private:providers.bzl", "K8sInfo")
load("//k8s/private:target.bzl", "EXEC_GROUPS", "TOOLCHAINS", "declared_label")
load("//k8s/private:unit.bzl", "UNIT_ATTRS", "declare_unit")
load("//k8s/private:verbs.bzl", "with_verbs")
load(":chart.bzl", "refuse_source_directory")
load(":providers.bzl", "HelmChartInfo")

def _chart_info(target):
    if HelmChartInfo in target:
        return target[HelmChartInfo]

    # An archive or a filegroup needs no helm_chart around it.
    files = target[DefaultInfo].files
    return HelmChartInfo(
        chart = struct(label = label_string(target.label), srcs = [file_ref(file) for file in files.to_list()], deps = []),
        files = files,
    )

def _expand_values(ctx, attribute):
    return {path: expand(ctx, attribute, value) for path, value in getattr(ctx.attr, attribute).items()}

def _helm_object_impl(ctx):
    refuse_source_directory(ctx.files.chart)
    chart = _chart_info(ctx.attr.chart)
    options = struct(
        api_versions = ctx.attr.api_versions,
        chart = chart.chart,
        include_crds = ctx.attr.include_crds,
        kube_version = ctx.attr.kube_version,
        patches = [file_ref(file) for file in ctx.files.patches],
        release_name = expand(ctx, "release_name", ctx.attr.release_name) or _release_name(declared_label(ctx).name),
        set = _expand_values(ctx, "set"),
        set_string = _expand_values(ctx, "set_string"),
        skip_schema_validation = ctx.attr.skip_schema_validation,
        values = [file_ref(file) for file in ctx.files.values],
    )
    return declare_unit(
        ctx,
        renderer = {"helm": options},
        files = depset(ctx.files.values + ctx.files.patches, transitive = [chart.files]),
        texts = [options.release_name] + options.set.values() + options.set_string.values(),
        reads_environment_files = True,
        as_stack = True,
    )

def _release_name(name):
    return "".join([char if char.isalnum() else "-" for char in name.lower().elems()]).strip("-")

helm_object_rule = rule(
    implementation = _helm_object_impl,
    doc = "One release of a Helm chart. It waits and prunes as a stack does.",
    attrs = UNIT_ATTRS | {
        "api_versions": attr.string_list(doc = "Each `GROUP/VERSION` or `GROUP/VERSION/KIND` to put in `.Capabilities.APIVersions`, whether or not the cluster serves it."),
        "chart": attr.label(doc = "A `helm_chart`, or a packaged chart.", allow_files = True, mandatory = True),
        "include_crds": attr.bool(doc = "Whether the objects under `crds/` are applied, and upgraded.", default = True),
        "kube_version": attr.string(doc = "The Kubernetes version that the chart sees in `.Capabilities`, with its built-in APIs. The default is the environment's, else the cluster's; a build assumes 1.34.0."),
        "patches": attr.label_list(
            doc = "Files of strategic merge and JSON 6902 patches, applied in order to the rendered objects.",
            allow_files = True,
        ),
        "release_name": attr.string(doc = "`.Release.Name`. The default is the target's name, with hyphens for punctuation. It may contain `{KEY}` and `$(MAKE_VAR)`."),
        "set": attr.string_dict(doc = "Values by path, as `helm --set` takes them. They may contain `{KEY}` and `$(MAKE_VAR)`."),
        "set_string": attr.string_dict(doc = "Like `set`, but each value is a string whatever it looks like."),
        "skip_schema_validation": attr.bool(doc = "Whether to skip checking the values against the charts' `values.schema.json`."),
        "values": attr.label_list(doc = "Values files. Later ones win.", allow_files = True),
    },
    exec_groups = EXEC_GROUPS,
    executable = True,
    provides = [K8sInfo],
    toolchains = TOOLCHAINS,
)

def helm_object(name, **kwargs):
    """A unit that is one release of a Helm chart. A run waits for it and prunes, as for a stack.

    Args:
      name: the unit's name.
      **kwargs: `images`, `verbs`, `args` and the attributes of `helm_object_rule`.
    """
    with_verbs(helm_object_rule, name = name, **kwargs)

_STACK_ATTRS = [
    "args",
    "cluster",
    "context",
    "deps",
    "image_chroot",
    "kubeconfig",
    "kubeconfig_path",
    "max_parallel",
    "moved_from",
    "namespace",
    "prune",
    "ready_when",
    "removed",
    "timeout",
    "user",
    "verbs",
]

# The release is also built by itself, and may need the environment's values for that.
_SHARED_ATTRS = [
    "compatible_with",
    "environment",
    "features",
    "restricted_to",
    "tags",
    "target_compatible_with",
    "testonly",
    "toolchains",
    "visibility",
]

def helm_stack(name, release_name = None, **kwargs):
    """A stack of one release, which is the unit `name.release`.

    Args:
      name: the stack's name, and by default the release's.
      release_name: as for `helm_object`.
      **kwargs: the attributes of `helm_object`, and those of `k8s_stack` except `objects` and `ordered`.
    """
    stack = {key: kwargs.pop(key) for key in _STACK_ATTRS if key in kwargs}
    shared = {key: kwargs.pop(key) for key in _SHARED_ATTRS if key in kwargs}
    if "id" in kwargs:
        stack["id"] = kwargs["id"]
        kwargs["id"] += ".release"
    helm_object(name = name + ".release", release_name = release_name or _release_name(name), verbs = [], **(kwargs | shared))
    k8s_stack(name = name, objects = [name + ".release"], **(stack | shared))

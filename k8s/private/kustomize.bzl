"""k8s_kustomize: a unit that kustomize builds."""

load("//helm:defs.bzl", "HelmChartInfo")
load(":directories.bzl", "expand_directories")
load(":images.bzl", "own_images")
load(":plan.bzl", "file_ref")
load(":providers.bzl", "K8sInfo")
load(":target.bzl", "EXEC_GROUPS", "TOOLCHAINS")
load(":unit.bzl", "UNIT_ATTRS", "declare_unit")
load(":verbs.bzl", "with_verbs")

K8sKustomizationInfo = provider(
    doc = "What an overlay takes from a `k8s_kustomize` in its `srcs`, with all that comes from the bases below.",
    fields = {
        "charts": "dict[str, struct]: the charts for `helmCharts`, as a recipe contains them, by label.",
        "files": "depset[File]: the kustomizations, the files that they refer to, and the charts' files.",
        "images": "dict[str, Target]: the images to pin, by reference.",
        "substitutions": "dict[str, str]: the substitutions, as written.",
    },
)

_FILE_NAMES = ["kustomization.yaml", "kustomization.yml", "Kustomization"]

def _inherit(attribute, own, bases):
    """Merges a dict with those of the bases, which must agree on what it leaves to them."""
    merged, setters = {}, {}
    for base in bases:
        for key, value in getattr(base[K8sKustomizationInfo], attribute).items():
            if key not in own and _identity(merged.get(key, value)) != _identity(value):
                fail("{} and {} disagree on {}[{}]; set it here".format(setters[key], base.label, attribute, repr(key)))
            merged[key], setters[key] = value, base.label
    return merged | own

def _identity(value):
    # Under an aspect, each dependant sees a Target of its own.
    return value.label if type(value) == "Target" else value

def _by_reference(image_targets):
    return {reference: target for target, references in image_targets.items() for reference in json.decode(references)}

def _by_target(images):
    references = {}
    for reference, target in images.items():
        references.setdefault(target, []).append(reference)
    return {target: json.encode(keys) for target, keys in references.items()}

def _k8s_kustomize_impl(ctx):
    kustomization = ctx.file.kustomization
    if not kustomization.is_directory and kustomization.basename not in _FILE_NAMES:
        fail("kustomization: kustomize reads only a file named {}, not {}".format(" or ".join(_FILE_NAMES), kustomization.basename))
    bases = [src for src in ctx.attr.srcs if K8sKustomizationInfo in src]
    charts = [chart[HelmChartInfo] for chart in ctx.attr.charts]
    info = K8sKustomizationInfo(
        charts = _inherit("charts", {chart.chart.label: chart.chart for chart in charts}, bases),
        files = depset([kustomization], transitive = [chart.files for chart in charts] + [
            src[K8sKustomizationInfo if K8sKustomizationInfo in src else DefaultInfo].files
            for src in ctx.attr.srcs
        ]),
        images = _inherit("images", _by_reference(own_images(ctx)), bases),
        substitutions = _inherit("substitutions", ctx.attr.substitutions, bases),
    )
    return [info] + declare_unit(
        ctx,
        renderer = {"kustomize": struct(kustomization = file_ref(kustomization), charts = info.charts.values())},
        files = info.files,
        image_targets = _by_target(info.images),
        substitutions = info.substitutions,
    )

k8s_kustomize_rule = rule(
    implementation = _k8s_kustomize_impl,
    doc = "The objects that `kustomize build` gives.",
    attrs = UNIT_ATTRS | {
        "charts": attr.label_list(
            doc = "The charts that `helmCharts` entries name. An entry finds its chart by the name in `Chart.yaml`.",
            providers = [HelmChartInfo],
        ),
        "kustomization": attr.label(
            doc = "The kustomization file, or a generated directory that contains one.",
            allow_single_file = True,
            mandatory = True,
        ),
        "srcs": attr.label_list(
            doc = "Everything that the kustomization refers to: files, any rule's outputs, and bases as filegroups or `k8s_kustomize` targets.",
            allow_files = True,
        ),
    },
    exec_groups = EXEC_GROUPS,
    executable = True,
    provides = [K8sInfo, K8sKustomizationInfo],
    toolchains = TOOLCHAINS,
)

def k8s_kustomize(name, kustomization = "kustomization.yaml", **kwargs):
    """A unit of the objects that `kustomize build` prints.

    Args:
      name: the unit's name.
      kustomization: the kustomization file, or a generated directory that contains one.
      **kwargs: `images`, `verbs`, `args` and the attributes of `k8s_kustomize_rule`.
    """
    kwargs["srcs"] = expand_directories(kwargs.get("srcs"))
    with_verbs(k8s_kustomize_rule, name = name, kustomization = kustomization, **kwargs)

"""helm_chart: a chart's files, and its subcharts."""

load("//k8s/private:plan.bzl", "file_ref", "label_string")
load(":providers.bzl", "HelmChartInfo")

def refuse_source_directory(files):
    """Fails on a chart that is named by its directory, where Bazel would miss every edit."""
    if len(files) == 1 and files[0].is_source and files[0].extension not in ("gz", "tgz", "yaml"):
        fail("Bazel doesn't notice edits inside the directory {0}; use helm_chart(srcs = glob([\"{0}/**\"]))".format(files[0].basename))

def _helm_chart_impl(ctx):
    if not ctx.files.srcs:
        fail("`srcs` is empty; give the files of the chart's directory, such as glob([\"**\"]), or one .tgz")
    refuse_source_directory(ctx.files.srcs)
    subcharts = [dep[HelmChartInfo] for dep in ctx.attr.deps]
    files = depset(ctx.files.srcs, transitive = [subchart.files for subchart in subcharts])
    chart = struct(
        label = label_string(ctx.label),
        srcs = [file_ref(src) for src in ctx.files.srcs],
        deps = [subchart.chart for subchart in subcharts],
    )
    return [DefaultInfo(files = files), HelmChartInfo(chart = chart, files = files)]

helm_chart = rule(
    implementation = _helm_chart_impl,
    doc = "A Helm chart.",
    attrs = {
        "deps": attr.label_list(
            doc = "Subcharts. Each is treated as if it were under `charts/`, and replaces a chart of the same name there.",
            providers = [HelmChartInfo],
        ),
        "srcs": attr.label_list(
            doc = "One packaged chart, one generated directory, or the files of a directory with its `Chart.yaml`.",
            allow_files = True,
            mandatory = True,
        ),
    },
    provides = [HelmChartInfo],
)

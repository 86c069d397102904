"""The repository of one chart."""

load("@k8s_stack_toolchains//:host.bzl", "HOST_APPLIER")
load(":lock.bzl", "lock_path", "read_entry")

_BUILD = """\
load({defs}, "helm_chart")

helm_chart(
    name = {name},
    srcs = [{archive}],
    visibility = ["//visibility:public"],
)
"""

def _update_advice(ctx):
    if ctx.attr.lock_file.repo_name:
        return "The lock file belongs to {}, whose owners must update it.".format(ctx.attr.lock_file.repo_name)
    return "To update the lock file, run:\n    bazel run @{}//:update -- {}".format(ctx.attr.hub, ctx.attr.key)

def _download(ctx, entry, archive):
    sha256 = entry["digest"].removeprefix("sha256:")

    # Bazel goes first, for its repository cache, mirrors and --credential_helper. With no URL it tries only the cache.
    if ctx.download(url = [entry["url"]] if entry.get("url") else [], output = archive, sha256 = sha256, allow_fail = True).success:
        return

    # Bazel cannot read a registry's challenge, and would keep a token in its cache. This way
    # credentials never pass through Starlark, and a download finds the same ones as an update.
    applier = ctx.attr.applier or HOST_APPLIER
    if not applier:
        fail("chart {}: no applier can be built for {} on {}; set `applier`".format(ctx.attr.key, ctx.os.name, ctx.os.arch))
    ctx.delete(archive)
    result = ctx.execute([ctx.path(applier), "charts", "fetch", json.encode(entry), archive])
    if result.return_code != 0:
        fail("chart {} {}: {}\n{}".format(
            ctx.attr.key,
            entry["version"],
            result.stderr.strip().removeprefix("error: "),
            _update_advice(ctx),
        ))

    # Only a download puts a file into the repository cache.
    location = str(ctx.path(archive)).lstrip("/").replace("%", "%25").replace(" ", "%20").replace("#", "%23")
    ctx.download(url = "file:///" + location, output = "cached", sha256 = sha256, allow_fail = True)
    ctx.delete("cached")

def _chart_repository_impl(ctx):
    entry, problem = read_entry(ctx, ctx.attr.lock_file, ctx.attr.key, ctx.attr.declaration)
    if problem:
        fail("chart {}: {} {}. {}".format(ctx.attr.key, lock_path(ctx.attr.lock_file), problem, _update_advice(ctx)))
    archive = "{}-{}.tgz".format(entry["chart"], entry["version"]).replace("/", "-")
    _download(ctx, entry, archive)
    ctx.file("BUILD.bazel", executable = False, content = _BUILD.format(
        defs = repr(str(Label("//helm:defs.bzl"))),
        name = repr(ctx.attr.key),
        archive = repr(archive),
    ))

chart_repository = repository_rule(
    implementation = _chart_repository_impl,
    doc = "Downloads the archive that a lock file names, and declares a `helm_chart` of it.",
    attrs = {
        "applier": attr.label(doc = "The applier to download with, if not the default one."),
        "declaration": attr.string_dict(
            doc = "The `repository`, `chart` and `constraint` that the entry must be for.",
            mandatory = True,
        ),
        "hub": attr.string(doc = "The name of the repository that contains `//:update`.", mandatory = True),
        "key": attr.string(doc = "The name of the entry, and of the target.", mandatory = True),
        "lock_file": attr.label(doc = "The lock file.", mandatory = True),
    },
)

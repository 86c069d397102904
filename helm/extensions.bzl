"""The module extension that fetches charts. See docs/reference/helm.md."""

load("//helm/private:repositories.bzl", "helm_charts")

_lock = tag_class(
    doc = "Declares a set of charts: a repository in which each is `@NAME//CHART`, and `@NAME//:update` locks them.",
    attrs = {
        "applier": attr.label(doc = "A prebuilt applier to download with. By default it comes from `$K8S_STACK_BIN` or `go build`."),
        "file": attr.label(doc = "The lock file. It need not exist before the first update.", mandatory = True),
        "name": attr.string(doc = "The repository's name, which no other module may use.", default = "charts"),
    },
)

_chart = tag_class(
    doc = "Declares one chart.",
    attrs = {
        "chart": attr.string(doc = "The chart's name in the repository. The default is `name`."),
        "lock": attr.string(doc = "The `name` of the `lock` that it belongs to, if the module has several."),
        "name": attr.string(doc = "Its package: `postgres` gives `@charts//postgres`.", mandatory = True),
        "repository": attr.string(doc = "An `https://`, `http://` or `oci://` URL, without the chart's name.", mandatory = True),
        "version": attr.string(doc = "A version, or a range such as `^1.2`. The default is the newest release."),
    },
)

def _charts_by_lock(module):
    sets = {lock.name: {} for lock in module.tags.lock}
    for tag in module.tags.chart:
        if not sets:
            fail("the chart", tag.name, "needs a lock file; add helm.lock(file = \"//:charts.lock.json\") beside", tag)
        lock = tag.lock or (sets.keys()[0] if len(sets) == 1 else "")
        if lock not in sets:
            fail("set `lock` to one of", ", ".join(sets), "in", tag)
        if tag.name in sets[lock]:
            fail("the chart", tag.name, "is declared twice; give another `name` to", tag)
        sets[lock][tag.name] = {"chart": tag.chart, "repository": tag.repository, "version": tag.version}
    return sets

def _helm_impl(ctx):
    owners = {}
    for module in ctx.modules:
        sets = _charts_by_lock(module)
        for lock in module.tags.lock:
            if lock.name in owners:
                fail("the modules {} and {} both declare a helm.lock named {}; give one another `name`".format(
                    repr(owners[lock.name]),
                    repr(module.name),
                    lock.name,
                ))
            owners[lock.name] = module.name
            helm_charts(name = lock.name, lock_file = lock.file, charts = sets[lock.name], applier = lock.applier)

    # The repositories read the lock file, not the extension, so MODULE.bazel.lock needs no entry.
    return ctx.extension_metadata(reproducible = True)

helm = module_extension(
    implementation = _helm_impl,
    doc = "Fetches charts from HTTP repositories and OCI registries, at the digests that a lock file names.",
    tag_classes = {"chart": _chart, "lock": _lock},
)

"""jsonnet_library, and reading other rules' targets as libraries."""

load(":repositories.bzl", "REPOSITORY_ATTRS", "repository_aliases", "repository_names")

JsonnetInfo = provider(
    doc = "Files that jsonnet programs may import.",
    fields = {
        "srcs": "tuple[File]: the library's own sources.",
        "files": "depset[File]: the sources and data of the library and of all that it depends on.",
        "imports": "depset[str], in postorder: directories to search, such as `lib` or `external/CANONICAL_NAME/lib`. The last wins.",
        "repositories": "depset[struct]: the `apparent` name that a `canonical` repository has `within` another.",
    },
)

def make_library(ctx, *, srcs = [], data = [], deps = [], imports = []):
    """Returns a `JsonnetInfo`.

    Args:
      ctx: the context of a rule or an aspect.
      srcs: a list of files.
      data: a list of depsets of further files.
      deps: a list of `JsonnetInfo`.
      imports: directories, relative to the target's package.
    """
    return JsonnetInfo(
        srcs = tuple(srcs),
        files = depset(srcs, transitive = data + [dep.files for dep in deps]),
        imports = depset(
            [_import_path(ctx.label, directory) for directory in imports],
            transitive = [dep.imports for dep in deps],
            order = "postorder",
        ),
        repositories = depset(repository_aliases(ctx), transitive = [dep.repositories for dep in deps]),
    )

def _import_path(label, directory):
    if directory.startswith("/"):
        fail("imports: {} is absolute; give a directory relative to the package".format(repr(directory)))
    parts = ["external", label.repo_name] if label.repo_name else []
    return "/".join([part for part in parts + [label.package, directory] if part]) or "."

def libraries_of(targets):
    """Returns a `JsonnetInfo` for each target of an attribute that has `library_aspect`."""
    return [target[JsonnetInfo] if JsonnetInfo in target else _plain_files(target) for target in targets]

def _plain_files(target):
    files = target[DefaultInfo].files
    return JsonnetInfo(srcs = tuple(files.to_list()), files = files, imports = depset(), repositories = depset())

def _library_aspect_impl(target, ctx):
    attrs = ctx.rule.attr
    is_library = "JsonnetLibraryInfo" in str(target) or (hasattr(attrs, "srcs") and hasattr(attrs, "imports"))
    if JsonnetInfo in target or not is_library:
        return []
    return [make_library(
        ctx,
        srcs = getattr(ctx.rule.files, "srcs", None) or target[DefaultInfo].files.to_list(),
        data = [target[DefaultInfo].default_runfiles.files, depset(getattr(ctx.rule.files, "data", []))],
        deps = libraries_of(getattr(attrs, "deps", [])),
        imports = getattr(attrs, "imports", []),
    )]

library_aspect = aspect(
    implementation = _library_aspect_impl,
    doc = "Reads rules_jsonnet's libraries by their attributes, since naming its provider would mean depending on it.",
    attr_aspects = ["deps"],
)

LIBRARY_ATTRS = REPOSITORY_ATTRS | {
    "data": attr.label_list(
        doc = "Further files and directories: for `importstr`, `importbin`, charts and kustomizations.",
        allow_files = True,
    ),
    "deps": attr.label_list(
        doc = "Libraries, ours or rules_jsonnet's. Any other target contributes its files.",
        allow_files = True,
        aspects = [library_aspect],
    ),
    "imports": attr.string_list(doc = "Directories to search for imports, relative to the package. Later ones take precedence, and all of them over those of `deps`."),
}

def _jsonnet_library_impl(ctx):
    library = make_library(
        ctx,
        srcs = ctx.files.srcs,
        data = [depset(ctx.files.data)],
        deps = libraries_of(ctx.attr.deps),
        imports = ctx.attr.imports,
    )
    return [DefaultInfo(files = depset(ctx.files.srcs), runfiles = ctx.runfiles(transitive_files = library.files)), library]

jsonnet_library_rule = rule(
    implementation = _jsonnet_library_impl,
    doc = "Files that jsonnet programs may import.",
    attrs = LIBRARY_ATTRS | {
        "srcs": attr.label_list(doc = "Files or directories, written or generated.", allow_files = True),
    },
    provides = [JsonnetInfo],
)

def jsonnet_library(name, **kwargs):
    """Files that jsonnet programs may import.

    Args:
      name: the library's name.
      **kwargs: the attributes of `jsonnet_library_rule`.
    """
    jsonnet_library_rule(name = name, repository_names = repository_names(kwargs, ["srcs", "deps", "data"]), **kwargs)

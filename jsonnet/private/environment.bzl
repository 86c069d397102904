"""The `jsonnet` attribute of k8s_environment."""

load("//k8s/private:plan.bzl", "file_ref")
load(":library.bzl", "libraries_of", "library_aspect", "make_library")
load(":repositories.bzl", "REPOSITORY_ATTRS")

JSONNET_ENVIRONMENT_ATTRS = REPOSITORY_ATTRS | {
    "jsonnet": attr.label_list(
        doc = "Libraries or files that every jsonnet program may import. Their sources, merged with `+`, are `std.extVar('environment').config`.",
        allow_files = True,
        aspects = [library_aspect],
    ),
}

def environment_library(ctx):
    """Returns one `JsonnetInfo` for all of an environment's own `jsonnet`."""
    libraries = libraries_of(ctx.attr.jsonnet)
    return make_library(ctx, srcs = [src for library in libraries for src in library.srcs], deps = libraries)

def jsonnet_settings(library, base):
    """Returns an environment's `jsonnet` as the resolver reads it.

    Args:
      library: what `environment_library` returned.
      base: what this function returned for the base environment, or an empty dict.
    """
    own = {
        "files": [file_ref(file) for file in library.files.to_list()],
        "imports": library.imports.to_list(),
        "repositories": library.repositories.to_list(),
        "srcs": [file_ref(src) for src in library.srcs],
    }
    return {field: base.get(field, []) + values for field, values in own.items()}

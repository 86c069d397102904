"""jsonnet_object: a unit written in jsonnet."""

load("//k8s/private:plan.bzl", "file_ref")
load("//k8s/private:providers.bzl", "K8sInfo")
load("//k8s/private:target.bzl", "EXEC_GROUPS", "TOOLCHAINS")
load("//k8s/private:unit.bzl", "UNIT_ATTRS", "declare_unit", "without_output_lists")
load("//k8s/private:verbs.bzl", "with_verbs")
load(":library.bzl", "LIBRARY_ATTRS", "libraries_of", "library_aspect", "make_library")
load(":repositories.bzl", "repository_names")
load(":variables.bzl", "VARIABLE_ATTRS", "read_variables")

def _jsonnet_object_impl(ctx):
    main = libraries_of([ctx.attr.src])[0]
    srcs = without_output_lists(main.srcs)
    if not srcs:
        fail("src: {} has no files".format(ctx.attr.src.label))
    variables = read_variables(ctx)
    library = make_library(
        ctx,
        data = [depset(ctx.files.data + variables.files)],
        deps = libraries_of(ctx.attr.deps) + variables.libraries + [main],
        imports = ctx.attr.imports,
    )
    return declare_unit(
        ctx,
        renderer = {"jsonnet": struct(
            srcs = [file_ref(src) for src in srcs],
            imports = library.imports.to_list(),
            repositories = library.repositories.to_list(),
            variables = variables.entries,
            environment_imports = ctx.attr.environment_imports,
        )},
        files = library.files,
        texts = variables.texts,
        reads_environment_files = True,
    )

jsonnet_object_rule = rule(
    implementation = _jsonnet_object_impl,
    doc = "Any number of objects, written in jsonnet.",
    attrs = UNIT_ATTRS | LIBRARY_ATTRS | VARIABLE_ATTRS | {
        "environment_imports": attr.string_list(
            doc = "Import paths that the environment's libraries supply. If one is missing, the unit still builds, but fails when run.",
        ),
        "src": attr.label(
            doc = "The program. Given a directory or a target with several files, each file is a program.",
            allow_files = True,
            aspects = [library_aspect],
            mandatory = True,
        ),
    },
    exec_groups = EXEC_GROUPS,
    executable = True,
    provides = [K8sInfo],
    toolchains = TOOLCHAINS,
)

def jsonnet_object(name, **kwargs):
    """A unit of any number of objects, written in jsonnet.

    Args:
      name: the unit's name.
      **kwargs: `images`, `verbs`, `args` and the attributes of `jsonnet_object_rule`.
    """
    names = repository_names(kwargs, ["src", "deps", "data", "ext_code_libraries", "tla_code_libraries"])
    with_verbs(jsonnet_object_rule, name = name, repository_names = names, **kwargs)

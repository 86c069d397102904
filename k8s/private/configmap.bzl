"""k8s_configmap: a ConfigMap of files and literals."""

load(":config.bzl", "OBJECT_ATTRS", "expand_values", "object_meta")
load(":directories.bzl", "expand_directories")
load(":plan.bzl", "file_ref")
load(":providers.bzl", "K8sInfo")
load(":target.bzl", "EXEC_GROUPS", "TOOLCHAINS")
load(":unit.bzl", "UNIT_ATTRS", "declare_unit", "without_output_lists")
load(":verbs.bzl", "with_verbs")

def _keyed_files(ctx):
    keyed = [("", file) for file in without_output_lists(ctx.files.srcs)]
    for target, keys in ctx.attr.keyed_files.items():
        files = without_output_lists(target[DefaultInfo].files.to_list())
        for key in json.decode(keys):
            if len(files) != 1:
                fail("files[{}]: {} gives {} files, not one; list it in `srcs`".format(repr(key), target.label, len(files)))
            keyed.append((key, files[0]))
    return keyed

def _k8s_configmap_impl(ctx):
    if not ctx.attr.encoding_annotation:
        fail("encoding_annotation is empty; readers need it to tell that the data is compressed")
    meta, texts = object_meta(ctx)
    keyed = _keyed_files(ctx)
    literals = expand_values(ctx, "literals")
    return declare_unit(
        ctx,
        renderer = {"configmap": meta | {
            "encoding": ctx.attr.encoding if ctx.attr.compress else "",
            "encoding_annotation": ctx.attr.encoding_annotation,
            "env_files": [file_ref(file) for file in ctx.files.env_files],
            "files": [struct(key = key, file = file_ref(file)) for key, file in keyed],
            "hash_suffix": ctx.attr.hash_suffix,
            "literals": literals,
        }},
        files = depset([file for _, file in keyed] + ctx.files.env_files),
        texts = texts + literals.values(),
    )

k8s_configmap_rule = rule(
    implementation = _k8s_configmap_impl,
    doc = "A ConfigMap of files and literals.",
    attrs = UNIT_ATTRS | OBJECT_ATTRS | {
        "compress": attr.string(doc = "`gzip` compresses each value, and stores it in `binaryData`.", values = ["", "gzip"]),
        "encoding": attr.string(
            doc = "How compressed values are stored: as `gzip+base64`, which operator-registry reads, or as plain `gzip`, which is a quarter smaller.",
            default = "gzip+base64",
            values = ["gzip+base64", "gzip"],
        ),
        "encoding_annotation": attr.string(
            doc = "The annotation that records `encoding`, if the data is compressed.",
            default = "olm.contentEncoding",
        ),
        "env_files": attr.label_list(doc = "Files with a `KEY=VALUE` on each line.", allow_files = True),
        "hash_suffix": attr.bool(doc = "Whether to append a hash of the data to the name. References to it from objects deployed with it are updated."),
        "keyed_files": attr.label_keyed_string_dict(doc = "Set by the macro from `files`.", allow_files = True),
        "literals": attr.string_dict(doc = "Keys and their values, which may contain `{KEY}` and `$(MAKE_VAR)`."),
        "srcs": attr.label_list(
            doc = "Files, directories or any rule's outputs. Each file's key is its base name.",
            allow_files = True,
        ),
    },
    exec_groups = EXEC_GROUPS,
    executable = True,
    provides = [K8sInfo],
    toolchains = TOOLCHAINS,
)

def _keys_by_label(labels_by_key):
    keys = {}
    for key, label in labels_by_key.items():
        keys.setdefault(native.package_relative_label(label), []).append(key)
    return keys

def _with_listed(srcs, listed):
    return srcs if listed == None or type(listed) == "dict" else (srcs or []) + listed

def k8s_configmap(name, files = {}, **kwargs):
    """A unit that contains one ConfigMap, made from files and literals.

    Args:
      name: the unit's name.
      files: a dict from a key to the label of its file. A list or a `select()` is added to `srcs`.
      **kwargs: `images`, `verbs`, `args` and the attributes of `k8s_configmap_rule`.
    """
    keys = _keys_by_label(files) if type(files) == "dict" else {}
    kwargs["srcs"] = expand_directories(_with_listed(kwargs.get("srcs"), files))
    with_verbs(k8s_configmap_rule, name = name, keyed_files = {label: json.encode(own) for label, own in keys.items()}, **kwargs)

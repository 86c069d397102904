"""k8s_secret: a Secret whose values only a deploy reads."""

load(":config.bzl", "OBJECT_ATTRS", "expand_values", "object_meta")
load(":plan.bzl", "file_ref")
load(":providers.bzl", "K8sInfo")
load(":target.bzl", "EXEC_GROUPS", "TOOLCHAINS")
load(":unit.bzl", "UNIT_ATTRS", "declare_unit")
load(":verbs.bzl", "with_verbs")

_DEFAULT_LENGTH = 32

def _check(ctx):
    if ctx.attr.substitutions:
        fail("substitutions: a k8s_secret has no text to replace; write {KEY} in its attributes")
    if ctx.attr.sops_keys and not ctx.attr.sops:
        fail("`sops_keys` is set without `sops`; set `sops` to the encrypted file")
    for key, path in ctx.attr.files.items():
        if path.startswith((":", "//", "@")):
            fail("files[{}] is a label, but Bazel must not see the file; give its path from the workspace's root".format(repr(key)))
    for key, length in ctx.attr.generated_lengths.items():
        if not length.isdigit():
            fail("generate[{}] must be a length, such as {}".format(repr(key), _DEFAULT_LENGTH))

def _k8s_secret_impl(ctx):
    _check(ctx)
    meta, texts = object_meta(ctx)
    return declare_unit(
        ctx,
        renderer = {"secret": meta | {
            # Not expanded: --define would put a value meant for a deploy into the build.
            "env": ctx.attr.env,
            "files": expand_values(ctx, "files"),
            "generate": {key: int(length) for key, length in ctx.attr.generated_lengths.items()},
            "sops": file_ref(ctx.file.sops),
            "sops_keys": ctx.attr.sops_keys,
            "type": ctx.attr.type,
        }},
        files = depset(ctx.files.sops),
        texts = texts + ctx.attr.env.values() + ctx.attr.files.values() + ctx.attr.sops_keys.values(),
    )

k8s_secret_rule = rule(
    implementation = _k8s_secret_impl,
    doc = "A Secret that takes its values at deploy time, so that no build output contains them.",
    attrs = UNIT_ATTRS | OBJECT_ATTRS | {
        "env": attr.string_dict(doc = "Maps each key to the environment variable that contains its value."),
        "files": attr.string_dict(doc = "Maps each key to the path, not the label, of the file that contains its value: absolute, starting with `~/`, or relative to the workspace's root."),
        "generated_lengths": attr.string_dict(doc = "Set by the macro from `generate`."),
        "sops": attr.label(
            doc = "A file that SOPS has encrypted: a map of values, or a Secret's manifest.",
            allow_single_file = True,
        ),
        "sops_keys": attr.string_dict(doc = "Maps each key to the dotted path of its value in `sops`. The default is every value in the file."),
        "type": attr.string(doc = "The Secret's type.", default = "Opaque"),
    },
    exec_groups = EXEC_GROUPS,
    executable = True,
    provides = [K8sInfo],
    toolchains = TOOLCHAINS,
)

def k8s_secret(name, generate = {}, **kwargs):
    """A unit of one Secret. Its values are read at deploy time, so no build output contains them. It refuses `substitutions`.

    Args:
      name: the unit's name.
      generate: a dict from a key to the length of a random value, which the first deploy generates and later ones keep.
        Given a list of keys, each gets 32 characters.
      **kwargs: `verbs`, `args` and the attributes of `k8s_secret_rule`.
    """
    if type(generate) == "list":
        generate = {key: _DEFAULT_LENGTH for key in generate}
    if type(generate) == "dict":
        generate = {key: str(length) for key, length in generate.items()}
    with_verbs(k8s_secret_rule, name = name, generated_lengths = generate, **kwargs)

"""What every kind of unit has in common."""

load(":images.bzl", "IMAGE_ATTRS", "own_images", "read_images")
load(":placeholders.bzl", "expand", "placeholder_keys")
load(":plan.bzl", "file_json", "file_ref", "write_json")
load(":target.bzl", "TARGET_ATTRS", "declare_target")

UNIT_ATTRS = TARGET_ATTRS | IMAGE_ATTRS | {
    "ignore_fields": attr.string_list(doc = "Paths of fields, such as `spec.replicas`, whose changes in the cluster are neither reported nor reverted. Prefix a path with `KIND:` or `KIND/NAME:` to limit it to those objects."),
    "substitutions": attr.string_dict(doc = "Maps text in the manifests to its replacement. Values may contain `{KEY}` and `$(MAKE_VAR)`."),
    "validate": attr.bool(
        doc = "Whether the build and the verb `validate` check the objects, here and in every stack that contains them.",
        default = True,
    ),
}

# These renderers learn of the destination only through placeholders and images.
_PLAIN_RENDERERS = ["configmap", "secret", "yaml"]

def declare_unit(
        ctx,
        *,
        renderer,
        files,
        texts = [],
        reads_environment_files = False,
        as_stack = False,
        image_targets = None,
        substitutions = None,
        fields = {},
        runfiles = []):
    """Implements a unit.

    Args:
      ctx: the context of a rule that has `UNIT_ATTRS`, `TOOLCHAINS` and `EXEC_GROUPS`.
      renderer: a dict of one field of the recipe: the renderer's name and its options.
      files: a depset of all that the renderer reads.
      texts: the renderer's options that may contain placeholders.
      reads_environment_files: whether it reads the environment's jsonnet or Helm values.
      as_stack: whether it waits and prunes by default even outside a stack.
      image_targets: stands in for `own_images`, for a unit that inherits images.
      substitutions: stands in for that attribute.
      fields: further fields of the plan's node.
      runfiles: a list of runfiles that only a run reads. A bundle contains them too.

    Returns:
      The rule's providers.
    """
    substitutions = substitutions or ctx.attr.substitutions
    if "" in substitutions:
        fail("substitutions: a key is empty")
    images = read_images(ctx, image_targets or own_images(ctx))
    substitutions = {key: expand(ctx, "substitutions", value) for key, value in substitutions.items()}
    file = write_json(
        ctx,
        ctx.label.name + ".recipe.json",
        renderer | {
            "ignore_fields": ctx.attr.ignore_fields,
            "images": images.entries,
            "pinning": images.pinning,
            "substitutions": substitutions,
        },
        lists = {"files": (files, file_json)},
    )
    inputs = depset([file] + images.inputs, transitive = [files])
    keys = placeholder_keys(texts + substitutions.values() + [entry.key for entry in images.entries])
    plain = all([name in _PLAIN_RENDERERS for name in renderer])
    return declare_target(ctx, kind = "unit", fields = fields | {
        "as_stack": as_stack,
        "skip_validation": not ctx.attr.validate,
    }, recipe = struct(
        file = file,
        inputs = inputs,
        packed = depset(transitive = [inputs] + [more.files for more in runfiles]),
        images = images.files,
        yaml = depset([file], transitive = [files]) if "yaml" in renderer else None,
        keys = keys,
        reads = struct(keys = keys, image_chroot = len(images.entries) > 0) if plain else None,
        reads_environment_files = reads_environment_files,
        runfiles = ctx.runfiles().merge_all(runfiles + images.runfiles),
    ))

def yaml_unit(ctx, srcs):
    """Implements a unit whose objects are in YAML and JSON files.

    Args:
      ctx: the context of a rule that `unit_rule` has defined.
      srcs: a list of files and directories.

    Returns:
      The rule's providers.
    """
    srcs = without_output_lists(srcs)
    return declare_unit(ctx, renderer = {"yaml": struct(srcs = [file_ref(src) for src in srcs])}, files = depset(srcs))

def without_output_lists(files):
    """Returns a list of files without the `_NAME_outs.mf` in which jsonnet_to_json names its outputs."""
    return [file for file in files if file.is_source or not file.basename.endswith("_outs.mf")]

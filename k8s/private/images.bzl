"""A unit's `images`."""

load(":configuration.bzl", "leave_environment")
load(":image_policy.bzl", "IMAGE_POLICY_ATTRS", "image_lock_files", "image_policy")
load(":image_source.bzl", "image_aspect", "image_source")
load(":placeholders.bzl", "expand")
load(":plan.bzl", "file_ref")
load(":resolver.bzl", "run_resolver")

IMAGE_ATTRS = IMAGE_POLICY_ATTRS | {
    "allow_unused_images": attr.bool(doc = "Whether a key of `images` may match nothing. Such an image is not pushed."),
    "image_references": attr.string_list(doc = "Set by the macro from `images`: the references of each image, as a JSON list."),
    # Bazel 9 crashes on a transition of a dict.
    "image_targets": attr.label_list(
        doc = "Set by the macro from `images`.",
        allow_files = True,
        aspects = [image_aspect],
        cfg = leave_environment,
    ),
    "keep_image_tags": attr.bool(doc = "Whether to pin as `repository:tag@digest`, not `repository@digest`."),
    "pin_embedded_images": attr.bool(doc = "Whether to also pin image references that are part of a longer string."),
}

# buildifier: disable=unnamed-macro
def image_attrs(images):
    """Turns `images` around, since Bazel 7 has no dict attribute whose values are labels.

    Args:
      images: a dict from reference to label, or a dict from condition to such a dict.

    Returns:
      A dict of the attributes `image_targets` and `image_references`.
    """
    if type(images) != "dict":
        fail("`images` must be a dict. To choose by environment or configuration, pass the conditions as a dict: " +
             "images = {\":prod.selected\": {\"app\": \":image\"}, \"//conditions:default\": {...}}")
    if images and all([type(value) == "dict" for value in images.values()]):
        branches = {condition: _by_label(branch) for condition, branch in images.items()}
        return {
            "image_references": select({condition: branch.values() for condition, branch in branches.items()}),
            "image_targets": select({condition: branch.keys() for condition, branch in branches.items()}),
        }
    references = _by_label(images)
    return {"image_references": references.values(), "image_targets": references.keys()}

def own_images(ctx):
    """Returns a dict from each target in a unit's `images` to its references, as a JSON list."""
    return dict(zip(ctx.attr.image_targets, ctx.attr.image_references))

def _by_label(images):
    references = {}
    for reference, label in images.items():
        references.setdefault(native.package_relative_label(label), []).append(reference)
    return {label: json.encode(keys) for label, keys in references.items()}

def read_images(ctx, targets):
    """Declares one action for each image's digest, which every render of the unit shares.

    Args:
      ctx: the context of a rule that has `IMAGE_ATTRS`.
      targets: the images, as `own_images` returns them.

    Returns:
      A struct of `entries` and `pinning` for the recipe, the `inputs` that renders
      read, the images' own `files`, and the `runfiles` that a push reads.
    """
    entries, digests, files, runfiles = [], [], [], []
    for target, references in targets.items():
        # Environments that choose different images must not give them one short path.
        name = "%s.images/%d-%x" % (ctx.label.name, len(digests), hash(str(target.label)) & 0xffffffff)
        source = image_source(ctx, target, name)
        digest = run_resolver(
            ctx,
            command = "digest",
            out = name + ".digest",
            arguments = [source.path],
            inputs = source.inputs,
            mnemonic = "K8sImageDigest",
            message = "Computing the digest of {}".format(target.label),
            worker = True,
        )
        digests.append(digest)
        files.append(source.inputs)
        runfiles.append(source.runfiles)
        entries.extend([
            struct(key = expand(ctx, "images", reference), source = source.ref, digest = file_ref(digest))
            for reference in json.decode(references)
        ])
    return struct(
        entries = entries,
        pinning = struct(
            allow_unused = ctx.attr.allow_unused_images,
            embedded = ctx.attr.pin_embedded_images,
            keep_tag = ctx.attr.keep_image_tags,
            **image_policy(ctx)
        ),
        inputs = digests + list(image_lock_files(ctx)),
        files = depset(transitive = files),
        runfiles = runfiles,
    )

"""What units and environments say about the images that the build doesn't make."""

load(":plan.bzl", "file_ref")

K8sImageLockInfo = provider(
    doc = "A `k8s_image_lock`.",
    fields = {
        "label": "str: its label, as the plan writes it.",
        "file": "File or None: the lock file, if it exists yet.",
    },
)

IMAGE_POLICY_ATTRS = {
    "allow_unpinned_images": attr.string_list(
        doc = "References or repositories, as the manifests write them, to exempt from `image_lock` and `require_pinned_images`.",
    ),
    "image_lock": attr.label(
        doc = "The `k8s_image_lock` that pins third-party tags. A unit's lock takes precedence over its environment's.",
        providers = [K8sImageLockInfo],
    ),
    "require_pinned_images": attr.bool(doc = "Whether an image with no digest fails the build. Either the unit or its environment may set it."),
}

def image_policy(ctx, base = {}):
    """Returns the fields of plan.ImagePolicy.

    Args:
      ctx: the context of a rule that has `IMAGE_POLICY_ATTRS`.
      base: the settings of an environment's base.

    Returns:
      A dict, which leaves out what is not set.
    """
    policy = {"allow_unpinned_images": base.get("allow_unpinned_images", []) + ctx.attr.allow_unpinned_images}
    if ctx.attr.image_lock:
        lock = ctx.attr.image_lock[K8sImageLockInfo]
        policy["image_lock"] = struct(label = lock.label, file = file_ref(lock.file))
    policy["require_pinned_images"] = ctx.attr.require_pinned_images
    return {name: value for name, value in policy.items() if value}

def image_lock_files(ctx):
    """Returns a tuple of the lock file of a rule that has `IMAGE_POLICY_ATTRS`, or an empty one."""
    file = ctx.attr.image_lock[K8sImageLockInfo].file if ctx.attr.image_lock else None
    return (file,) if file else ()

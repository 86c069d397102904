"""What k8s_configmap and k8s_secret have in common."""

load(":placeholders.bzl", "expand")
load(":target.bzl", "declared_label")

OBJECT_ATTRS = {
    "annotations": attr.string_dict(doc = "The object's annotations. Values may contain `{KEY}` and `$(MAKE_VAR)`."),
    "immutable": attr.bool(doc = "Whether the API server refuses changes to the data."),
    "labels": attr.string_dict(doc = "The object's labels. Values may contain `{KEY}` and `$(MAKE_VAR)`."),
    "object_name": attr.string(doc = "The object's name. The default is the target's name, with each `_` replaced by `-`."),
}

def expand_values(ctx, attribute):
    """Returns a dict attribute with the make variables in its values expanded."""
    return {key: expand(ctx, attribute, value) for key, value in getattr(ctx.attr, attribute).items()}

def object_meta(ctx):
    """Reads `OBJECT_ATTRS`.

    Args:
      ctx: the rule context.

    Returns:
      A dict of the recipe's fields, and a list of the texts that may contain placeholders.
    """
    meta = {
        "annotations": expand_values(ctx, "annotations"),
        "build_file": ctx.label.package + "/BUILD" if ctx.label.package else "BUILD",
        "immutable": ctx.attr.immutable,
        "labels": expand_values(ctx, "labels"),
        "name": expand(ctx, "object_name", ctx.attr.object_name) or declared_label(ctx).name.replace("_", "-"),
    }
    return meta, [meta["name"]] + meta["labels"].values() + meta["annotations"].values()

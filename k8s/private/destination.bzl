"""The attributes that say where objects and images go."""

load(":placeholders.bzl", "expand")
load(":plan.bzl", "file_ref")

_PLACEHOLDERS = " May contain `{KEY}` and `$(MAKE_VAR)`."

DESTINATION_ATTRS = {
    "cluster": attr.string(doc = "The kubeconfig cluster to use." + _PLACEHOLDERS),
    "context": attr.string(doc = "The kubeconfig context to use." + _PLACEHOLDERS),
    "image_chroot": attr.string(doc = "A prefix, such as `registry.example/team`, to put before every key of `images`." + _PLACEHOLDERS),
    "kubeconfig": attr.label(doc = "A kubeconfig file to use instead of the user's.", allow_single_file = True),
    "kubeconfig_path": attr.string(doc = "A kubeconfig's path on the machine that runs the target: absolute, or starting with `~/`. May contain `$(MAKE_VAR)`."),
    "namespace": attr.string(doc = "The namespace for objects that don't set one, and for the records." + _PLACEHOLDERS),
    "user": attr.string(doc = "The kubeconfig user to use." + _PLACEHOLDERS),
}

TEXT_SETTINGS = ["cluster", "context", "image_chroot", "namespace", "user"]

def destination_of(ctx):
    """Reads `DESTINATION_ATTRS`.

    Args:
      ctx: the rule context.

    Returns:
      A dict of the attributes that are set, with make variables expanded.
    """
    destination = {name: expand(ctx, name, getattr(ctx.attr, name)) for name in TEXT_SETTINGS if getattr(ctx.attr, name)}
    if ctx.file.kubeconfig and ctx.attr.kubeconfig_path:
        fail("set `kubeconfig` or `kubeconfig_path`, not both")
    if ctx.attr.kubeconfig_path:
        destination["kubeconfig"] = struct(path = expand(ctx, "kubeconfig_path", ctx.attr.kubeconfig_path), short = "")
    if ctx.file.kubeconfig:
        destination["kubeconfig"] = file_ref(ctx.file.kubeconfig)
    return destination

def destination_texts(destination):
    """Returns the strings of a destination that may contain placeholders."""
    return [destination.get(name, "") for name in TEXT_SETTINGS]

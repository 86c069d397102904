"""k8s_image_lock: the digests of third-party tags, and the target that updates them."""

load(":configuration.bzl", "by_path", "flag_each_environment")
load(":image_policy.bzl", "K8sImageLockInfo")
load(":launcher.bzl", "EXEC_GROUPS", "launcher")
load(":named.bzl", "manual")
load(":plan.bzl", "entry_json", "label_string", "write_json")
load(":providers.bzl", "K8sEnvironmentInfo", "K8sInfo", "K8sRunnableInfo")
load(":resolver.bzl", "RESOLVER")

def _image_lock_impl(ctx):
    return [
        DefaultInfo(files = depset(ctx.files.srcs)),
        K8sImageLockInfo(label = label_string(ctx.label), file = ctx.files.srcs[0] if ctx.files.srcs else None),
    ]

_image_lock = rule(
    implementation = _image_lock_impl,
    doc = "A lock file that may not exist yet.",
    attrs = {"srcs": attr.label_list(doc = "The file, or nothing.", allow_files = True)},
    provides = [K8sImageLockInfo],
)

def _update_impl(ctx):
    if ctx.label.repo_name:
        fail("{} belongs to another repository; run the update there".format(ctx.attr.lock.label))
    below = depset(transitive = [target[K8sInfo].instances for target in ctx.attr.targets]).to_list()
    instances = [instance for instance in below if instance.rendered]
    request = write_json(
        ctx,
        ctx.label.name + ".plan.json",
        {"label": ctx.attr.lock[K8sImageLockInfo].label, "lock_file": "{}/{}".format(ctx.label.package, ctx.attr.file).lstrip("/")},
        lists = {"instances": (depset(instances), entry_json)},
    )
    runnable = K8sRunnableInfo(plan = request, runfiles = ctx.runfiles([request], root_symlinks = by_path([instance.rendered for instance in instances])))
    executable, runfiles = launcher(ctx, runnable, "update-images")
    return [DefaultInfo(executable = executable, runfiles = runfiles)]

_image_lock_update = rule(
    implementation = _update_impl,
    doc = "The applier, with the renders whose tags it pins.",
    attrs = {
        "environments": attr.label_list(doc = "See `k8s_image_lock`.", providers = [K8sEnvironmentInfo]),
        "file": attr.string(doc = "The lock file's path in the package.", mandatory = True),
        "lock": attr.label(doc = "The lock.", mandatory = True, providers = [K8sImageLockInfo]),
        "targets": attr.label_list(doc = "See `k8s_image_lock`.", allow_empty = False, cfg = flag_each_environment, providers = [K8sInfo]),
    },
    exec_groups = EXEC_GROUPS,
    executable = True,
    toolchains = [RESOLVER],
)

def k8s_image_lock(name, targets, file = None, environments = [], args = [], visibility = ["//visibility:public"], **kwargs):
    """A lock file of third-party image digests, for the attribute `image_lock`. The target `name.update` writes it.

    Args:
      name: the lock's name.
      targets: the units and stacks whose images it pins, with their dependencies.
      file: the lock file's path in this package, by default `name.lock.json`. It need not exist.
      environments: every environment that you select for these targets with the Bazel flag. The default is the one selected now.
      args: arguments that `bazel run` passes to the update.
      visibility: the visibility of both targets.
      **kwargs: common attributes for the update, such as `testonly`.
    """
    file = file or name + ".lock.json"
    if type(file) != "string" or ":" in file or "*" in file or file.startswith("/"):
        fail("file = {} must be a path in this package, such as \"images.lock.json\"".format(repr(file)))

    # A label would fail every build until the file exists, the update's too.
    _image_lock(name = name, srcs = native.glob([file], allow_empty = True), visibility = visibility)
    kwargs["tags"] = manual(kwargs.get("tags"))
    _image_lock_update(
        name = name + ".update",
        args = args,
        environments = environments,
        file = file,
        lock = name,
        targets = targets,
        visibility = visibility,
        **kwargs
    )

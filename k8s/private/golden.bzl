"""k8s_golden_test: a render, compared with a checked-in file."""

load(":groups.bzl", "k8s_stack")
load(":launcher.bzl", "EXEC_GROUPS", "launcher")
load(":plan.bzl", "file_ref", "label_string", "write_json")
load(":providers.bzl", "K8sInfo", "K8sRunnableInfo")

_SHARED_ATTRS = ["compatible_with", "restricted_to", "target_compatible_with", "visibility"]

_ATTRS = {
    "golden": attr.string(doc = "The file's path in the package.", mandatory = True),
    "ignore_digests": attr.bool(doc = "See `k8s_golden_test`."),
    "srcs": attr.label_list(doc = "The file, or nothing.", allow_files = True),
    "target": attr.label(doc = "What is rendered.", allow_single_file = True, mandatory = True, providers = [K8sInfo]),
}

def _launch(ctx, test, verb):
    request = write_json(ctx, ctx.label.name + ".golden.json", {
        "file": file_ref(ctx.files.srcs[0] if ctx.files.srcs else None),
        "ignore_digests": ctx.attr.ignore_digests,
        "label": label_string(test),
        "path": "{}/{}".format(ctx.label.package, ctx.attr.golden).lstrip("/"),
        "rendered": file_ref(ctx.file.target),
    })
    runnable = K8sRunnableInfo(plan = request, runfiles = ctx.runfiles([request, ctx.file.target] + ctx.files.srcs))
    executable, runfiles = launcher(ctx, runnable, verb)
    return [DefaultInfo(executable = executable, runfiles = runfiles)]

def _test_impl(ctx):
    return _launch(ctx, ctx.label, "golden")

def _update_impl(ctx):
    if ctx.label.repo_name:
        fail("{} belongs to another repository; run the update there".format(ctx.label))
    return _launch(ctx, ctx.label.same_package_label(ctx.label.name.removesuffix(".update")), "update-golden")

_k8s_golden_test = rule(
    implementation = _test_impl,
    doc = "The applier, with a render and the file to compare it with.",
    attrs = _ATTRS,
    exec_groups = EXEC_GROUPS,
    test = True,
)

_k8s_golden_update = rule(
    implementation = _update_impl,
    doc = "The applier, with a render to write to the workspace.",
    attrs = _ATTRS,
    exec_groups = EXEC_GROUPS,
    executable = True,
)

def k8s_golden_test(name, target, golden = None, environment = None, ignore_digests = False, **kwargs):
    """A test that compares rendered manifests with a checked-in file. The target `name.update` writes the file.

    Args:
      name: the test's name.
      target: the stack, group or unit to render, with its dependencies.
      golden: the file's path in this package, by default `name.yaml`. It need not exist.
      environment: the environment to render for, instead of the target's own or the Bazel flag's.
      ignore_digests: whether to leave images' digests out, so that a change of code does not change the file.
      **kwargs: the attributes of every test, such as `tags`.
    """
    golden = golden or name + ".yaml"
    path = golden.removeprefix("//{}:".format(native.package_name())).removeprefix(":") if type(golden) == "string" else ""
    if ":" in path or "*" in path or any([part in ["", ".", ".."] for part in path.split("/")]):
        fail("golden = {} must be a path in this package, such as \"testdata/prod.yaml\"".format(repr(golden)))
    for package in native.subpackages(include = ["**"], allow_empty = True) if "/" in path else []:
        if path.startswith(package + "/"):
            fail("golden = {} is in the subpackage {}; declare the test there".format(repr(golden), package))

    helper = {key: kwargs[key] for key in _SHARED_ATTRS if key in kwargs} | {"tags": ["manual"], "testonly": True}
    if environment:
        k8s_stack(name = name + ".render", deps = [target], environment = environment, verbs = [], **helper)
        target = name + ".render"
    attrs = {"golden": path, "ignore_digests": ignore_digests, "target": target}
    if not kwargs.get("size"):
        kwargs["size"] = "small"

    # A label would fail every build until the file exists.
    _k8s_golden_test(name = name, srcs = native.glob([path], allow_empty = True), **(attrs | kwargs))
    _k8s_golden_update(name = name + ".update", **(attrs | helper))

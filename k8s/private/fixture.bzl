"""k8s_test: a test that runs against a deployed stack."""

load(":configuration.bzl", "enter_environment")
load(":launcher.bzl", "EXEC_GROUPS", "launcher")
load(":placeholders.bzl", "expand")
load(":plan.bzl", "entry_json", "file_ref", "label_string", "write_json")
load(":providers.bzl", "K8sEnvironmentInfo", "K8sInfo", "K8sRunnableInfo")
load(":resolver.bzl", "RESOLVER")

_CLUSTER_ATTRS = ["context", "kubeconfig", "kubeconfig_path"]

# How a real node reaches public registries.
_PULL_VARIABLES = ["HTTPS_PROXY", "https_proxy", "NO_PROXY", "no_proxy", "SSL_CERT_DIR", "SSL_CERT_FILE"]

def _kubeconfig(ctx):
    if ctx.file.kubeconfig and ctx.attr.kubeconfig_path:
        fail("set `kubeconfig` or `kubeconfig_path`, not both")
    if ctx.attr.kubeconfig_path:
        return struct(path = expand(ctx, "kubeconfig_path", ctx.attr.kubeconfig_path), short = "")
    return file_ref(ctx.file.kubeconfig)

def _with_locations(ctx, attribute, text):
    return ctx.expand_make_variables(attribute, ctx.expand_location(text, ctx.attr.data), {})

def _run_environment(ctx):
    inner = ctx.attr.test[RunEnvironmentInfo] if RunEnvironmentInfo in ctx.attr.test else RunEnvironmentInfo()
    values = inner.environment | {key: _with_locations(ctx, "env", value) for key, value in ctx.attr.env.items()}

    # PATH leads to devcluster's servers, and with HOME to a kubeconfig's credential plugins.
    needed = ["PATH"] + (["HOME", "KUBECONFIG"] if any([getattr(ctx.attr, name) for name in _CLUSTER_ATTRS]) else [])
    if ctx.attr.node == "real":
        needed += _PULL_VARIABLES
    return RunEnvironmentInfo(
        environment = values,
        inherited_environment = depset(inner.inherited_environment + ctx.attr.env_inherit + [
            name
            for name in needed
            if name not in values
        ]).to_list(),
    )

def _program(target):
    executable = target[DefaultInfo].files_to_run.executable
    return [executable] if executable else target[DefaultInfo].files.to_list()

def _k8s_test_impl(ctx):
    stack = ctx.attr.stack[0][K8sInfo]
    environment = ctx.attr.environment[K8sEnvironmentInfo] if ctx.attr.environment else None
    tools = [file for tool in ctx.attr.tools for file in _program(tool)]
    plan = write_json(
        ctx,
        ctx.label.name + ".fixture.json",
        {
            "apply_args": [_with_locations(ctx, "apply_args", arg) for arg in ctx.attr.apply_args],
            "context": expand(ctx, "context", ctx.attr.context),
            "devcluster": file_ref(ctx.executable._devcluster),
            "environment": environment.label if environment else "",
            "flag_environment": stack.flag_environment.label if stack.flag_environment else "",
            "kubeconfig": _kubeconfig(ctx),
            "label": label_string(ctx.label),
            "node": ctx.attr.node,
            "root": stack.label,
            "test": file_ref(ctx.executable.test),
            "tools": [file_ref(tool) for tool in tools],
        },
        lists = {"instances": (stack.instances, entry_json), "nodes": (stack.nodes, entry_json)},
    )
    runfiles = ctx.runfiles(
        [plan, ctx.executable.test, ctx.executable._devcluster] + tools + ctx.files.kubeconfig + ctx.files.data,
    ).merge_all([stack.sources] + [
        target[DefaultInfo].default_runfiles
        for target in [ctx.attr.test, ctx.attr._devcluster] + ctx.attr.tools + ctx.attr.data
    ])
    executable, runfiles = launcher(ctx, K8sRunnableInfo(plan = plan, runfiles = runfiles), "fixture")
    return [
        DefaultInfo(executable = executable, runfiles = runfiles),
        _run_environment(ctx),
        coverage_common.instrumented_files_info(ctx, dependency_attributes = ["test"]),
    ]

k8s_fixture_test = rule(
    implementation = _k8s_test_impl,
    doc = "Applies a stack to a fresh namespace, runs a test against it, and cleans up.",
    attrs = {
        "apply_args": attr.string_list(doc = "Flags for applying the stack, such as `--set=KEY=VALUE` and `--grace=5s`. May contain `$(rootpath)` and `$(MAKE_VAR)`."),
        "context": attr.string(doc = "A kubeconfig context to use instead of devcluster. May contain `$(MAKE_VAR)`."),
        "data": attr.label_list(doc = "Further files for the test.", allow_files = True),
        "env": attr.string_dict(doc = "Environment variables, besides those of `test`. Values may contain `$(rootpath)` and `$(MAKE_VAR)`."),
        "env_inherit": attr.string_list(doc = "Environment variables to inherit from the shell that runs Bazel."),
        "environment": attr.label(
            doc = "The environment to render the stack for, instead of its own or the Bazel flag's. It does not choose the cluster.",
            providers = [K8sEnvironmentInfo],
        ),
        "kubeconfig": attr.label(doc = "The kubeconfig of a cluster to use instead of devcluster.", allow_single_file = True),
        "kubeconfig_path": attr.string(doc = "That kubeconfig's path on the machine that runs the test: absolute, or starting with `~/`. May contain `$(MAKE_VAR)`."),
        "node": attr.string(
            doc = "The kind of devcluster's node. A `real` one runs the containers, lets the test call Services, and takes the test out of Bazel's sandbox.",
            default = "simulated",
            values = ["real", "simulated"],
        ),
        "stack": attr.label(
            doc = "The stack, group or unit to deploy, with its dependencies.",
            cfg = enter_environment,
            mandatory = True,
            providers = [K8sInfo],
        ),
        "test": attr.label(
            doc = "What to run: a test, a binary or an executable file. It gets this target's `args`, not its own.",
            allow_files = True,
            cfg = "target",
            executable = True,
            mandatory = True,
        ),
        "tools": attr.label_list(
            doc = "Programs to put first on `PATH`, such as kubectl and devcluster's servers.",
            allow_files = True,
        ),
        "_devcluster": attr.label(default = Label("//toolchains:devcluster"), cfg = "target", executable = True),
    },
    exec_groups = EXEC_GROUPS,
    test = True,
    toolchains = [RESOLVER],
)

def k8s_test(name, **kwargs):
    """Applies a stack to a new namespace, runs a test against it, and cleans up. It uses devcluster unless you name a cluster.

    Args:
      name: the test's name.
      **kwargs: the attributes of `k8s_fixture_test`, and those of every test.
    """
    tags = []
    if any([kwargs.get(attribute) for attribute in _CLUSTER_ATTRS]):
        # The result depends on a cluster that Bazel knows nothing of, so it must not be cached.
        tags = ["external", "no-remote-exec", "requires-network"]
    elif kwargs.get("node") not in [None, "simulated"]:
        # A sandbox has one user id, and containers need many.
        tags = ["no-remote-exec", "no-sandbox"]
    if tags:
        kwargs["tags"] = depset((kwargs.get("tags") or []) + tags).to_list()
    k8s_fixture_test(name = name, **kwargs)

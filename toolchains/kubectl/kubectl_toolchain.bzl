"""rules_k8s's kubectl toolchain, for rules of yours that use it. Ours need no kubectl."""

KubectlInfo = provider(
    doc = "Where kubectl is. The target, if set, takes precedence over the path.",
    fields = {
        "tool_path": "str: kubectl's path on the host, or empty.",
        "tool_target": "Target or None: a target whose first file is kubectl.",
    },
)

def _kubectl_toolchain_impl(ctx):
    return [platform_common.ToolchainInfo(kubectlinfo = KubectlInfo(
        tool_path = ctx.attr.tool_path,
        tool_target = ctx.attr.tool_target,
    ))]

kubectl_toolchain = rule(
    implementation = _kubectl_toolchain_impl,
    doc = "Provides a `ToolchainInfo` whose field `kubectlinfo` is a `KubectlInfo`.",
    attrs = {
        "tool_path": attr.string(doc = "kubectl's path on the host."),
        "tool_target": attr.label(doc = "kubectl as a file or a target.", allow_files = True),
    },
)

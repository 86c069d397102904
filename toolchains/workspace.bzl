"""Set-up for WORKSPACE mode. Under bzlmod there is nothing to call."""

load("//toolchains/private:repositories.bzl", "HUB", "tool_repositories")

# buildifier: disable=unnamed-macro
def k8s_register_toolchains():
    """Registers the binaries in `$K8S_STACK_BIN` and, as a fallback, the release's or those that `go build` makes."""
    tool_repositories()
    native.register_toolchains(
        "@{}//local:all".format(HUB),
        "@{}//default:all".format(HUB),
    )

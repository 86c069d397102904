"""rules_k8s's WORKSPACE set-up. See docs/guides/from-rules-k8s.md."""

load("//k8s/private/compat:defaults.bzl", _k8s_defaults = "k8s_defaults")
load("//toolchains:workspace.bzl", "k8s_register_toolchains")
load("//toolchains/kubectl:kubectl_configure.bzl", "kubectl_configure")

k8s_defaults = _k8s_defaults

# buildifier: disable=unnamed-macro
def k8s_repositories():
    """Registers our toolchains, and a kubectl toolchain for the rules of yours that ask for one."""
    k8s_register_toolchains()
    if not native.existing_rule("k8s_config"):
        kubectl_configure(name = "k8s_config")
    native.register_toolchains("@k8s_config//:all")

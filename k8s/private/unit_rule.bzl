"""Defines a user's own kind of unit."""

load(":providers.bzl", "K8sInfo")
load(":target.bzl", "EXEC_GROUPS", "TOOLCHAINS")
load(":unit.bzl", "UNIT_ATTRS")

def unit_rule(*, implementation, attrs = {}, exec_groups = {}, provides = [], toolchains = [], **kwargs):
    """Defines your own kind of unit: calls `rule()` with everything that a unit needs added.

    Args:
      implementation: a function that returns the providers of `yaml_unit`, and any of its own.
      attrs: attributes in addition to those of every unit.
      exec_groups: execution groups in addition to ours, which is `host`.
      provides: providers in addition to `K8sInfo`.
      toolchains: toolchain types in addition to the resolver's.
      **kwargs: other arguments of `rule()`, such as `doc`.

    Returns:
      The rule. Call it through `with_verbs`.
    """
    for name in attrs:
        if name in UNIT_ATTRS:
            fail("attrs: every unit has `{}` already; give yours another name".format(name))
    return rule(
        implementation = implementation,
        attrs = UNIT_ATTRS | attrs,
        exec_groups = EXEC_GROUPS | exec_groups,
        executable = True,
        provides = [K8sInfo] + provides,
        toolchains = TOOLCHAINS + toolchains,
        **kwargs
    )

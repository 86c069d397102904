"""Naming an environment sets the flag for all that lies below, so that select() sees no difference between the two."""

load(":providers.bzl", "K8sEnvironmentInfo")

_FLAG = str(Label("//k8s:environment"))

# The flag as the command line has it, while it is changed.
_ORIGINAL = str(Label("//k8s/private:original_environment"))

# Set below a target that names an environment, which no target further down may change.
_NAMED = str(Label("//k8s/private:environment_is_named"))

_SETTINGS = [_FLAG, _ORIGINAL, _NAMED]

# Where tools/internal/spec/plan looks first for a runfile.
_BY_PATH = "_configured/"

_SettingInfo = provider(doc = "A build setting's value.", fields = {"value": "str or bool: the value."})

def _setting_impl(ctx):
    return [_SettingInfo(value = ctx.build_setting_value)]

string_setting = rule(implementation = _setting_impl, build_setting = config.string(), doc = "A string that only our transitions set.")
bool_setting = rule(implementation = _setting_impl, build_setting = config.bool(), doc = "A boolean that only our transitions set.")

CONFIGURATION_ATTRS = {
    "_flag_environment": attr.label(default = Label(_FLAG)),
    "_named": attr.label(default = Label(_NAMED)),
    "_original": attr.label(default = Label(_ORIGINAL)),
}

def current_environment(ctx):
    """Finds the environment of the configuration.

    Args:
      ctx: the context of a rule that has `CONFIGURATION_ATTRS`.

    Returns:
      Its `K8sEnvironmentInfo`, or None.
    """
    target = ctx.attr._flag_environment
    if K8sEnvironmentInfo in target:
        return target[K8sEnvironmentInfo]
    if target.label != Label("//k8s:no_environment"):
        fail("--@rules_k8s_stack//k8s:environment names {}, which is not a k8s_environment".format(target.label))
    return None

def is_named(ctx):
    """Returns whether a target above has chosen the environment, as opposed to the flag."""
    return ctx.attr._named[_SettingInfo].value

def can_be_run(ctx):
    """Returns whether anything can run the target in this configuration.

    `bazel run` takes a target as the command line configures it. Once a transition has changed
    the environment, only an action can run the target, as a tool.

    Args:
      ctx: the context of a rule that has `CONFIGURATION_ATTRS`.
    """

    # Starlark has no public way to ask for the execution configuration.
    return not ctx.attr._original[_SettingInfo].value or "-exec" in ctx.bin_dir.path

def by_path(files):
    """Returns the `root_symlinks` that give runfiles their full paths, since two environments' may have one short path."""
    return {_BY_PATH + file.path: file for file in files}

def runfiles_of(ctx, files):
    """Makes runfiles that can stand beside another environment's.

    Args:
      ctx: the context of a rule that has `CONFIGURATION_ATTRS`.
      files: a depset of files that only our programs read.

    Returns:
      The runfiles.
    """
    if not ctx.attr._original[_SettingInfo].value:
        return ctx.runfiles(transitive_files = files)
    files = files.to_list()
    return ctx.runfiles(
        [file for file in files if file.root.path != ctx.bin_dir.path],
        root_symlinks = by_path([file for file in files if file.root.path == ctx.bin_dir.path]),
    )

def _with(settings, environment, named = True):
    return {_FLAG: str(environment), _ORIGINAL: settings[_ORIGINAL] or str(settings[_FLAG]), _NAMED: named}

def _enter_impl(settings, attr):
    return {} if settings[_NAMED] or not attr.environment else _with(settings, attr.environment)

def _enter_each_impl(settings, attr):
    return {str(environment): _with(settings, environment) for environment in attr.environments}

def _flag_each_impl(settings, attr):
    return {str(environment): _with(settings, environment, named = False) for environment in attr.environments}

def _leave_impl(settings, _):
    return {_FLAG: settings[_ORIGINAL], _ORIGINAL: "", _NAMED: False} if settings[_ORIGINAL] else {}

def _transition(implementation):
    return transition(implementation = implementation, inputs = _SETTINGS, outputs = _SETTINGS)

# Names the rule's `environment`, unless a target above has named one.
enter_environment = _transition(_enter_impl)

# Name each of the rule's `environments`, or choose each as the flag would.
enter_each_environment = _transition(_enter_each_impl)
flag_each_environment = _transition(_flag_each_impl)

# Goes back to the command line's configuration, so that an image is built once.
leave_environment = _transition(_leave_impl)

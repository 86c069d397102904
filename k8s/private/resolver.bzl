"""Runs the resolver in an action."""

RESOLVER = Label("//toolchains:resolver_type")

# All commands share one pool of workers, which would otherwise be started for each mnemonic.
_WORKER = {"requires-worker-protocol": "json", "supports-workers": "1", "worker-key-mnemonic": "K8sRender"}

def run_resolver(ctx, *, command, out, inputs, mnemonic, message, arguments = [], paths = [], worker = False):
    """Declares an action that runs one of the resolver's commands.

    Args:
      ctx: the context of a rule that requires the resolver's toolchain.
      command: the command's name.
      out: the name of the one file that it writes.
      inputs: a list or depset of the files that it reads.
      mnemonic: the action's mnemonic.
      message: the action's progress message.
      arguments: strings to pass after the command.
      paths: for a worker, a depset of files to pass after those.
      worker: whether a persistent worker may run it. That has no sandbox by default, so
        the command itself must read nothing but its inputs.

    Returns:
      The file.
    """
    file = ctx.actions.declare_file(out)
    arguments = [command, "--out", file.path] + arguments
    if worker:
        arguments = [ctx.actions.args().add_all(arguments).add_all(paths).use_param_file("@%s", use_always = True).set_param_file_format("multiline")]
    ctx.actions.run(
        executable = ctx.toolchains[RESOLVER].executable,
        arguments = arguments,
        execution_requirements = _WORKER if worker else {},
        inputs = inputs,
        outputs = [file],
        mnemonic = mnemonic,
        progress_message = message,
        toolchain = RESOLVER,
    )
    return file

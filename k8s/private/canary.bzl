"""k8s_canary: a stack of one unit, whose new versions must prove themselves first."""

load(":placeholders.bzl", "placeholder_keys")
load(":plan.bzl", "file_ref")
load(":providers.bzl", "K8sInfo")
load(":target.bzl", "EXEC_GROUPS", "TARGET_ATTRS", "TOOLCHAINS", "declare_target")
load(":verbs.bzl", "with_verbs")

_EVENTS = ["start", "loop", "finish", "promoted", "rejected", "aborted", "export"]

# The applier supplies these to queries.
_QUERY_KEYS = ["elapsed", "interval", "namespace", "pods", "service", "track", "workload"]

def canary_route(kind, name, namespace = "", baseline = "", candidate = ""):
    """Returns an entry for a canary's `routes`.

    Args:
      kind: the object's kind, as `KIND` or `KIND.GROUP`.
      name: the object's name.
      namespace: the object's namespace. The default is the workload's.
      baseline: the path of the field that holds the baseline's weight, if there is one.
      candidate: the path of the field that holds the candidate's weight. Gateway API routes and ingress-nginx Ingresses need neither path.

    Returns:
      A string.
    """
    if baseline and not candidate:
        fail("canary_route({}): `baseline` needs `candidate`".format(repr(name)))
    return json.encode(struct(kind = kind, name = name, namespace = namespace, baseline = baseline, candidate = candidate))

def canary_objective(name, query, min = None, max = None, min_ratio = None, max_ratio = None):
    """Returns an entry for a canary's `objectives`.

    Args:
      name: the objective's name in the output.
      query: a PromQL query that returns one value. Placeholders such as `${workload}` select the candidate or the baseline.
      min: the lowest value that the candidate may have.
      max: the highest value that the candidate may have.
      min_ratio: the lowest value, as a multiple of the baseline's.
      max_ratio: the highest value, as a multiple of the baseline's.

    Returns:
      A string.
    """
    limits = {
        key: value
        for key, value in dict(min = min, max = max, min_ratio = min_ratio, max_ratio = max_ratio).items()
        if value != None
    }
    where = "canary_objective({})".format(repr(name))
    if not query.strip() or not limits:
        fail(where + " needs a query, and one of min, max, min_ratio and max_ratio")
    for key, value in limits.items():
        if type(value) not in ["int", "float"]:
            fail("{}: {} must be a number, not {}".format(where, key, repr(value)))
    for low, high in [("min", "max"), ("min_ratio", "max_ratio")]:
        if low in limits and high in limits and limits[low] > limits[high]:
            fail("{}: {} is above {}, so no candidate could pass".format(where, low, high))
    return json.encode(dict(limits, name = name, query = query))

def _decode(ctx, attribute, maker):
    entries = [json.decode(entry, default = None) for entry in getattr(ctx.attr, attribute)]
    if [entry for entry in entries if type(entry) != "dict"]:
        fail("{}: make each entry with {}()".format(attribute, maker))
    return entries

def _weights(ctx):
    step, highest = ctx.attr.step_weight, ctx.attr.max_weight
    if ctx.attr.weights and (step or highest):
        fail("give `weights`, or `step_weight` and `max_weight`, not both")
    if step < 0 or (highest and not step):
        fail("`max_weight` needs a `step_weight` above 0; for a fixed split, use `weights = [N]`")
    highest = highest or 50
    weights = list(range(step, highest, step)) + [highest] if step else ctx.attr.weights or [10]
    limit = 100 if ctx.attr.routes else 90
    if [weight for weight in weights if weight < 1 or weight > limit]:
        fail("a weight must be from 1 to {}{}".format(
            limit,
            "" if ctx.attr.routes else " with no `routes`, since the baseline keeps its replicas",
        ))
    return weights

def _events(attribute, target, text):
    events = text.replace(",", " ").split(" ")
    events = [event for event in events if event]
    if not events or [event for event in events if event not in _EVENTS]:
        fail("{}: {} has {}; name one or more of {}".format(attribute, target.label, repr(text), ", ".join(_EVENTS)))
    return events

def _actions(ctx):
    actions = []
    for target, text in ctx.attr.jobs.items():
        if target[K8sInfo].kind != "unit" or target == ctx.attr.object:
            fail("jobs: {} must be a unit of its own, such as a k8s_object".format(target.label))
        actions.append(struct(events = _events("jobs", target, text), job = target[K8sInfo].label))
    for target, text in ctx.attr.programs.items():
        executable = target[DefaultInfo].files_to_run.executable
        if not executable:
            fail("programs: {} is not executable".format(target.label))
        actions.append(struct(events = _events("programs", target, text), program = file_ref(executable)))
    return actions

def _schedule(ctx):
    weights, loops = _weights(ctx), ctx.attr.loops
    if loops < 1 or min(ctx.attr.iterations, ctx.attr.max_failures, ctx.attr.max_inconclusive, ctx.attr.min_requests) < 0:
        fail("`loops` must be 1 or more, and `iterations`, `max_failures`, `max_inconclusive` and `min_requests` must not be negative")
    iterations = ctx.attr.iterations or (len(weights) + loops - 1) // loops
    if iterations * loops < len(weights):
        fail("the weights {} need {} iterations, and `iterations` times `loops` is {}; ".format(weights, len(weights), iterations * loops) +
             "raise `iterations`, or remove it")
    return {"interval": ctx.attr.interval, "iterations": iterations, "loops": loops, "weights": weights}

def _k8s_canary_impl(ctx):
    if ctx.attr.object[K8sInfo].kind != "unit":
        fail("object: {} is a group; set `object` to the one unit that contains the Deployment".format(ctx.attr.object.label))
    objectives = _decode(ctx, "objectives", "canary_objective")
    if not objectives:
        fail("`objectives` is empty, so nothing would check the candidate; add a canary_objective()")
    if bool(ctx.attr.requests) != bool(ctx.attr.min_requests):
        fail("give `requests` and `min_requests` together")
    copied = [
        "candidate_labels",
        "max_failures",
        "max_inconclusive",
        "min_requests",
        "prometheus",
        "requests",
        "service",
        "workload",
    ]
    canary = _schedule(ctx) | {name: getattr(ctx.attr, name) for name in copied} | {
        "actions": _actions(ctx),
        "directory": ctx.attr.gitops_directory,
        "objectives": objectives,
        "prometheus_ca": file_ref(ctx.file.prometheus_ca),
        "routes": _decode(ctx, "routes", "canary_route"),
        "token_variable": ctx.attr.prometheus_token_env,
    }
    queries = [objective["query"] for objective in objectives] + [ctx.attr.requests]
    programs = [target[DefaultInfo] for target in ctx.attr.programs]
    return declare_target(
        ctx,
        kind = "stack",
        fields = {"canary": canary, "prune": True, "removed": ctx.attr.removed, "timeout": ctx.attr.ready_timeout},
        members = [target[K8sInfo] for target in [ctx.attr.object] + ctx.attr.jobs.keys()],
        deps = [target[K8sInfo] for target in ctx.attr.deps],
        needs = struct(
            keys = tuple([
                key
                for key in placeholder_keys([ctx.attr.prometheus, ctx.attr.gitops_directory] + queries)
                if key not in _QUERY_KEYS
            ]),
            packed = depset(ctx.files.prometheus_ca),
            runfiles = ctx.runfiles(
                ctx.files.prometheus_ca + [program.files_to_run.executable for program in programs],
            ).merge_all([program.default_runfiles for program in programs]),
        ),
    )

k8s_canary_rule = rule(
    implementation = _k8s_canary_impl,
    doc = "A stack of one unit. When its Deployment's pod template changes, a candidate must meet the objectives on a share of the traffic first.",
    attrs = TARGET_ATTRS | {
        "candidate_labels": attr.string_dict(doc = "Labels for the candidate's pods, such as an Istio subset's. If set, the canary derives no label of its own and creates no Service."),
        "deps": attr.label_list(doc = "Stacks, groups and units that must be ready first.", providers = [K8sInfo]),
        "gitops_directory": attr.string(doc = "A directory of the workspace to export the unit into, instead of applying it. May contain `{KEY}`."),
        "interval": attr.string(doc = "How long each iteration lasts.", default = "1m"),
        "iterations": attr.int(doc = "How many iterations a loop has. By default, as many as the weights need."),
        "jobs": attr.label_keyed_string_dict(
            doc = "Units that contain a Job, each with the events at which it runs, such as `start` or `promoted, rejected`.",
            providers = [K8sInfo],
        ),
        "loops": attr.int(doc = "How many loops the candidate must pass.", default = 1),
        "max_failures": attr.int(doc = "How many iterations may fail and be repeated before the candidate is rejected."),
        "max_inconclusive": attr.int(
            doc = "How many iterations in a row may lack data or requests before the candidate is rejected.",
            default = 3,
        ),
        "max_weight": attr.int(doc = "The percentage at which `step_weight` stops. The default is 50."),
        "min_requests": attr.int(doc = "The value that `requests` must reach for an iteration to count."),
        "object": attr.label(doc = "The unit that contains the Deployment.", mandatory = True, providers = [K8sInfo]),
        "objectives": attr.string_list(doc = "What the candidate must meet, each made by `canary_objective`.", mandatory = True),
        "programs": attr.label_keyed_string_dict(
            doc = "Executables, each with the events at which it runs on this machine.",
            cfg = config.exec("host"),
            allow_files = True,
        ),
        "prometheus": attr.string(doc = "The URL of Prometheus. May contain `{KEY}`.", mandatory = True),
        "prometheus_ca": attr.label(
            doc = "PEM certificates to trust for Prometheus, in addition to the system's.",
            allow_single_file = True,
        ),
        "prometheus_token_env": attr.string(doc = "The environment variable that contains a bearer token for Prometheus."),
        "ready_timeout": attr.string(doc = "Set by the macro from `timeout`."),
        "requests": attr.string(doc = "A PromQL query that counts the candidate's requests."),
        "removed": attr.string_list(doc = "Labels or ids of former dependencies. `apply` deletes them once everything else is ready."),
        "routes": attr.string_list(doc = "The objects that split the traffic by weight, each made by `canary_route`. If empty, the ratio of replicas splits the traffic."),
        "service": attr.string(doc = "The baseline's Service, if several select its pods."),
        "step_weight": attr.int(doc = "The percentage points that each iteration adds to the candidate's traffic."),
        "weights": attr.int_list(doc = "The candidate's percentage in each iteration; the last one repeats. The default is `[10]`."),
        "workload": attr.string(doc = "The Deployment's name, if the unit has several."),
    },
    exec_groups = EXEC_GROUPS,
    executable = True,
    provides = [K8sInfo],
    toolchains = TOOLCHAINS,
)

def k8s_canary(name, timeout = None, **kwargs):
    """A stack of one unit. When its Deployment's pod template changes, the new version must first meet the objectives on part of the traffic.

    Args:
      name: the canary's name.
      timeout: how long each wait may take: for pods, a job, a program or the GitOps reconciler. The default is `5m`.
      **kwargs: `verbs`, `args` and the attributes of `k8s_canary_rule`.
    """
    with_verbs(k8s_canary_rule, name = name, ready_timeout = timeout, **kwargs)

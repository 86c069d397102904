"""k8s_environment: where targets go, and with which values."""

load("//jsonnet/private:environment.bzl", "JSONNET_ENVIRONMENT_ATTRS", "environment_library", "jsonnet_settings")
load("//jsonnet/private:repositories.bzl", "repository_names")
load(":configuration.bzl", "CONFIGURATION_ATTRS", "current_environment")
load(":destination.bzl", "DESTINATION_ATTRS", "destination_of", "destination_texts")
load(":image_policy.bzl", "IMAGE_POLICY_ATTRS", "image_lock_files", "image_policy")
load(":placeholders.bzl", "expand", "placeholder_keys", "stamp_files")
load(":plan.bzl", "file_ref", "label_string", "write_json")
load(":providers.bzl", "K8sEnvironmentInfo")
load(":resolver.bzl", "RESOLVER")

_FLAGS = ["personal", "protected", "require_pinned_images"]

def _settings(ctx, base, library):
    own = destination_of(ctx)
    settings = dict(base)

    # A context brings its own cluster and user.
    if own.get("context", base.get("context")) != base.get("context"):
        for name in ["cluster", "user", "cluster_identity"]:
            settings.pop(name, None)
    settings.update(own)
    settings.update(image_policy(ctx, base))
    for name in ["cluster_identity", "kube_version", "project", "ttl"]:
        if getattr(ctx.attr, name):
            settings[name] = expand(ctx, name, getattr(ctx.attr, name))
    for name in _FLAGS:
        if getattr(ctx.attr, name) or name in ctx.attr.flags_given:
            settings[name] = getattr(ctx.attr, name)
    settings["vars"] = base.get("vars", {}) | {key: expand(ctx, "vars", value) for key, value in ctx.attr.vars.items()}
    settings["external"] = base.get("external", []) + [label_string(ctx.label.relative(label)) for label in ctx.attr.external]
    settings["borrow_from"] = base.get("borrow_from", []) + [expand(ctx, "borrow_from", name) for name in ctx.attr.borrow_from]
    settings["values"] = base.get("values", []) + [file_ref(file) for file in ctx.files.values]
    settings["jsonnet"] = jsonnet_settings(library, base.get("jsonnet", {}))
    settings.update(label = label_string(ctx.label), name = ctx.label.name, module = ctx.attr.module_name or ctx.workspace_name)
    return settings

def _check(ctx, settings):
    if settings.get("personal") and settings.get("protected"):
        fail("an environment cannot be both `personal` and `protected`; check what `base` sets")
    if settings.get("personal") and not settings.get("namespace"):
        fail("a personal environment needs a `namespace`, such as \"dev-{BUILD_USER}\"")
    if settings["borrow_from"] and not settings.get("personal"):
        fail("`borrow_from` needs `personal = True`; check what `base` sets")
    for lender in settings["borrow_from"]:
        namespace, dot, rest = lender.partition(".")
        if not namespace.replace("-", "").isalnum() or lender != lender.lower() or (dot and not rest.startswith("svc.")):
            fail("borrow_from has {}, which is neither a namespace nor NAMESPACE.svc.CLUSTER_DOMAIN".format(repr(lender)))
    if ctx.attr.ttl and not (ctx.attr.ttl[:-1].isdigit() and ctx.attr.ttl[-1] in "smhd"):
        fail("ttl = {} is not a number and a unit (s, m, h or d), such as \"7d\"".format(repr(ctx.attr.ttl)))

def _k8s_environment_impl(ctx):
    base = ctx.attr.base[K8sEnvironmentInfo] if ctx.attr.base else None
    library = environment_library(ctx)
    settings = _settings(ctx, base.settings if base else {}, library)
    _check(ctx, settings)
    stamped = [key for key in placeholder_keys(destination_texts(settings)) if key not in settings["vars"]]
    image_lock = image_lock_files(ctx) if ctx.attr.image_lock or not base else base.image_lock
    file = write_json(ctx, ctx.label.name + ".environment.json", settings)
    return [
        DefaultInfo(files = depset([file])),
        K8sEnvironmentInfo(
            label = settings["label"],
            lineage = (settings["label"],) + (base.lineage if base else ()),
            settings = settings,
            file = file,
            stamps = stamp_files(ctx, ctx.label.name, stamped + list(placeholder_keys(settings["vars"].values())), {}),
            inputs = depset(ctx.files.values, transitive = [library.files] + ([base.inputs] if base else [])),
            image_lock = image_lock,
            kubeconfig = ctx.file.kubeconfig or (base.kubeconfig if base else None),
        ),
    ]

k8s_environment_rule = rule(
    implementation = _k8s_environment_impl,
    doc = "Says where targets go, and with which values.",
    attrs = DESTINATION_ATTRS | IMAGE_POLICY_ATTRS | JSONNET_ENVIRONMENT_ATTRS | {
        "base": attr.label(
            doc = "An environment to start from. Maps are merged, lists are joined, and other values are replaced.",
            providers = [K8sEnvironmentInfo],
        ),
        "borrow_from": attr.string_list(
            doc = "In a personal environment, the namespaces from which a target borrows its dependencies' Services. The first namespace that has a Service wins.",
        ),
        "cluster_identity": attr.string(
            doc = "The API server's URL, or the UID of its `kube-system` namespace. A run against any other cluster is refused.",
        ),
        "external": attr.string_list(
            # As a label_list this would be a cycle: every stack depends on the flag's environment.
            doc = "Labels of stacks that someone else deploys here. A run checks that they are ready, and never changes them.",
        ),
        "flags_given": attr.string_list(doc = "Set by the macro, so that an explicit False overrides `base`."),
        "kube_version": attr.string(doc = "The Kubernetes version, such as `1.34`, that charts see and validation checks against."),
        "module_name": attr.string(doc = "Set by the macro."),
        "personal": attr.bool(doc = "Whether `namespace` belongs to one developer. It is then turned into a valid name and created on first use, and objects that name another namespace move into it."),
        "project": attr.string(doc = "The first part of every id. The default is the module's name."),
        "protected": attr.bool(doc = "Whether changes need confirmation. `--namespace`, `--context`, `--cluster`, `--image-chroot` and `--set` are then refused."),
        "ttl": attr.string(doc = "How long a personal namespace may go unused before it counts as expired, such as `7d`."),
        "values": attr.label_list(
            doc = "Helm values files for every chart. They override each release's own `values`.",
            allow_files = True,
        ),
        "vars": attr.string_dict(doc = "Values for `{KEY}` placeholders and for jsonnet. They may contain workspace status keys and `$(MAKE_VAR)`."),
    },
    provides = [K8sEnvironmentInfo],
    toolchains = [RESOLVER],
)

def _in_use_impl(ctx):
    environment = current_environment(ctx)
    label = label_string(ctx.label.same_package_label(ctx.attr.environment))
    return [config_common.FeatureFlagInfo(value = "yes" if environment and label in environment.lineage else "no")]

_in_use = rule(
    implementation = _in_use_impl,
    doc = "Tells a config_setting whether the environment is one, or is based on it.",
    attrs = CONFIGURATION_ATTRS | {"environment": attr.string(doc = "That one's name in this package.")},
)

def _declare_condition(name, base, **kwargs):
    _in_use(name = name + ".in_use", environment = name, **kwargs)
    flags = [name + ".in_use"]
    if type(base) in ["string", "Label"]:
        # Of two conditions that hold, select() takes the one that demands more.
        base = native.package_relative_label(base)
        flags.append(base.same_package_label(base.name + ".in_use"))
    native.config_setting(name = name + ".selected", flag_values = {flag: "yes" for flag in flags}, **kwargs)

def k8s_environment(name, external = [], **kwargs):
    """Says where targets are deployed, and with which values.

    In a `select()`, the condition `name.selected` matches this environment and those based on it.

    Args:
      name: the environment's name.
      external: labels of stacks that someone else deploys here.
      **kwargs: the other attributes of `k8s_environment_rule`.
    """
    if type(external) == "list":
        external = [str(native.package_relative_label(label)) for label in external]

    # The flag that selects an environment lies in another repository.
    kwargs.setdefault("visibility", ["//visibility:public"])
    k8s_environment_rule(
        name = name,
        external = external,
        flags_given = [flag for flag in _FLAGS if kwargs.get(flag) != None],
        module_name = native.module_name(),
        repository_names = repository_names(kwargs, ["jsonnet"]),
        **kwargs
    )
    _declare_condition(name, kwargs.get("base"), tags = ["manual"], visibility = kwargs["visibility"])

no_environment = rule(
    implementation = lambda _: [],
    doc = "Stands for no environment, since a label flag needs a target.",
)

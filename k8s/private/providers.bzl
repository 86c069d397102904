"""What the rules pass to each other."""

K8sInfo = provider(
    doc = "A unit or a group of units, and all below it. A rule that forwards it can be used wherever the original can.",
    fields = {
        "label": "str: the target's label, as the plan writes it.",
        "kind": "str: `unit`, `objects` or `stack`.",
        "variant": "str: the label of the environment that this target or one above it names, if any. Only for the rules' own use.",
        "flag_environment": "K8sEnvironmentInfo or None: what `//k8s:environment` names.",
        "nodes": "depset[struct]: this target and all below it as declared, each with its `label`, and `json` for the plan.",
        "instances": "depset[struct]: each node in each scope in which it is used, with its `rendered` file if it is a unit.",
        "renders": "depset[File]: the rendered units, and the environments and stamps that they use.",
        "layers": "dict: `instances` and `renders` again, split by what their scopes have settled. Only for the rules' own use.",
        "enclosed": "tuple[struct]: the instances that this target's fixed destination has changed. Only for the rules' own use.",
        "summary": "File: the output of validation: the CRDs in and below this target, and the custom resources that lack theirs.",
        "sources": "runfiles: the renders, and the recipes, sources and images for rendering again and for pushing.",
    },
)

K8sEnvironmentInfo = provider(
    doc = "An environment, merged with its bases.",
    fields = {
        "label": "str: the environment's label, as the plan writes it.",
        "lineage": "tuple[str]: that label, and those of its bases.",
        "settings": "dict: the attributes that are set, as the resolver reads them.",
        "file": "File: `settings` as JSON.",
        "stamps": "tuple[File]: the workspace status keys that the settings use.",
        "inputs": "depset[File]: the jsonnet libraries and Helm values that renders may read.",
        "image_lock": "tuple[File]: the lock file of third-party images, if there is one.",
        "kubeconfig": "File or None: the kubeconfig, which only a run reads.",
    },
)

K8sRunnableInfo = provider(
    doc = "What a verb target such as `x.apply` needs of `x`.",
    fields = {
        "plan": "File: the plan.",
        "runfiles": "runfiles: the plan and all that it refers to.",
        "built": "depset[File]: the plan and the renders. Only a unit or a group sets it.",
    },
)

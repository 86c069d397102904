# Marks the repository's root for consumers in WORKSPACE mode; docs/guides/install.md
# has what they write. The checkout itself builds from MODULE.bazel.
workspace(name = "rules_k8s_stack")

"""rules_k8s's load path for `k8s_object`. See docs/guides/from-rules-k8s.md."""

load("//k8s/private/compat:object.bzl", _k8s_object = "k8s_object")

k8s_object = _k8s_object

"""rules_k8s's load path for `k8s_objects`. See docs/guides/from-rules-k8s.md."""

load("//k8s/private/compat:objects.bzl", _k8s_objects = "k8s_objects")

k8s_objects = _k8s_objects

"""rules_k8s's load path for `k8s_defaults`. See docs/guides/from-rules-k8s.md."""

load("//k8s/private/compat:defaults.bzl", _k8s_defaults = "k8s_defaults")

k8s_defaults = _k8s_defaults

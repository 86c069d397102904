"""rules_k8s's load path for its Go dependencies. See docs/guides/from-rules-k8s.md."""

# buildifier: disable=unused-variable
def deps(go_version = None):
    """Does nothing: our tools need no repository of yours.

    Args:
      go_version: ignored.
    """
    pass

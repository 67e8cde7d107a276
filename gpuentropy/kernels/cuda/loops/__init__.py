"""A GPU's kernels for `gpuentropy.loops`. Arithmetic on single vectors stays array code."""

from . import histogram, pairs, phrases, trends  # importing them registers their kernels

__all__ = ["histogram", "pairs", "phrases", "trends"]

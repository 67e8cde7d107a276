"""A GPU's kernels for `gpuentropy.loops`."""

from . import pairs, phrases, trends, vectors  # importing them registers their kernels

__all__ = ["pairs", "phrases", "trends", "vectors"]

"""The CPU's kernels for `gpuentropy.loops`.

Those for vectors and pairs are compiled once. They call a measure's arithmetic by its address, a
block at a time, so that a new measure compiles only that.
"""

from . import (  # importing them registers their kernels
    pairs,
    phrases,
    trends,
    triangle,
    turns,
    vectors,
)

__all__ = ["pairs", "phrases", "trends", "triangle", "turns", "vectors"]

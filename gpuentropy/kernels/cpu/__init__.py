"""Numba kernels on float64 rows. They make each coarse series as they count in it."""

from . import histograms, matches, similarities  # importing them registers their kernels
from .moments import prepare

__all__ = ["histograms", "matches", "prepare", "similarities"]

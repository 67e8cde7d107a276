"""Numba kernels on float64 rows. They make each coarse series as they count in it."""

from . import histograms, loops, matches, similarities  # importing them registers their kernels
from .formula import apply_formula
from .moments import prepare

__all__ = ["apply_formula", "histograms", "loops", "matches", "prepare", "similarities"]

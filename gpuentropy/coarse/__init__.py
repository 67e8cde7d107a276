"""Ways to make the coarse series of a scale."""

from . import butterworth, kinds, squares  # importing them gives their kinds a name

__all__ = ["butterworth", "kinds", "squares"]

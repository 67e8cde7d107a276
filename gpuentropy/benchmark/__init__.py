"""Timing the features on this machine: every backend, and the peers that are installed."""

from .report import Report, Result
from .suite import run

__all__ = ["Report", "Result", "run"]

"""Timing the features on this machine: every backend, and the peers that are installed."""

from ..public import publish
from .report import Report
from .results import Result
from .suite import run

__all__ = ["Report", "Result", "run"]

publish(__name__)

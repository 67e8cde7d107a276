"""Watching a machine as it runs, having learnt only what it is like when healthy."""

from ..public import publish
from .healthy import Monitor
from .watch import Watch

__all__ = ["Monitor", "Watch"]

publish(__name__)

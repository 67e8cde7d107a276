"""The names for writing a measure or a backend of your own."""

from .core.arrays import namespace
from .core.checks import flag, one_of, positive, whole
from .core.dispatch import register_backend
from .core.dispatch import run as run_job
from .core.measure import measure, recipe_of
from .core.recipe import Combined, Fields, Recipe
from .core.scales import choose_scales
from .core.series import Coarse, Series
from .core.tally import Tally, kernel_for
from .core.thresholds import (
    Thresholds,
    cuts_at,
    in_sigmas,
    in_signal_units,
    threshold,
    tolerance_from,
)
from .core.vectors import lagged, unbroken
from .counts.direct import Direct, JointDirect
from .counts.patterns import Patterns
from .counts.templates import Matches, Templates
from .encodings.cuts import Amplitudes, ByCuts, Slopes
from .encodings.encoding import Encoding
from .encodings.orders import Orders
from .formulas.shares import OfShares, entropy_of_shares
from .formulas.totals import log_ratio

__all__ = [
    "Amplitudes",
    "ByCuts",
    "Coarse",
    "Combined",
    "Direct",
    "Encoding",
    "Fields",
    "JointDirect",
    "Matches",
    "OfShares",
    "Orders",
    "Patterns",
    "Recipe",
    "Series",
    "Slopes",
    "Tally",
    "Templates",
    "Thresholds",
    "choose_scales",
    "cuts_at",
    "entropy_of_shares",
    "flag",
    "in_sigmas",
    "in_signal_units",
    "kernel_for",
    "lagged",
    "log_ratio",
    "measure",
    "namespace",
    "one_of",
    "positive",
    "recipe_of",
    "register_backend",
    "run_job",
    "threshold",
    "tolerance_from",
    "unbroken",
    "whole",
]

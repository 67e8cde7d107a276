"""The peers' values for the measures, each as a call of ours."""

import json
from functools import partial
from pathlib import Path

import numpy as np

import gpuentropy as ge

DATA = Path(__file__).with_name("data")
SIGNALS = dict(np.load(DATA / "catalogue_signals.npz"))
CASES = json.loads((DATA / "catalogue_values.json").read_text("utf-8"))

# A variant's parent, the options that choose it, and what its own options are called there.
VARIANTS = {
    "renyi_entropy": ("shannon_entropy", {"renyi": 2}, {"alpha": "renyi"}),
    "tsallis_entropy": ("shannon_entropy", {"tsallis": 2}, {"q": "tsallis"}),
    "renyi_permutation_entropy": ("permutation_entropy", {"renyi": 2}, {"alpha": "renyi"}),
    "tsallis_permutation_entropy": ("permutation_entropy", {"tsallis": 2}, {"q": "tsallis"}),
    "amplitude_aware_permutation_entropy": ("permutation_entropy", {"weighted": "amplitude"}, {}),
    "edge_permutation_entropy": ("permutation_entropy", {"weighted": "edge"}, {}),
    "modified_permutation_entropy": ("permutation_entropy", {"ties": "bian"}, {}),
    "time_shift_multiscale": ("multiscale", {"coarse": "time_shift"}, {}),
    "moving_average_multiscale": ("multiscale", {"coarse": "moving_average"}, {}),
    "generalized_multiscale": ("multiscale", {"coarse": "variance"}, {"statistic": "coarse"}),
    "filtered_multiscale": ("multiscale", {"coarse": "butterworth"}, {}),
    "hierarchical_entropy": ("hierarchical", {}, {}),
    "cross_multiscale": ("multiscale", {}, {}),
    "multivariate_multiscale": ("multiscale", {}, {}),
    "multiscale_2d": ("multiscale", {}, {}),
}


def as_call(case):
    """A function of the case's signals."""
    name, chosen, renamed = VARIANTS.get(case["measure"], (case["measure"], {}, {}))
    options = chosen | {renamed.get(key, key): value for key, value in case["options"].items()}
    if name.startswith(("multivariate_cosine", "multivariate_permutation")):
        options["standardize"] = False  # the peers take these channels as they are
    inner = [getattr(ge, options.pop("measure"))] if "measure" in options else []
    return partial(getattr(ge, name), *inner, **options)


def signals_of(case):
    keys = case["signal"]
    return [SIGNALS[key] for key in ([keys] if isinstance(keys, str) else keys)]

"""Why a window has a value that is NaN or infinite."""

from collections import Counter

import numpy as np

from ..core.fixed_point import as_numbers
from ..executors import Work
from ..montage import separated

# The keys are stored with tables.
CAUSES = {
    "gaps": 'hold NaN or an infinity (nan_policy "omit" skips those samples)',
    "too_few": "have too few samples left between their gaps",
    "constant": "are constant",
    "no_matches": "have no matching templates (try a larger r or window, or fewer scales)",
    "other": "are undefined for another reason, such as preprocess or overflow",
}


def count_causes(work: Work, windows: np.ndarray, values: np.ndarray) -> Counter[str]:
    """Each window with an undefined value counts once, under the first cause that fits."""
    bad = ~np.isfinite(values)
    rows = bad.any(axis=1)
    windows, values, bad = as_numbers(windows[rows]), values[rows], bad[rows]
    widths = [len(feature.columns) for feature in work.uses]
    matching = np.repeat([feature.matches_templates for feature in work.uses], widths)
    omitting = np.repeat([f.settings["nan_policy"] == "omit" for f in work.uses], widths)

    present = np.isfinite(windows).sum(axis=1)
    gaps = present < windows.shape[1]
    # With preprocess, a NaN may be its doing; only an infinity surely means no match.
    unmatched = np.isinf(values) if work.preprocess else bad
    channels = separated(windows, work.channels)
    tests = {
        "gaps": gaps & (bad & ~omitting).any(axis=1),
        "too_few": gaps & np.isnan(values).all(axis=1),
        "constant": (np.fmin.reduce(channels, 2) == np.fmax.reduce(channels, 2)).any(axis=1),
        "no_matches": (unmatched & matching).any(axis=1),
    }
    causes = np.select(list(tests.values()), list(tests), np.where(gaps, "too_few", "other"))
    return Counter(causes.tolist())

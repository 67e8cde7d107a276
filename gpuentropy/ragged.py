"""Lists of recordings whose lengths may differ, on the host."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np

from .core.arrays import is_a, on_host, working_dtype
from .core.inputs import as_array
from .core.rounding import as_floats

BATCH_SAMPLES = 2**22  # how much is copied at a time, so that overlapping windows stay cheap


def is_ragged(x: Any) -> bool:
    """Whether x is a list of recordings, or a column of them, rather than a table of numbers."""
    if isinstance(x, list | tuple) or (getattr(x, "ndim", None) == 1 and x.dtype == object):
        return len(x) > 0 and np.ndim(next(iter(x))) > 0
    return False


def as_recordings(x: Any) -> list[np.ndarray]:
    """The recordings in a list, or the rows of a table, as floats with NaN for masked values."""
    if not is_ragged(x):
        x = on_host(as_array(x, "the recordings"))
        if x.ndim != 2 or not len(x):
            raise ValueError(
                "give a list of recordings, or a table with one in each row, "
                f"not the shape {x.shape}"
            )
    return [_recording(each, place) for place, each in enumerate(x)]


def by_length(recordings: Sequence[np.ndarray]) -> Iterator[tuple[list[int], np.ndarray]]:
    """Batches of like recordings: their places in the list, and themselves as (row, time)."""
    groups = defaultdict(list)
    for place, recording in enumerate(recordings):
        groups[len(recording), recording.dtype].append(place)
    for (length, _), places in groups.items():
        size = max(BATCH_SAMPLES // length, 1)
        for start in range(0, len(places), size):
            batch = places[start : start + size]
            yield batch, np.stack([recordings[place] for place in batch])


def map_recordings(
    function: Callable[[np.ndarray], np.ndarray], recordings: Sequence[np.ndarray]
) -> np.ndarray:
    """A row of values for each recording, from a function of (row, time) batches."""
    places, values = zip(
        *((places, function(batch)) for places, batch in by_length(recordings)), strict=True
    )
    return np.concatenate(values)[np.argsort(np.concatenate(places))]


def _recording(given: Any, place: int) -> np.ndarray:
    recording = on_host(as_array(given, f"recording {place}"))
    if recording.ndim != 1 or not len(recording):
        advice = "pick one column" if is_a(given, "pandas", "DataFrame") else "try ravel()"
        raise ValueError(
            f"recording {place} must be one series of samples, not the shape {recording.shape}"
            + (f"; {advice}" if recording.ndim > 1 else "")
        )
    return np.asarray(as_floats(recording, working_dtype(recording)))

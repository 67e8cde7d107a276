"""`extract`'s options and values, for windows that the caller cuts as they come."""

from collections.abc import Callable
from typing import Any

import numpy as np

from ..core.arrays import FLOAT64
from ..executors import choose_engine
from ..features import Specification, refuse_channel_features
from .readers import Channel, ReadOptions
from .request import Request


class WindowFeatures:
    """The arguments are those of `extract`. Afterwards `window` and `hop` are in samples."""

    def __init__(self, features: Specification, *, window: int | str, **options: Any) -> None:
        if window is None:
            raise TypeError("a signal that has no end cannot be taken whole, so give a window")
        request = Request(features, reading=ReadOptions(), window=window, **options)
        refuse_channel_features(request.features)
        track = request.windowing.of_source("array").track(Channel("", 0, FLOAT64), splits=False)
        request.check_length(track.window)
        self.window, self.hop, self.fs = track.window, track.hop, track.fs
        self.columns = request.columns
        # Nothing says how long the job is, so "auto" sees no reason to start a GPU.
        self._engine = choose_engine(request.backend, request.work, seconds=0)
        self._batch_rows = self._engine.batch_rows(self.window)

    def __call__(self, windows: np.ndarray) -> np.ndarray:
        """(rows, time) -> (rows, columns), for one batch."""
        return self._engine.compute([windows])

    def in_batches(
        self, function: Callable[[np.ndarray], np.ndarray], windows: np.ndarray, width: int
    ) -> np.ndarray:
        """(channel, window, time) -> (channel, window, width), by a function of (rows, time)."""
        channels, count, _ = windows.shape
        results, step = np.empty((channels, count, width)), max(self._batch_rows // channels, 1)
        for first in range(0, count, step):
            batch = windows[:, first : first + step].reshape(-1, self.window)
            results[:, first : first + step] = function(batch).reshape(channels, -1, width)
        return results

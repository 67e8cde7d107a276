"""`gpuentropy.Stream`. Its machinery is imported when one is made."""

from collections.abc import Callable
from typing import Any

import numpy as np

from ..core.checks import whole
from ..features import Specification
from .chunks import Chunk, Slider, as_chunk


class Stream:
    """`extract` for a signal that is still arriving. It keeps less than a window of samples.

    Parameters
    ----------
    features, window, hop, fs, detrend, nan_policy, preprocess, dtype, backend
        As for `extract`. A stream's length is unknown, so the backend "auto" is the CPU.
    axis
        The time axis of a matrix. The default is the last, if that leaves at most 64 channels.

    Examples
    --------
    >>> import numpy as np, gpuentropy as ge
    >>> x = np.random.default_rng(0).normal(size=1000)
    >>> stream = ge.Stream("sample_entropy", window=400, hop=200)
    >>> [stream.push(chunk)["start"].tolist() for chunk in np.split(x, [300, 700])]
    [[], [0, 200], [400, 600]]
    """

    def __init__(
        self,
        features: Specification,
        *,
        window: int | str,
        hop: int | str | None = None,
        axis: int | None = None,
        fs: float | None = None,
        detrend: str | None = None,
        nan_policy: str = "propagate",
        preprocess: Callable | None = None,
        dtype: Any = None,
        backend: str = "auto",
    ) -> None:
        import pandas as pd

        from .window_features import WindowFeatures

        self._features = WindowFeatures(
            features,
            window=window,
            hop=hop,
            fs=fs,
            detrend=detrend,
            nan_policy=nan_policy,
            preprocess=preprocess,
            dtype=dtype,
            backend=backend,
        )
        self._axis = None if axis is None else whole("axis", axis, least=-2, most=1)
        self._slider = Slider(self._features.window, self._features.hop)
        self._channels: list[str] | None = None
        self._columns = pd.Index(self._features.columns)
        self._keys: Any = None

    def push(self, chunk: Any) -> Any:
        """The rows of `extract` that these samples complete, as a DataFrame that may be empty.

        A chunk is a series, (channel, time), or a DataFrame or dict with a column for each
        channel. It may have any length. `start` counts from the first sample of the first chunk.
        """
        chunk = as_chunk(chunk, self._channels, -1 if self._axis is None else self._axis)
        if self._channels is None:
            self._refuse_sideways(chunk)
            self._channels = chunk.channels
        starts, windows = self._slider.push(chunk.samples)
        features = self._features
        return self._table(starts, features.in_batches(features, windows, len(features.columns)))

    def _refuse_sideways(self, chunk: Chunk) -> None:
        from .readers.matrices import MOST_CHANNELS

        if self._axis is None and not chunk.names and len(chunk.samples) > MOST_CHANNELS:
            raise ValueError(
                f"a chunk of the shape {chunk.samples.shape} would be {len(chunk.samples)} "
                "channels; give axis=0 if time runs down its rows, or else axis=1"
            )

    def _table(self, starts: np.ndarray, values: np.ndarray) -> Any:
        """pandas is slow to make columns of text, so the last keys are used again if they fit."""
        import pandas as pd

        start, fs = np.concatenate([starts] * len(values)), self._features.fs
        if self._keys is None or len(self._keys) != len(start):
            channel = pd.Index(self._channels).repeat(len(starts))
            self._keys = pd.DataFrame({"source": "array", "channel": channel})
        self._keys["start"] = start
        if fs:
            self._keys["time"] = start / fs
        rows = pd.DataFrame(values.reshape(-1, values.shape[-1]), columns=self._columns, copy=False)
        return pd.concat([self._keys, rows], axis=1)

"""`gpuentropy.Stream`. Its machinery is imported when one is made."""

from collections.abc import Callable
from functools import cached_property
from typing import Any

import numpy as np

from ..core.checks import whole
from ..features import Specification
from .chunks import Chunk, Slider, as_chunk


class Stream:
    """`extract` for a signal that is still arriving. It keeps less than a window of samples.

    Parameters
    ----------
    features, window, hop, fs, nan_policy, preprocess, dtype, backend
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
        nan_policy: str = "propagate",
        preprocess: Callable | None = None,
        dtype: Any = None,
        backend: str = "auto",
    ) -> None:
        from .window_features import WindowFeatures

        self._features = WindowFeatures(
            features,
            window=window,
            hop=hop,
            fs=fs,
            nan_policy=nan_policy,
            preprocess=preprocess,
            dtype=dtype,
            backend=backend,
        )
        self._axis = None if axis is None else whole("axis", axis, least=-2, most=1)
        self._slider = Slider(self._features.window, self._features.hop)
        self._channels: list[str] | None = None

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
        """One block with its keys put in afterwards, which takes pandas half the usual time."""
        import pandas as pd

        columns, source, channels = self._labels
        channel = np.arange(len(channels)).repeat(len(starts))
        start = np.tile(starts, len(channels))
        keys = [source.take(np.zeros_like(channel)), channels.take(channel), start]
        if fs := self._features.fs:
            keys.append(start / fs)
        block = np.empty((len(start), len(columns)))
        block[:, len(keys) :] = values.reshape(-1, values.shape[-1])
        table = pd.DataFrame(block, columns=columns.view(), copy=False)
        for place, key in enumerate(keys):
            table.isetitem(place, key)
        return table

    @cached_property
    def _labels(self) -> tuple[Any, Any, Any]:
        """The names of the columns, the source and the channels, in pandas' own types."""
        import pandas as pd

        keys = ["source", "channel", "start", *["time"] * bool(self._features.fs)]
        columns = pd.Index([*keys, *self._features.columns])
        return columns, pd.Index(["array"]).array, pd.Index(self._channels).array

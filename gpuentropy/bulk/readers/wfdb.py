"""PhysioNet's WFDB records, in physical units and with each signal at its own rate."""

from collections.abc import Sequence
from contextlib import ExitStack
from pathlib import Path

import numpy as np

from ...extras import require
from .contents import Entry, Reader, series
from .options import ReadOptions


def wfdb_entries(path: Path, options: ReadOptions, resources: ExitStack) -> list[Entry]:
    wfdb = require("wfdb", extra="files")
    name = str(path.absolute().with_suffix(""))  # absolute, so that it is never taken for a URL
    frames = wfdb.rdheader(name).sig_len
    if frames is None:  # the header leaves it to the size of the samples' file
        frames = wfdb.rdrecord(name, channels=[0]).sig_len
    try:
        last = wfdb.rdrecord(name, frames - 1, smooth_frames=False)
    except ValueError as error:
        raise ValueError(f"truncated or damaged ({error})") from error

    def reader(per_frame: int) -> Reader:
        def read(columns: Sequence[int], start: int, stop: int) -> list[np.ndarray]:
            first, end = start // per_frame, -(-stop // per_frame)
            record = wfdb.rdrecord(name, first, end, list(columns), smooth_frames=False)
            return [
                signal[start - first * per_frame :][: stop - start] for signal in record.e_p_signal
            ]

        return read

    readers = {count: reader(count) for count in last.samps_per_frame}
    return [
        series(
            label or str(column),
            frames * count,
            np.dtype(float),
            readers[count],
            column,
            float(last.fs * count),
        )
        for column, (label, count) in enumerate(
            zip(last.sig_name, last.samps_per_frame, strict=True)
        )
    ]

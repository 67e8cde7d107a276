"""MNE's `Raw` and `Epochs`, and the EEG and MEG files that MNE reads, in SI units."""

import re
from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import replace
from functools import lru_cache, partial
from pathlib import Path
from typing import Any

import numpy as np

from ...extras import require
from .clocks import Clock
from .contents import Entry, Reader, series
from .options import ReadOptions
from .steps import Steps

QUIET = {"verbose": "error"}
_SEAM = re.compile("boundary|New Segment")  # as MNE, EEGLAB and BrainVision mark where pieces meet


def mne_entries(path: Path, options: ReadOptions, resources: ExitStack) -> list[Entry]:
    mne = require("mne", extra="files")
    if re.search(r"[-_]epo\.fif(\.gz)?$", path.name):
        return epochs_entries(mne.read_epochs(path, preload=False, **QUIET))
    return raw_entries(mne.io.read_raw(path, preload=False, **QUIET))


def raw_entries(raw: Any) -> list[Entry]:
    def read(columns: Sequence[int], start: int, stop: int) -> list[np.ndarray]:
        return list(raw.get_data(list(columns), start, stop, **QUIET))

    length, notes = int(raw.n_times), raw.annotations
    read([0], length - 1, length)  # so that a file cut short fails now
    onsets = [
        onset
        for onset, text in zip(notes.onset, notes.description, strict=True)
        if _SEAM.search(text)
    ]
    rows = np.rint((np.array(onsets) - raw.first_time) * raw.info["sfreq"]).astype(int).tolist()
    return _channels(
        raw.info, length, read, seams=sorted({row for row in rows if 0 < row < length})
    )


def epochs_entries(epochs: Any) -> list[Entry]:
    """A recording for each epoch, under the number that MNE's tables give it."""
    try:
        len(epochs)
    except RuntimeError:  # until the bad ones are dropped, MNE does not know how many there are
        epochs = epochs.copy().drop_bad(**QUIET)
    load = lru_cache(1)(lambda item: epochs.get_data(item=item, **QUIET)[0])

    def read(item: int, columns: Sequence[int], start: int, stop: int) -> list[np.ndarray]:
        return list(load(item)[list(columns), start:stop])

    length = len(epochs.times)
    return [
        entry
        for item, number in enumerate(epochs.selection)
        for entry in _channels(
            epochs.info, length, partial(read, item), str(number), float(epochs.tmin)
        )
    ]


def _channels(
    info: Any,
    length: int,
    read: Reader,
    recording: str | None = None,
    origin: float = 0.0,
    seams: Sequence[int] = (),
) -> list[Entry]:
    fs = float(info["sfreq"])
    steps = Steps(0, origin, length, length - 1, 1 / fs, list(seams), is_straight=True)
    clock = Clock(Entry("time"), steps, 1.0)
    entries = []
    for column, (name, kind) in enumerate(
        zip(info["ch_names"], info.get_channel_types(), strict=True)
    ):
        entry = series(name, length, np.dtype(float), read, column, fs, recording)
        assert entry.channel is not None
        entry.channel = replace(entry.channel, clock=clock)
        entry.left_out = "triggers" if kind == "stim" else None
        entries.append(entry)
    return entries

"""EDF and BDF files, in physical units.

edfio would map or load the whole file, so it is handed a few data records at a time.
"""

from collections.abc import Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import edfio
import numpy as np

from .contents import Entry, Reader, require_size, series
from .options import ReadOptions

PIECE_BYTES = 1 << 22

# Fields of the header, whose fixed part is followed by as many bytes again for each signal.
FIXED_PART = 256
RECORD_COUNT, SIGNAL_COUNT = slice(236, 244), slice(252, 256)
BEFORE_SAMPLE_COUNTS = 216  # bytes a signal

TO_ASCII = bytes(range(128)) + b"?" * 128


class _Records:
    def __init__(self, path: Path, resources: ExitStack) -> None:
        self.file = resources.enter_context(path.open("rb"))
        size = path.stat().st_size
        self.header = bytearray(self.file.read(FIXED_PART))
        if (
            self.header[:1] not in (b"0", b"\xff")
            or not self.header[SIGNAL_COUNT].strip().isdigit()
        ):
            raise ValueError("truncated, or not an EDF file")
        signals = int(self.header[SIGNAL_COUNT])
        require_size(size, FIXED_PART * (1 + signals))
        self.header += self.file.read(FIXED_PART * signals)

        self.parse: Any
        self.parse, sample_bytes = (
            (edfio.read_bdf, 3) if self.header[0] == 0xFF else (edfio.read_edf, 2)
        )
        counts = np.frombuffer(
            self.header, "S8", signals, FIXED_PART + BEFORE_SAMPLE_COUNTS * signals
        )
        self.record_bytes = sample_bytes * sum(map(int, counts))
        self.count = int(self.header[RECORD_COUNT])
        if self.count == -1:  # the recorder did not fill it in
            self.count = -((len(self.header) - size) // self.record_bytes)
        require_size(size, len(self.header) + self.count * self.record_bytes)
        self.at_once = max(1, PIECE_BYTES // self.record_bytes)

    def load(self, start: int, stop: int, translation: bytes | None = None) -> Any:
        count = min(stop, self.count) - start
        self.header[RECORD_COUNT] = b"%-8d" % count
        self.file.seek(len(self.header) + start * self.record_bytes)
        records = self.file.read(count * self.record_bytes)
        if translation:
            records = records.translate(translation)
        return self.parse(bytes(self.header) + records, header_encoding="latin-1")

    def are_continuous(self) -> bool:
        # edfio takes annotations for UTF-8. Only their times matter here, and those are ASCII.
        return all(
            self.load(start, start + self.at_once + 1, TO_ASCII).is_continuous
            for start in range(0, self.count, self.at_once)
        )


def edf_entries(path: Path, options: ReadOptions, resources: ExitStack) -> list[Entry]:
    records = _Records(path, resources)
    first = records.load(0, 1)
    if first.reserved.endswith("+D") and not records.are_continuous():
        raise ValueError("the recording has gaps (EDF+D), which windows must not span")

    def reader(per_record: int) -> Reader:
        def read(columns: Sequence[int], start: int, stop: int) -> list[np.ndarray]:
            samples = np.empty((len(columns), stop - start))
            end = -(-stop // per_record)
            for record in range(start // per_record, end, records.at_once):
                signals = records.load(record, min(record + records.at_once, end)).signals
                offset = record * per_record - start
                for row, column in zip(samples, columns, strict=True):
                    piece = signals[column].data[max(0, -offset) : len(row) - offset]
                    row[max(0, offset) :][: len(piece)] = piece
            return list(samples)

        return read

    counts = [signal.samples_per_data_record for signal in first.signals]
    readers = {count: reader(count) for count in counts}
    return [
        series(
            signal.label.strip() or str(column),
            count * records.count,
            np.dtype(float),
            readers[count],
            column,
            float(signal.sampling_frequency),
        )
        for column, (signal, count) in enumerate(zip(first.signals, counts, strict=True))
    ]

"""WAV and FLAC files. Integer samples come as exact float64 fractions of full scale."""

import struct
from collections.abc import Sequence
from contextlib import ExitStack
from pathlib import Path

import numpy as np
import soundfile

from .contents import Entry, require_size, series
from .options import ReadOptions

UNKNOWN_SIZES = (0x7FFFF000, 0x7FFFFFFF, 0xFFFFFFFF)  # left by programs that write to a pipe
SKIPPED_AT_ONCE = 2**16  # samples
MOST_PADDING = 640  # samples, which is two blocks of GSM


class _Sound:
    """Telephone codecs such as GSM cannot seek, so they are decoded from the start."""

    def __init__(self, path: Path, resources: ExitStack) -> None:
        self.path, self.position = path, 0
        self._open()
        resources.callback(lambda: self.file.close())
        self.dtype = np.dtype(np.float32 if self.file.subtype == "FLOAT" else np.float64)

    def read(self, columns: Sequence[int], start: int, stop: int) -> list[np.ndarray]:
        try:
            if self.position != start:
                self._go_to(start)
            frames = self.file.read(stop - start, self.dtype.name, always_2d=True)
        except soundfile.LibsndfileError as error:
            raise ValueError(f"truncated or damaged ({error.error_string})") from error
        self.position = start + len(frames)
        return [frames[:, column] for column in columns]

    def _open(self) -> None:
        try:
            self.file, self.position = soundfile.SoundFile(self.path), 0
        except soundfile.LibsndfileError as error:
            raise ValueError(f"truncated, or not audio ({error.error_string})") from error

    def _go_to(self, start: int) -> None:
        if self.file.seekable():
            self.file.seek(start)
            return
        if start < self.position:
            self.file.close()
            self._open()
        for position in range(self.position, start, SKIPPED_AT_ONCE):
            self.file.read(min(SKIPPED_AT_ONCE, start - position))


def audio_entries(path: Path, options: ReadOptions, resources: ExitStack) -> list[Entry]:
    sound = _Sound(path, resources)
    length, rate = sound.file.frames, float(sound.file.samplerate)
    if sound.file.format == "FLAC":
        (last,) = sound.read([0], length - 1, length)
        require_size(length - 1 + len(last), length, "samples")
    else:
        size, samples = _declared(path)
        require_size(path.stat().st_size, size)
        # Telephone codecs fill up their last block, and libsndfile decodes the filling too.
        if not sound.file.seekable() and samples and 0 < length - samples <= MOST_PADDING:
            length = samples
    return [
        series(str(column), length, sound.dtype, sound.read, column, rate)
        for column in range(sound.file.channels)
    ]


def _declared(path: Path) -> tuple[int, int]:
    """The byte at which a WAV file says its samples end, and their number; 0 if it does not say.

    libsndfile takes a cut file for a shorter one.
    """
    with path.open("rb") as file:
        order = {b"RIFF": "<", b"RF64": "<", b"RIFX": ">"}.get(file.read(12)[:4])
        long_size = samples = 0
        while order and len(head := file.read(8)) == 8:
            name, size = struct.unpack(f"{order}4sI", head)
            body = file.tell()
            if name == b"ds64":
                (long_size,) = struct.unpack("<8xQ", file.read(16))
            elif name == b"fact":
                (samples,) = struct.unpack(f"{order}I", file.read(4))
            elif name == b"data":
                return body + (long_size if size in UNKNOWN_SIZES else size), samples
            file.seek(body + size + size % 2)
    return 0, 0

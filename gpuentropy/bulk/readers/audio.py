"""WAV and FLAC files. Integer samples stand for fractions of full scale."""

import struct
from collections.abc import Sequence
from contextlib import ExitStack
from functools import partial
from pathlib import Path

import numpy as np
import soundfile

from ...core.fixed_point import fixed_point
from .contents import Entry, require_size, series
from .options import ReadOptions
from .sharing import Handles, in_parts, landing

UNKNOWN_SIZES = (0x7FFFF000, 0x7FFFFFFF, 0xFFFFFFFF)  # left by programs that write to a pipe
SKIPPED_AT_ONCE = 2**16  # samples
MOST_PADDING = 640  # samples, which is two blocks of GSM
FLAC_SLOWNESS = 32  # roughly how many times longer decoding takes than copying
INTEGERS = {"PCM_S8": "i2", "PCM_U8": "i2", "PCM_16": "i2", "PCM_24": "i4", "PCM_32": "i4"}


class _Sound:
    def __init__(self, path: Path, resources: ExitStack) -> None:
        self._path, self._resources = path, resources
        self._open()
        self.dtype = np.dtype(np.float32 if self.file.subtype == "FLOAT" else np.float64)
        self._stored = np.dtype(INTEGERS.get(self.file.subtype, self.dtype))
        self._slowness = FLAC_SLOWNESS if self.file.format == "FLAC" else 1

    def read(self, columns: Sequence[int], start: int, stop: int) -> list[np.ndarray]:
        frames = landing((stop - start, self.file.channels), self._stored)

        def read_part(part: slice) -> None:
            with self._handles.borrowed() as file:
                file.seek(start + part.start)
                count = len(file.read(out=frames[part]))
            require_size(start + part.start + count, start + part.stop, "samples")

        try:
            if self.file.seekable():
                in_parts(read_part, len(frames), frames.nbytes * self._slowness)
            else:
                frames = self._read_on(start, frames)
        except soundfile.LibsndfileError as error:
            raise ValueError(f"truncated or damaged ({error.error_string})") from error
        frames = fixed_point(frames) if self._stored.kind == "i" else frames
        return [frames[:, column] for column in columns]

    def _open(self) -> None:
        try:
            self._handles = Handles(partial(soundfile.SoundFile, self._path), self._resources)
        except soundfile.LibsndfileError as error:
            raise ValueError(f"truncated, or not audio ({error.error_string})") from error
        self.file, self._position = self._handles.first, 0

    def _read_on(self, start: int, into: np.ndarray) -> np.ndarray:
        """Telephone codecs such as GSM cannot seek, so they are decoded from the start."""
        if start < self._position:
            self.file.close()
            self._open()
        for position in range(self._position, start, SKIPPED_AT_ONCE):
            self.file.read(min(SKIPPED_AT_ONCE, start - position))
        frames = self.file.read(len(into), out=into)
        self._position = start + len(frames)
        return frames


def audio_entries(path: Path, options: ReadOptions, resources: ExitStack) -> list[Entry]:
    sound = _Sound(path, resources)
    length, rate = sound.file.frames, float(sound.file.samplerate)
    if sound.file.format == "FLAC":
        sound.read([0], length - 1, length)  # which fails if the file is cut short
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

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


def audio_entries(path: Path, options: ReadOptions, resources: ExitStack) -> list[Entry]:
    try:
        sound = resources.enter_context(soundfile.SoundFile(path))
    except soundfile.LibsndfileError as error:
        raise ValueError(f"truncated, or not audio ({error.error_string})") from error
    dtype = np.dtype(np.float32 if sound.subtype == "FLOAT" else np.float64)

    def read(columns: Sequence[int], start: int, stop: int) -> list[np.ndarray]:
        try:
            if sound.tell() != start:
                sound.seek(start)
            frames = sound.read(stop - start, dtype.name, always_2d=True)
        except soundfile.LibsndfileError as error:
            raise ValueError(f"truncated or damaged ({error.error_string})") from error
        return [frames[:, column] for column in columns]

    if sound.format == "FLAC":
        (last,) = read([0], sound.frames - 1, sound.frames)
        require_size(sound.frames - 1 + len(last), sound.frames, "samples")
    else:
        require_size(path.stat().st_size, _declared_size(path))
    return [
        series(str(column), sound.frames, dtype, read, column, float(sound.samplerate))
        for column in range(sound.channels)
    ]


def _declared_size(path: Path) -> int:
    """Where a WAV file says its samples end. libsndfile takes a cut file for a shorter one."""
    with path.open("rb") as file:
        order = {b"RIFF": "<", b"RF64": "<", b"RIFX": ">"}.get(file.read(12)[:4])
        long_size = 0
        while order and len(head := file.read(8)) == 8:
            name, size = struct.unpack(f"{order}4sI", head)
            body = file.tell()
            if name == b"ds64":
                (long_size,) = struct.unpack("<8xQ", file.read(16))
            elif name == b"data":
                return body + (long_size if size in UNKNOWN_SIZES else size)
            file.seek(body + size + size % 2)
    return 0

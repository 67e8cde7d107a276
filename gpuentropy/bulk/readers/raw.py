"""Samples with no header, as a sound card or a converter sends them: each channel's in turn."""

from collections.abc import Iterable, Iterator

import numpy as np

from ...core.fixed_point import fractions

# Integers that stand for fractions of full scale, which is how a WAV file's are read.
PCM = {"pcm16": "<i2", "pcm32": "<i4"}


def raw_type(name: str) -> np.dtype:
    try:
        dtype = np.dtype(PCM.get(name, name))
    except (TypeError, ValueError, SyntaxError):
        dtype = None
    if dtype is None or dtype.kind not in "iuf":
        raise ValueError(
            f"--raw must be a type such as int16, float32, '>i4' or pcm16, not {name!r}"
        )
    return dtype


def raw_chunks(pieces: Iterable[bytes], name: str, channels: int) -> Iterator[np.ndarray]:
    """(channel, time) for each piece. A last sample that lacks some of its bytes is dropped.

    >>> [x.tolist() for x in raw_chunks([bytes([1, 2, 3]), bytes([4])], "uint8", channels=2)]
    [[[1], [2]], [[3], [4]]]
    """
    dtype, held = raw_type(name), b""
    for piece in pieces:
        held += piece
        count = len(held) // (dtype.itemsize * channels)
        samples = np.frombuffer(held, dtype, count * channels).reshape(count, channels).T
        held = held[samples.nbytes :]
        yield fractions(samples) if name in PCM else samples.astype(dtype.newbyteorder("="))

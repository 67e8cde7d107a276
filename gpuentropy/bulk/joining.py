"""Joining a recording's channels into one track, so that each window of them all is one row."""

import re
from collections.abc import Sequence
from itertools import groupby
from operator import attrgetter
from typing import Any

import numpy as np

from ..core.fixed_point import as_numbers
from ..core.rounding import working_floats
from ..montage import Montage, interleaved
from .precedent import hertz
from .readers import Recording
from .records import Track
from .request import Request


def join_tracks(
    tracks: Sequence[Track], recording: Recording, request: Request
) -> tuple[list[Track], Montage]:
    """A track for each recording of a source, with the channels in the table's order."""
    called = _column_prefixes(recording, request.reading.channels or ())
    montage, joined = request.precedent.montage, list[Track]()
    for _, group in groupby(tracks, attrgetter("recording")):
        members = list(group)
        _refuse_unlike(members)
        names = tuple(called[track.channel] for track in members)
        if montage and sorted(names) == sorted(montage.names):
            members = [members[names.index(name)] for name in montage.names]
        elif joined:
            raise ValueError(f"recording {members[0].recording!r} has other channels: {names}")
        else:
            montage = Montage(names, _places(request.pairs, recording, members))
        channels = tuple(track.channel for track in members)
        joined.append(members[0]._replace(channel="+".join(channels), members=channels))
    assert montage is not None
    return joined, montage


def joined_samples(pieces: Sequence[np.ndarray]) -> np.ndarray:
    """The channels' pieces as one interleaved series. Of one type, they stay as narrow as it."""
    if len({piece.dtype for piece in pieces}) > 1:
        pieces = [working_floats(as_numbers(piece)) for piece in pieces]
    return interleaved(np.stack(pieces, axis=1).T)


def _column_prefixes(recording: Recording, selectors: Sequence[str | int]) -> dict[str, str]:
    """A channel is called by what chose it alone, which is the same in every file."""
    called = {channel.name: channel.name for channel in recording.channels}
    for selector in map(str, reversed(selectors)):
        if len(names := recording.matching(selector)) == 1 and names[0] != selector:
            called[names[0]] = re.sub(r"^[*?][\W_]*|[\W_]*[*?]$|[*?]", "", selector) or names[0]
    return {name: f"channel{text}" if text.isdecimal() else text for name, text in called.items()}


def _refuse_unlike(tracks: Sequence[Track]) -> None:
    if len({track.fs for track in tracks}) > 1:
        rates = (
            f"{each.channel!r} at {hertz([each.fs]) if each.fs else 'an unknown rate'}"
            for each in tracks
        )
        raise ValueError(
            f"channels in one row must have one rate, but it has {', '.join(rates)}; "
            "choose among them, or bring them to one rate with resample (--resample)"
        )
    first = tracks[0]
    for track in tracks:
        is_as_long = (track.window, track.rows) == (first.window, first.rows)
        if not (is_as_long and _keep_time(first, track)):
            raise ValueError(
                f"{first.channel!r} and {track.channel!r} differ in "
                f"{'their clocks' if is_as_long else 'length'}, so their windows cannot share "
                "rows; choose channels that were recorded together"
            )


def _keep_time(first: Track, second: Track) -> bool:
    """Whether their windows start within half a sample of each other."""
    if first.timing == second.timing:
        return True
    starts = first.starts(np.arange(first.rows))
    times, near = (first.times(starts), second.times(starts)), 0.5 / (first.fs or np.inf)
    return first.stretches == second.stretches and np.allclose(*times, 0, near, equal_nan=True)


def _places(
    pairs: Sequence[Sequence[Any]] | None, recording: Recording, tracks: Sequence[Track]
) -> tuple[tuple[int, int], ...] | None:
    chosen = [track.channel for track in tracks]

    def place(selector: str | int) -> int:
        found = [name for name in recording.matching(selector) if name in chosen]
        if len(found) != 1:
            raise ValueError(f"{selector!r} in pairs must be one of the channels {chosen}")
        return chosen.index(found[0])

    return tuple((place(x), place(y)) for x, y in pairs) if pairs else None

"""Reading small files whole and out of their turn, on any thread or in any process.

A file that gives any trouble is left unread. In its turn it is then read in the usual way, so
that its messages and warnings are the usual ones too.
"""

from collections.abc import Iterator, Sequence
from contextlib import closing
from typing import NamedTuple

from ..core import settings
from .cutting import Opened, Pending, cut_source
from .records import Block, Record
from .request import Request


class Whole(NamedTuple):
    record: Record
    blocks: list[Block]


class Errand(NamedTuple):
    """Some files for one thread to read."""

    group: Sequence[Pending]
    request: Request  # as `for_reading` gives it
    batch_samples: int
    most_samples: int  # of them all, since a small file may unpack to any size

    def read(self) -> list[Whole | None]:
        return list(self.wholes())

    def wholes(self) -> Iterator[Whole | None]:
        room = self.most_samples
        with settings.applied(settings.Settings(threads=1)):
            for pending in self.group:
                whole = self._whole(pending, room)
                room -= _samples(whole.record) if whole else 0
                yield whole

    def _whole(self, pending: Pending, room: int) -> Whole | None:
        with closing(cut_source(pending, self.request, lambda: self.batch_samples)) as events:
            opened = next(events)
            if not isinstance(opened, Opened) or _samples(opened.record) > room:
                return None
            rest = list(events)
        blocks = [event for event in rest if isinstance(event, Block)]
        return Whole(opened.record, blocks) if len(blocks) == len(rest) else None


def is_admitted(record: Record, request: Request) -> bool:
    """The checks that need the features, or the files before this one."""
    try:
        request.check_length(min(track.window for track in record.tracks))
        request.precedent.admit(record)
    except ValueError:
        return False
    return True


def _samples(record: Record) -> int:
    return sum(((t.rows - 1) * t.hop + t.window) * len(t.channels) for t in record.tracks)

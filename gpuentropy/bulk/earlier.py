"""What becomes of earlier runs' values. They go only once new ones have taken their place."""

from collections.abc import Iterable, Iterator, Sequence

import numpy as np

from .cutting import Pending
from .names import Keys
from .recognising import Recogniser
from .records import Block, Record
from .request import Request
from .sources import Source
from .stores import Journal


class EarlierValues:
    """The records in a journal: those `in_table`, if this is an update, and a stopped run's.

    `finished` has those that hold as they are, by key, and `queue` what is left to compute.
    """

    def __init__(
        self,
        journal: Journal,
        in_table: Sequence[Record],
        sources: Sequence[Source],
        keys: Keys,
        request: Request,
    ) -> None:
        self._journal, self._in_table, self._sources = journal, in_table, sources
        table_ids = {record.id for record in in_table}
        self._records = [*in_table, *journal.records(besides=table_ids)]
        recogniser = Recogniser(keys)
        recogniser.follow_table(in_table, sources)
        unchanged, precedent, windowing = {}, request.precedent, request.windowing
        for record, source in recogniser.unchanged(self._records, sources):
            # A new name may fit another of `fs`'s globs.
            if windowing.of_source(record.source) == windowing.of_source(source.name):
                unchanged[source.key] = record
            record.source, record.key = source.name, source.key
        precedent.follow(in_table or list(unchanged.values()))

        self.finished: dict[str, Record] = {}
        self.queue: list[Pending] = []
        for source in sources:
            if source.key not in unchanged or precedent.objection(unchanged[source.key]):
                self.queue.append(Pending(source))
            elif sum(done := journal.done(record := unchanged[source.key])) < record.rows:
                self.queue.append(Pending(source, record, done))
            else:
                self.finished[source.key] = record

        source_keys, table_keys = {each.key for each in sources}, {each.key for each in in_table}
        newcomers = [source for source in sources if source.key not in table_keys]
        absent = [record for record in self._records if record.key not in source_keys]
        self._alike = recogniser.alike(absent, newcomers)
        staying = table_ids - {record.id for record, _ in self._alike}
        _refuse_namesakes([each for each in absent if each.id in staying], newcomers)

    def settle(self, finished: dict[str, Record]) -> tuple[list[Record], list[Record]]:
        """Given each source that succeeded, the new table's records and those that must wait."""
        for record, source in self._alike:
            if source.key in finished and self._agree(record, finished[source.key]):
                record.key = source.key
        names = {source.key: source.name for source in self._sources}
        kept = [record for record in self._in_table if record.key not in finished]
        for record in kept:
            record.source = names.get(record.key, record.source)
        _refuse_namesakes(kept, [source for _, source in self._alike if source.key in finished])

        order = list(names)  # as in a run from scratch, unless the table has other sources too
        if any(record.key not in names for record in kept):
            order = [record.key for record in self._in_table] + order
        places = {key: place for place, key in enumerate(dict.fromkeys(order))}
        table = sorted([*finished.values(), *kept], key=lambda record: places[record.key])
        replaced = [record for record in self._records if record.key in finished]
        waiting = self._journal.records(besides={record.id for record in table + replaced})
        return table, list(waiting)

    def _agree(self, earlier: Record, later: Record) -> bool:
        """Two recordings may share a size and their ends, as silent ones do, but not values."""
        blocks = self._journal.blocks
        return earlier.tracks == later.tracks and _begins(blocks(later), blocks(earlier))


def _refuse_namesakes(records: Iterable[Record], newcomers: Iterable[Source]) -> None:
    names = {source.name for source in newcomers}
    if name := next((record.source for record in records if record.source in names), None):
        raise ValueError(
            f"the table's rows for {name} are from another file of that name; "
            "give the files by paths that tell them apart"
        )


def _begins(blocks: Iterator[Block], beginning: Iterable[Block]) -> bool:
    """Whether the values agree as far as the `beginning` goes, but for a backend's rounding."""
    ahead = next(blocks).rows
    for block in beginning:
        count = len(block.rows)
        while len(ahead) < count:
            ahead = np.concatenate([ahead, next(blocks).rows])
        if not np.allclose(ahead[:count], block.rows, atol=0, equal_nan=True):
            return False
        ahead = ahead[count:]
    return True

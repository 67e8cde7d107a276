"""Which of today's files an earlier run's records are of, wherever those files are now."""

from collections import defaultdict, deque
from collections.abc import Callable, Hashable, Iterable, Sequence
from functools import cache
from operator import attrgetter
from os.path import isdir, isfile, lexists
from typing import NamedTuple

from .names import Keys, hidden_key, unspelled
from .records import Fingerprint, Record
from .sources import Source, fingerprint_of


class Trace(NamedTuple):
    """What a record and a source can be compared by."""

    name: str
    key: str
    fingerprint: Fingerprint

    @property
    def file_name(self) -> str:
        return self.key.rpartition("/")[2]


Pairs = list[tuple[Record, Source]]


class Recogniser:
    """Pairs records with sources, one with one, by the surest evidence first."""

    def __init__(self, keys: Keys) -> None:
        self._keys = keys
        self._fingerprint = cache(Source.fingerprint)

    def follow_table(self, records: Sequence[Record], sources: Sequence[Source]) -> None:
        """If the table has moved, correct the keys of the files that did not move with it."""
        keys = self._keys
        moved = [each for each in records if each.path_digest not in (None, keys.digest(each.key))]
        strays = [each for each in moved if not self._is_in_place(each.key, each.fingerprint)]
        if not strays:
            return
        files_moved_too = len(strays) < len(moved)
        known = [source.key for source in sources]
        known += [keys.of(path) for each in strays if lexists(path := unspelled(each.source))]
        by_digest = {keys.digest(key): key for key in known}
        for record in strays:
            if record.path_digest in by_digest:
                record.key = by_digest[record.path_digest]
            elif not (files_moved_too and lexists(keys.path(record.key))):
                record.key = hidden_key(record.path_digest)  # the old one may lead to another file

    def unchanged(self, records: Sequence[Record], sources: Sequence[Source]) -> Pairs:
        """The files that still have their fingerprints. The other records' keys are respelled."""
        by_key, pairs, others = {source.key: source for source in sources}, [], []
        for record in filter(attrgetter("fingerprint"), records):
            source = by_key.get(record.key)
            if source and self._fingerprint(source) == record.fingerprint:
                pairs.append((record, by_key.pop(record.key)))
            else:
                record.key = self._keys.of(
                    self._keys.path(record.key)
                )  # a folder may be a link now
                others.append(record)
        return pairs + self._pair(others, by_key.values(), "fingerprint")

    def alike(self, records: Sequence[Record], sources: Sequence[Source]) -> Pairs:
        """The files that differ from their records only in time, as far as fingerprints tell."""
        return self._pair(records, sources, "fingerprint.content")

    def _pair(self, records: Sequence[Record], sources: Iterable[Source], evidence: str) -> Pairs:
        if not records:
            return []
        earlier = [
            (Trace(record.source, record.key, record.fingerprint), record)
            for record in sorted(records, key=attrgetter("key"))
            if record.fingerprint
        ]
        free = {
            source: Trace(source.name, source.key, fingerprint)
            for source in sorted(sources, key=attrgetter("key"))
            if (fingerprint := self._fingerprint(source))
        }
        # A file with another key and name has moved only if it is not still in its old place too.
        rounds: list[tuple[Callable[[Trace], Hashable], bool]] = [
            (attrgetter(evidence, "key"), False),
            (attrgetter(evidence, "name"), False),
            (attrgetter(evidence, "file_name"), True),
            (attrgetter(evidence), True),
        ]
        pairs = []
        for clue, must_have_left in rounds:
            candidates = defaultdict[Hashable, deque[Source]](deque)
            for source, trace in free.items():
                candidates[clue(trace)].append(source)
            unpaired = []
            for trace, record in earlier:
                fitting = candidates.get(clue(trace))
                if fitting and not (
                    must_have_left and self._is_in_place(trace.key, trace.fingerprint)
                ):
                    del free[fitting[0]]
                    pairs.append((record, fitting.popleft()))
                else:
                    unpaired.append((trace, record))
            earlier = unpaired
        return pairs

    def _is_in_place(self, key: str, earlier: Fingerprint | None) -> bool:
        path = self._keys.path(key)
        found = fingerprint_of(path) if isfile(path) or isdir(path) else None  # noqa: PTH112, PTH113 (a pipe would block)
        return bool(found and earlier and found.content == earlier.content)

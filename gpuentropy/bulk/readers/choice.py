"""Choosing a recording's channels by name, pattern or index."""

from collections.abc import Sequence
from fnmatch import fnmatchcase

from .contents import Entry

NAMES_SHOWN = 12


def make_names_unique(entries: Sequence[Entry]) -> None:
    """Number the repeats of a name: x, x.1, x.2."""
    taken = {(entry.recording, entry.name) for entry in entries}
    repeats: dict[tuple[str | None, str], int] = {}
    for entry in entries:
        original = entry.recording, entry.name
        if original not in repeats:
            repeats[original] = 0
            continue
        while (entry.recording, entry.name) in taken:
            repeats[original] += 1
            entry.rename(f"{original[1]}.{repeats[original]}")
        taken.add((entry.recording, entry.name))


def choose(entries: Sequence[Entry], selectors: Sequence[str | int] | None) -> list[Entry]:
    """The entries that were asked for, once each and in that order; by default, the signals."""
    if selectors is None:
        chosen = [entry for entry in entries if not entry.left_out]
    else:
        chosen = [entry for part in by_recording(entries) for entry in select(part, selectors)]
    for entry in chosen:
        if entry.fault:
            raise ValueError(entry.fault)
        if entry.channel is None:
            raise ValueError(f"{entry.name!r} is not a signal ({entry.left_out})")
    if not chosen:
        raise ValueError(f"it holds no signal, only {_listing(entries)}" if entries else "empty")
    return chosen


def by_recording(entries: Sequence[Entry]) -> list[list[Entry]]:
    parts: dict[str | None, list[Entry]] = {}
    for entry in entries:
        parts.setdefault(entry.recording, []).append(entry)
    return list(parts.values())


def select(entries: Sequence[Entry], selectors: Sequence[str | int]) -> list[Entry]:
    found = (entry for selector in selectors for entry in _matches(entries, selector))
    return list({entry.name: entry for entry in found}.values())


def _matches(entries: Sequence[Entry], selector: str | int) -> list[Entry]:
    if isinstance(selector, int):
        if -len(entries) <= selector < len(entries):
            return [entries[selector]]
    elif named := [entry for entry in entries if selector in (entry.name, entry.group)]:
        return named
    elif selector.removeprefix("-").isdecimal():
        return _matches(entries, int(selector))
    else:
        pattern = selector.replace("[", "[[]")  # brackets are common in names: "accel [g]"
        for case in (str, str.casefold):
            like = [entry for entry in entries if fnmatchcase(case(entry.name), case(pattern))]
            if like:
                return [entry for entry in like if not entry.left_out] or like
    raise ValueError(f"no channel {selector!r}; it has {_listing(entries)}")


def _listing(entries: Sequence[Entry]) -> str:
    entries = list({entry.name: entry for entry in entries}.values())
    names = [
        f"{entry.name!r} ({entry.left_out})" if entry.left_out else repr(entry.name)
        for entry in entries[:NAMES_SHOWN]
    ]
    more = len(entries) - NAMES_SHOWN
    return (", ".join(names) or "none") + (f" and {more:,} more" if more > 0 else "")

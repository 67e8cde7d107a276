"""The channels of a file of named arrays, in which signals lie among settings and labels."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from .clocks import is_rate_name, mark_clocks, stated_rate
from .contents import Entry
from .matrices import MOST_CHANNELS, array_entries


@dataclass
class Variable:
    """An array, or in its place the reason why there is none, under the groups that hold it."""

    path: tuple[str, ...]
    array: Any
    fs: float | None = None


def variable_entries(variables: Iterable[Variable], axis: int | None, joiner: str) -> list[Entry]:
    variables = list(variables)
    rates = _rates_by_group(variables)
    entries: list[Entry] = []
    for variable in variables:
        name = joiner.join(variable.path).replace(f"{joiner}[", "[")
        if isinstance(variable.array, str):
            entries.append(Entry(name, left_out=variable.array))
            continue
        groups = (variable.path[:depth] for depth in reversed(range(len(variable.path))))
        fs = variable.fs or next((rates[group] for group in groups if group in rates), None)
        for entry in array_entries(name, variable.array, axis):
            entry.set_rate(fs)
            entries.append(entry)
    _mark_settings(entries)
    mark_clocks(entries)
    return entries


def _rates_by_group(variables: list[Variable]) -> dict[tuple[str, ...], float | None]:
    """A scalar such as `fs` gives the rate of the signals beside it and below it."""
    settings: dict[tuple[str, ...], list[tuple[str, Any]]] = {}
    for variable in variables:
        name, array = variable.path[-1], variable.array
        if is_rate_name(name) and not isinstance(array, str) and math.prod(array.shape) == 1:
            value = array[(slice(0, 1),) * len(array.shape)]
            settings.setdefault(variable.path[:-1], []).append((name, value))
    return {group: stated_rate(found) for group, found in settings.items()}


def _mark_settings(entries: list[Entry]) -> None:
    """Leave out a handful of gains or labels that lie beside far longer signals."""
    longest = max((entry.length for entry in entries), default=0)
    for entry in entries:
        if 0 < entry.length <= min(MOST_CHANNELS, longest // 100):
            entry.left_out = f"only {entry.length} values"

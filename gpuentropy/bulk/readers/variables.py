"""The channels of a file of named arrays, in which signals lie among settings and labels."""

import math
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from .clocks import find_clocks, heads_of
from .contents import Entry
from .matrices import MOST_CHANNELS, array_entries, refuse_absent_axis
from .pairing import mark_clocks

_RATE_NAME = re.compile(r"(fs|sr|srate|sfreq|sampl(e|ing)(rate|freq|frequency))(hz)?")


@dataclass
class Variable:
    """An array, or in its place the reason why there is none, under the groups that hold it."""

    path: tuple[str, ...]
    array: Any
    fs: float | None = None
    unit: str = ""
    dimensions: tuple[str, ...] = ()
    was_whole: bool = False

    @property
    def time_axis(self) -> int | None:
        names = [name.lower() for name in self.dimensions]
        return names.index("time") if "time" in names else None


def variable_entries(
    variables: Iterable[Variable],
    axis: int | None,
    joiner: str,
    *,
    columns_may_be_clocks: bool = True,
) -> list[Entry]:
    variables = list(variables)
    arrays = [each.array for each in variables if not isinstance(each.array, str)]
    refuse_absent_axis(axis, max((len(array.shape) for array in arrays), default=0))
    rates = _rates_by_group(variables)
    some_have_time = axis is None and any(each.time_axis is not None for each in variables)
    entries: list[Entry] = []
    columns: list[Entry] = []  # those that may be clocks
    for variable in variables:
        name, array = joiner.join(variable.path).replace(f"{joiner}[", "["), variable.array
        if some_have_time and any(variable.dimensions) and variable.time_axis is None:
            array = "no time dimension"
        if isinstance(array, str):
            entries.append(Entry(name, left_out=array))
            continue
        groups = (variable.path[:depth] for depth in reversed(range(len(variable.path))))
        fs = variable.fs or next((rates[group] for group in groups if group in rates), None)
        found = array_entries(name, array, variable.time_axis if axis is None else axis)
        is_table = len(array.shape) == 2 and found[0].length == array.shape[0]
        for entry in found:
            entry.set_rate(fs)
            entry.was_whole = variable.was_whole
            entry.folder = variable.path[: None if len(found) > 1 else -1]
            if entry.group is None:
                entry.unit = entry.unit or variable.unit
                columns += [entry] if name or array.dtype.names else []
            elif columns_may_be_clocks and is_table and len(found) <= MOST_CHANNELS:
                columns.append(entry)
        entries += found
    _mark_settings(entries)
    if columns:
        mark_clocks(entries, find_clocks(heads_of(columns)), in_order=False)
    return entries


def _is_rate_name(name: str) -> bool:
    return _RATE_NAME.fullmatch(re.sub(r"[\W\d_]", "", name.casefold())) is not None


def rate_among(settings: Mapping[str, Any]) -> float | None:
    """The value of a setting such as `fs` or `sampling_rate`, unless several disagree."""
    values = [np.asarray(settings[name]) for name in settings if _is_rate_name(str(name))]
    rates = {float(v.item()) for v in values if v.size == 1 and v.dtype.kind in "iuf"}
    rate = rates.pop() if len(rates) == 1 else math.nan
    return rate if 0 < rate < math.inf else None


def _rates_by_group(variables: Sequence[Variable]) -> dict[tuple[str, ...], float | None]:
    """A scalar such as `fs` gives the rate of the signals beside it and below it."""
    settings: dict[tuple[str, ...], dict[str, Any]] = {}
    for variable in variables:
        name, array = variable.path[-1], variable.array
        if _is_rate_name(name) and not isinstance(array, str) and math.prod(array.shape) == 1:
            value = array[(slice(0, 1),) * len(array.shape)]
            settings.setdefault(variable.path[:-1], {})[name] = value
    return {group: rate_among(found) for group, found in settings.items()}


def _mark_settings(entries: list[Entry]) -> None:
    """Leave out a handful of gains or labels that lie beside far longer signals."""
    longest = max((entry.length for entry in entries), default=0)
    for entry in entries:
        if 0 < entry.length <= min(MOST_CHANNELS, longest // 100):
            entry.left_out = f"only {entry.length} values"

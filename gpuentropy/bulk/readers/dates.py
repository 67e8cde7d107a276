"""Dates and times that a table holds as text, as seconds."""

import re
from collections.abc import Callable
from contextlib import suppress
from functools import lru_cache, partial

import numpy as np
import pyarrow as pa

DATE = re.compile(
    r"\d:\d\d|\d{4}([/.-])\d\d?\1\d|\d\d?([/.-])(\d\d?|[A-Za-z]{3})\2\d\d(\d\d)?(?![\d.,])"
    r"|\b([A-Z][a-z]{2,8}\.? \d\d?,|\d\d?\.? [A-Z][a-z]{2,8}) \d{4}\b"
)
_PARTS = (
    r"^(?P<date>.*?)[ T_,]*(?:(?P<first>\d+):(?P<second>\d\d)(?::(?P<third>\d\d))?"
    r"(?:[.,:](?P<fraction>\d+))? ?(?P<half>(?i:[ap]m))?(?P<rest>.*))?$"
)
DAY = 86400.0

Converter = Callable[[pa.ChunkedArray], np.ndarray]


def converter(first_cell: str, examples: Callable[[], pa.ChunkedArray]) -> tuple[Converter, float]:
    """From a column's cells to seconds since its first, and after how many those go round."""
    first = pa.chunked_array([[first_cell]])
    for kind in (pa.timestamp("ns"), pa.timestamp("ns", "UTC")):
        with suppress(pa.ArrowInvalid):
            origin = first.cast(kind).cast(pa.int64())[0].as_py()
            return partial(_from_iso, kind=kind, origin=origin), 0

    cells = examples()

    def disorder(day_first: bool) -> tuple[int, float]:
        """Of 01/02 and 02/01, the right reading leaves no date invalid, and the evenest steps."""
        seconds = _from_parts(cells, day_first)
        return int(np.isnan(seconds).sum()), float(np.nansum(np.diff(seconds) ** 2))

    day_first = min((False, True), key=disorder)
    origin = _from_parts(first, day_first)[0]
    parts = re.match(_PARTS, first_cell.strip())
    period = 0 if not parts or parts["date"] else 3600 if _lacks_hours(parts) else DAY
    return lambda cells: _by_the_minute(cells, day_first) - origin, period


def _lacks_hours(parts: re.Match[str]) -> bool:
    return bool(parts["fraction"]) and not parts["third"]  # as in a spreadsheet's 12:34.5


def _from_iso(cells: pa.ChunkedArray, kind: pa.DataType, origin: int) -> np.ndarray:
    try:
        instants = cells.cast(kind).to_numpy()
    except pa.ArrowInvalid:  # some cell is empty or a word
        return _from_parts(cells, day_first=False) - origin / 1e9
    return (instants - np.datetime64(origin, "ns")) / np.timedelta64(1, "s")


def _by_the_minute(cells: pa.ChunkedArray, day_first: bool) -> np.ndarray:
    """Many rows share their minute, so where the seconds come last each minute is parsed once."""
    import pyarrow.compute as pc

    halves = pc.split_pattern(cells.cast(pa.string()), ":", max_splits=1, reverse=True)
    with suppress(pa.ArrowInvalid):
        seconds = pc.replace_substring(pc.list_element(halves, 1), ",", ".").cast(pa.float64())
        minutes = pc.list_element(halves, 0).combine_chunks().dictionary_encode()
        if not cells.null_count and all(x.count(":") == 1 for x in minutes.dictionary.to_pylist()):
            starts = _from_parts(pa.chunked_array([minutes.dictionary]), day_first)
            return starts[minutes.indices.to_numpy()] + seconds.to_numpy()
    return _from_parts(cells, day_first)


def _from_parts(cells: pa.ChunkedArray, day_first: bool) -> np.ndarray:
    import pyarrow.compute as pc

    text = pc.utf8_trim_whitespace(cells.cast(pa.string()).combine_chunks()).fill_null("")
    parts = pc.extract_regex(pc.replace_substring(text, "\n", " "), _PARTS)

    def number(name: str, prefix: str = "0") -> np.ndarray:
        return (
            pc.binary_join_element_wise(prefix, parts.field(name), "").cast(pa.float64()).to_numpy()
        )

    def filled(name: str) -> np.ndarray:
        return pc.binary_length(parts.field(name)).to_numpy() > 0

    first, second, fraction = number("first"), number("second"), number("fraction", "0.")
    afternoon = pc.equal(pc.ascii_lower(parts.field("half")), "pm").to_numpy(zero_copy_only=False)
    hours = np.where(filled("half"), first % 12 + 12 * afternoon, first)
    seconds = np.where(
        filled("fraction") & ~filled("third"),
        60 * first + second,
        3600 * hours + 60 * second + number("third"),
    )
    dates = pc.binary_join_element_wise(
        parts.field("date"), parts.field("rest"), "\n"
    ).dictionary_encode()
    midnights = np.array([_midnight(date, day_first) for date in dates.dictionary.to_pylist()])
    total = midnights[dates.indices.to_numpy()] + seconds + fraction
    return np.where(filled("date") | filled("first"), total, np.nan)


@lru_cache(maxsize=4096)
def _midnight(around_the_time: str, day_first: bool) -> float:
    """When a day began, from what stands before and after the time: its date and its zone."""
    from dateutil import parser, tz

    date, rest = around_the_time.split("\n")
    if not date:
        return 0.0
    try:
        day_first &= not date[:4].isdecimal()  # no one puts the day between the year and the month
        moment = parser.parse(
            f"{date} 00:00 {rest}", dayfirst=day_first, tzinfos=lambda _, offset: offset or 0
        )
        return moment.replace(tzinfo=moment.tzinfo or tz.UTC).timestamp()
    except (ValueError, OverflowError):
        return np.nan

"""What the user may say about how to read a recording."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from ...core.checks import flag, one_of, whole

SEPARATOR_NAMES = {"tab": "\t", "\\t": "\t", "space": " ", "comma": ",", "semicolon": ";"}


@dataclass(frozen=True)
class ReadOptions:
    """How to read a recording. Whatever is None is worked out from the file.

    `channels` is a name, a pattern with `*` or `?`, an index, or a list of these, and `axis` is a
    matrix's time axis. The rest concern text tables: the `separator` between cells, the `decimal`
    mark, whether there is a `header` of names, how many `skip_rows` lie above the table, which
    spellings mean `missing` besides the usual ones, whether to "skip" `empty_rows` or take them as
    "missing" samples, and the `encoding` if it is not UTF-8.

    >>> ReadOptions(channels="X107_DE_time").channels
    ('X107_DE_time',)
    """

    channels: Any = None  # kept as a tuple
    axis: int | None = None
    separator: str | None = None
    decimal: str | None = None
    header: bool | None = None
    skip_rows: int | None = None
    missing: Any = ()  # kept as a tuple
    empty_rows: str | None = None
    encoding: str | None = None

    def __post_init__(self) -> None:
        checks = {
            "channels": _selectors,
            "axis": lambda axis: whole("axis", axis, least=-64),
            "separator": _separator,
            "decimal": lambda mark: one_of("decimal", mark, (".", ",")),
            "header": lambda header: flag("header", header),
            "skip_rows": lambda rows: whole("skip_rows", rows, least=0),
            "empty_rows": lambda meaning: one_of("empty_rows", meaning, ("skip", "missing")),
            "encoding": _encoding,
        }
        for name, check in checks.items():
            if (value := getattr(self, name)) is not None:
                object.__setattr__(self, name, check(value))
        missing = () if self.missing is None else _listed(self.missing)
        object.__setattr__(self, "missing", tuple(map(str, missing)))
        if self.separator == self.decimal == ",":
            raise ValueError("the separator and the decimal mark cannot both be a comma")


def _listed(value: Any) -> list[Any]:
    return list(value) if np.iterable(value) and not isinstance(value, str) else [value]


def _selectors(channels: Any) -> tuple[str | int, ...]:
    selectors = _listed(channels)
    if not selectors or not all(
        isinstance(each, (str, int, np.integer)) and not isinstance(each, bool)
        for each in selectors
    ):
        raise TypeError(
            f"channels must be a name, a pattern, an index or a list of these, not {channels!r}"
        )
    return tuple(str(each) if isinstance(each, str) else int(each) for each in selectors)


def _separator(separator: str) -> str:
    character = SEPARATOR_NAMES.get(separator, separator)
    if not isinstance(character, str) or len(character) != 1 or not character.isascii():
        raise ValueError(f"separator must be one character, 'tab' or 'space', not {separator!r}")
    return character


def _encoding(encoding: str) -> str:
    try:
        "".encode(encoding)
    except LookupError:
        raise ValueError(
            f"encoding must be a name such as 'utf-16' or 'cp1252', not {encoding!r}"
        ) from None
    return encoding

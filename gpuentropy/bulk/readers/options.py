"""What the user may say about how to read a recording."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np

from ...core.checks import flag, one_of, whole
from .files import format_named

SEPARATOR_NAMES = {"tab": "\t", "\\t": "\t", "space": " ", "comma": ",", "semicolon": ";"}


@dataclass(frozen=True)
class ReadOptions:
    """How to read a recording. Whatever is None is worked out from the file.

    `channels` is a name, a pattern with `*` or `?`, an index, or a list of these, and `axis` is the
    time axis. `by` chooses the columns that tell a long table's recordings apart, or is False for
    one recording. `format` stands in for a suffix, and `pauses` says whether windows "split" at a
    pause in the clock or "ignore" it.

    The rest concern text tables: the `separator` between cells, the `decimal` mark, whether there
    is a `header` of names, how many lines to skip above (`skip_rows`) and below (`skip_footer`),
    which spellings mean `missing` besides the usual ones, whether to "skip" `empty_rows` or take
    them as "missing" samples, whether rows may be `ragged`, and the `encoding` if it is not UTF-8.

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
    skip_footer: int | None = None
    ragged: bool | None = None
    by: Any = None  # kept as a tuple, which is empty for False
    format: str | None = None
    pauses: str | None = None

    def __post_init__(self) -> None:
        checks = {
            "channels": lambda channels: selectors_of("channels", channels),
            "axis": lambda axis: whole("axis", axis, least=-64),
            "separator": _separator,
            "decimal": lambda mark: one_of("decimal", mark, (".", ",")),
            "header": lambda header: flag("header", header),
            "skip_rows": lambda rows: whole("skip_rows", rows, least=0),
            "empty_rows": lambda meaning: one_of("empty_rows", meaning, ("skip", "missing")),
            "encoding": _encoding,
            "skip_footer": lambda rows: whole("skip_footer", rows, least=0),
            "ragged": lambda ragged: flag("ragged", ragged) or None,
            "by": lambda by: () if by is False or _listed(by) == [] else selectors_of("by", by),
            "format": format_named,
            "pauses": lambda way: one_of("pauses", way, ("split", "ignore")),
        }
        for name, check in checks.items():
            if (value := getattr(self, name)) is not None:
                object.__setattr__(self, name, check(value))
        missing = () if self.missing is None else _listed(self.missing)
        object.__setattr__(self, "missing", tuple(map(str, missing)))
        if self.separator == self.decimal == ",":
            raise ValueError("the separator and the decimal mark cannot both be a comma")

    def given(self, names: Iterable[str]) -> list[str]:
        """Those of some options that the user has set."""
        return [name for name in names if getattr(self, name) != getattr(_DEFAULTS, name)]

    def refuse_all_but(self, taken: Collection[str], kind: str) -> None:
        """Raise if an option that would change the samples is not among those that a source takes.

        Those that only describe text are for `refuse_idle`, since a folder may mix formats.
        """
        for name in ("axis", "missing", "by"):
            if name not in taken and getattr(self, name) not in (None, ()):
                raise ValueError(f"{flagged(name)} cannot apply to {kind}")


def flagged(option: str) -> str:
    return f"{option} (--{option.replace('_', '-')})"


def _listed(value: Any) -> list[Any]:
    return list(value) if np.iterable(value) and not isinstance(value, str) else [value]


def selectors_of(option: str, given: Any) -> tuple[str | int, ...]:
    selectors = _listed(given)
    if not selectors or not all(
        isinstance(each, (str, int, np.integer)) and not isinstance(each, bool)
        for each in selectors
    ):
        raise TypeError(
            f"{option} must be a name, a pattern, an index or a list of these, not {given!r}"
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


_DEFAULTS = ReadOptions()

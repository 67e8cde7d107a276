"""Columns that are read from a file's path, by a pattern such as {fault}_{load:d}.mat."""

import os
import re
from collections.abc import Callable
from datetime import UTC, datetime
from functools import partial
from string import Formatter
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

DIRECTIVES = {  # of strptime
    **dict.fromkeys("mdyHIMS", r"\d\d?"),
    **dict.fromkeys("aAbBp", r"[^\W\d_]+"),
    "Y": r"\d{4}",
    "j": r"\d{3}",
    "f": r"\d{1,6}",
    "z": r"(?:Z|[-+]\d\d:?\d\d)",
    "%": "%",
}
ANY_TEXT = "[^/]+"


class PathField(NamedTuple):
    expression: str
    parse: Callable[[str], Any]
    dtype: str


FIELDS = {
    "": PathField(ANY_TEXT, str, "str"),
    "d": PathField(r"-?\d{1,18}", int, "int64"),
    "f": PathField(r"-?\d+(?:\.\d+)?", float, "float64"),
}


class PathPattern:
    """It must fit the end of a path, from the start of a file's or a folder's name.

    >>> PathPattern("{fault}/{load:d}hp_{day:%Y%m%d}*").values("rig/ball/2hp_20240131_a.mat")
    ['ball', 2, datetime.datetime(2024, 1, 31, 0, 0)]
    """

    def __init__(self, pattern: str) -> None:
        if not isinstance(pattern, str):
            raise TypeError(
                f"path_columns must be a pattern such as '{{fault}}_*', not {pattern!r}"
            )
        self.pattern = pattern
        self.fields: dict[str, PathField] = {}
        try:
            self._shortest, self._longest = self._compiled()
        except ValueError as error:
            raise ValueError(f"path_columns={pattern!r} is no pattern: {error}") from None

    @property
    def types(self) -> dict[str, pa.DataType]:
        return {name: pa.from_numpy_dtype(np.dtype(f.dtype)) for name, f in self.fields.items()}

    def values(self, path: str) -> list[Any]:
        """A label that could be read in two ways is refused, since a wrong one would not show."""
        path = path.replace(os.sep, "/")
        one, other = self._shortest.search(path), self._longest.search(path)
        if not (one and other):
            raise ValueError(f"its path does not fit the pattern {self.pattern}")
        if one.groups() != other.groups():
            raise ValueError(
                f"its path fits {self.pattern} both as {one.groups()} and as {other.groups()}; "
                "give a field a type, as in {load:d}, or spell out more of the name"
            )
        fields = zip(self.fields.values(), one.groups(), strict=True)
        return [field.parse(text) for field, text in fields]

    def _compiled(self) -> tuple[re.Pattern, re.Pattern]:
        """With its open-ended parts as short as they can be, and as long."""
        shortest = longest = "(?:^|/)"
        for literal, name, kind, conversion in Formatter().parse(self.pattern):
            shortest += "[^/]*?".join(pieces := list(map(re.escape, literal.split("*"))))
            longest += "[^/]*".join(pieces)
            if name is None:
                continue
            if not name or conversion or name in self.fields:
                raise ValueError("each field needs a name of its own; * stands for other text")
            field = self.fields[name] = _field(kind or "")
            shortest += f"({field.expression}{'?' * (field.expression == ANY_TEXT)})"
            longest += f"({field.expression})"
        if not self.fields:
            raise ValueError("it has no field, such as {fault}")
        return re.compile(shortest + r"\Z"), re.compile(longest + r"\Z")


def _field(kind: str) -> PathField:
    if kind in FIELDS:
        return FIELDS[kind]
    directives = re.findall("%(.?)", kind)
    if not directives or not DIRECTIVES.keys() >= set(directives):
        raise ValueError(
            f"a field's type is d, f or a date of %{' %'.join(DIRECTIVES)}, not {kind!r}"
        )
    expression = re.sub(
        "%(.)|.", lambda part: DIRECTIVES[part[1]] if part[1] else re.escape(part[0]), kind
    )
    return PathField(expression, partial(_date, kind), "datetime64[us]")


def _date(spelling: str, text: str) -> datetime:
    try:
        date = datetime.strptime(text, spelling)
    except (ValueError, re.error):
        raise ValueError(f"{text!r} in its path is no date of the form {spelling}") from None
    return date.astimezone(UTC).replace(tzinfo=None) if date.tzinfo else date

"""What a cell of text says: a number, a missing sample, or something else."""

import re
from collections.abc import Iterable, Sequence
from functools import lru_cache

import numpy as np
import pyarrow as pa
import pyarrow.csv

# Arrow's spellings and a few other programs'. A dash is none, since a spreadsheet may mean 0 by it.
NULLS = [*pyarrow.csv.ConvertOptions().null_values, "None", "missing", "?"]
_LETTERS_OF_NULLS = {re.sub(r"[^a-z?]", "", each.lower()) for each in NULLS} - {""}
_SPREADSHEET_ERROR = re.compile(r"#([A-Z/0]+[!?]|N\W?[A-Z])|[+-]?nan\(\w+\)")

_GAPS = "'’ \xa0\u202f"  # between thousands
# A number in any country's spelling, whether or not it can be read.
NUMERAL = re.compile(
    rf"[(+\-−]?(\d+([.,{_GAPS}]\d{{3}})*([.,]\d+|\.)?|[.,]\d+)([ed][+\-−]?\d+)?[)-]?|[+\-−]?inf(inity)?",
    re.IGNORECASE,
)
INTEGER = re.compile(r"[+-]?\d+")
MAY_BE_THOUSANDS = re.compile(r"[+\-−]?[1-9]\d{0,2}[.,]\d{3}")


@lru_cache(maxsize=256)
def is_missing(cell: str, missing: tuple[str, ...]) -> bool:
    """Letter case and punctuation do not matter in `NA`, `n.a.` or `<NA>`."""
    if not cell or cell in missing or cell in NULLS or _SPREADSHEET_ERROR.fullmatch(cell):
        return True
    return len(cell) < 10 and re.sub(r"[-+#./<>]", "", cell.lower()) in _LETTERS_OF_NULLS


def numbers(
    cells: pa.Array, decimal: str, missing: tuple[str, ...] = (), stated: bool = False
) -> tuple[pa.Array, np.ndarray]:
    """The cells' values, and the places of those that are neither numbers nor missing.

    A lone mark separates thousands only if the `decimal` mark was `stated`.
    """
    import pyarrow.compute as pc

    cells = pc.utf8_trim_whitespace(cells.fill_null(""))
    point, other = re.escape(decimal), "." if decimal == "," else ","
    lead, fraction = r"[1-9]\d{0,2}", rf"{point}\d+"
    sure = (
        rf"([{other}]\d{{3}}){{{1 if stated else 2},}}({fraction})?|([{other}]\d{{3}})+{fraction}"
    )
    grouped = rf"{lead}({sure}|([{_GAPS}]\d{{3}})+({fraction})?)"
    spelling = rf"(?i)^[+\-−]?((\d+{point}?\d*|{fraction})([ed][+\-−]?\d+)?|{grouped}|inf(inity)?)$"
    readable = pc.and_not(
        pc.match_substring_regex(cells, spelling), pc.is_in(cells, pa.array(missing, cells.type))
    )
    text = pc.if_else(readable, cells, None)
    for written, meant in ((rf"^\+|[{other}{_GAPS}]", ""), ("−", "-"), ("[dD]", "e"), (point, ".")):
        text = pc.replace_substring_regex(text, written, meant)
    others = pc.unique(cells.filter(pc.invert(readable))).to_pylist()
    words = pa.array([each for each in others if not is_missing(each, missing)], cells.type)
    return text.cast(pa.float64()), np.flatnonzero(pc.is_in(cells, words))


def find_decimal(columns: Iterable[Sequence[str]], separator: str) -> str | None:
    """The decimal mark of some columns of cells, or None if they hold only whole numbers."""
    votes = {".": 0, ",": 0}
    doubtful, beside_integers = "", False
    for column in columns:
        numerals = list(filter(NUMERAL.fullmatch, column))
        unsure = list(filter(MAY_BE_THOUSANDS.fullmatch, numerals))
        for cell in set(numerals).difference(unsure):
            mark = "." if cell.rfind(".") > cell.rfind(",") else ","
            votes[mark] += cell.count(mark) == 1
        if votes["."] != votes[","]:
            return max(votes, key=votes.__getitem__)
        if unsure and not beside_integers:
            doubtful = unsure[0]
            beside_integers = any(INTEGER.fullmatch(cell) and len(cell) < 5 for cell in numerals)
    if not doubtful:
        return "." if any(votes.values()) else None
    mark = doubtful[-4]
    if (mark, separator) == (".", ",") or not (
        beside_integers or (mark == "," and separator != ";")
    ):
        return mark
    raise ValueError(
        f"the mark in {doubtful!r} could be decimal or separate thousands; "
        "give decimal='.' or decimal=',' (--decimal)"
    )

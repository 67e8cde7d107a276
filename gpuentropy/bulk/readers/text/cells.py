"""What a cell of a text table says: a number, a missing sample, or something else."""

import math
import re
from collections.abc import Iterable, Sequence

from ..options import ReadOptions

# In lower case. A dash is not here, since some spreadsheet formats write zero that way.
MISSING = frozenset(
    {
        *("", "na", "n/a", "n.a.", "nan", "-nan", "+nan", "null", "none", "missing", "<na>", "?"),
        *("#n/a", "#na", "#nv", "#div/0!", "#value!", "#num!", "#ref!", "#name?", "#null!"),
        *("nat", "nan(ind)", "-nan(ind)", "1.#qnan", "-1.#qnan", "1.#ind", "-1.#ind"),
    }
)
TIME = re.compile(r"\d:\d\d|\d{4}-\d\d-\d\d|\d\d?([./-])\d\d?\1\d\d(\d\d)?(?![\d.,])|\d{4}/\d\d?/")
INTEGER = re.compile(r"[+-]?\d+")
# A number in any country's spelling, whether or not it can be read.
NUMERAL = re.compile(
    r"[(+\-−]?(\d+([.,'’ \xa0\u202f]\d{3})*([.,]\d+|\.)?|[.,]\d+)([ed][+\-−]?\d+)?[)-]?"
    r"|[+\-−]?inf(inity)?",
    re.IGNORECASE,
)
FAILED_READING = re.compile(r"err(or)?|(over|under) ?(flow|load|range)?|invalid|bad", re.IGNORECASE)
_THOUSANDS = re.compile(r"[+\-−]?[1-9]\d{0,2}[.,]\d{3}")
_GROUPED = re.compile(r"[+-]?[1-9]\d{0,2}([.,'’ \xa0\u202f])\d{3}(\1\d{3})*(?P<fraction>[.,]\d+)?")
_COMMENT = re.compile(r"\s*(#(?!(N/?A|NV)\b|[A-Z/0]+[!?]|#+\s*$)|%(?![,;\t]|$)|//)")


def is_comment(line: str) -> bool:
    return _COMMENT.match(line) is not None


def is_missing(cell: str, options: ReadOptions) -> bool:
    return cell.lower() in MISSING or cell in options.missing


def number(cell: str, decimal: str | None, *, stated: bool) -> float | None:
    """A cell's value, or None. A lone mark separates thousands only if `decimal` was `stated`."""
    cell = cell.replace("−", "-")
    other = "." if decimal == "," else ","
    if grouped := _GROUPED.fullmatch(cell):
        mark, certain = grouped[1], grouped[2] or grouped["fraction"] or stated
        if mark not in ".," or (mark == other and certain):
            fraction = grouped["fraction"] or ""
            cell = cell.removesuffix(fraction).replace(mark, "") + fraction
    if other in cell or "_" in cell:
        return None
    try:
        value = float(cell.replace(",", ".").replace("D", "e").replace("d", "e"))  # Fortran's 1D3
    except ValueError:
        return None
    return None if math.isnan(value) else value


def find_decimal(columns: Iterable[Sequence[str]], separator: str) -> str | None:
    """The decimal mark of some columns of cells, or None if they hold only whole numbers."""
    votes = {".": 0, ",": 0}
    doubtful, beside_integers = "", False
    for column in columns:
        numerals = [cell for cell in column if NUMERAL.fullmatch(cell)]
        for cell in numerals:
            mark = "." if cell.rfind(".") > cell.rfind(",") else ","
            if _THOUSANDS.fullmatch(cell):
                if not doubtful or not beside_integers:
                    doubtful = cell
                    beside_integers = any(INTEGER.fullmatch(c) and len(c) < 5 for c in numerals)
            elif cell.count(mark) == 1:
                votes[mark] += 1
    if any(votes.values()):
        return max(votes, key=votes.__getitem__)
    if not doubtful:
        return None
    mark = doubtful[-4]
    usual = mark == "." or separator == ";"
    if (usual and not beside_integers) or (mark, separator) == (".", ","):
        return mark
    raise ValueError(
        f"the mark in {doubtful!r} could be decimal or separate thousands; "
        "give decimal='.' or decimal=',' (--decimal)"
    )

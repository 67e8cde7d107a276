"""Finding what separates a text table's cells."""

import re
from collections.abc import Iterable, Sequence
from itertools import takewhile

from ..cells import NUMERAL
from .lines import NONE, SPACES, split

_COMMA_NUMBER = re.compile(r"[+\-−]?(0|[1-9]\d*|[1-9]\d{0,2}([.\s]\d{3})+)(,\d+)?([eE][+\-−]?\d+)?")
_COMMA_THOUSANDS = re.compile(r"[+\-−]?\d{1,3}(,\d{3})*\.\d+")
_ONLY_A_DECIMAL = re.compile(r"-0,|,0\d|^[^,]+$")  # which two integers are never written as
_STRAY_SEPARATOR = re.compile(r"[;|]|(?<!:\d\d),|,$|,.*[,.]")  # unlike the comma in 10:00:00,5


def find_separator(probe: Sequence[str], lines: Sequence[str], decimal: str | None) -> str:
    """The one that leaves the most digits of the `probe` in cells that are numbers."""
    some = probe[len(probe) // 3 :][:4]

    def digits(separator: str) -> int:
        cells = [cell for line in some for cell in split(line, separator)]
        words = [cell for cell in cells if " " in cell or not NUMERAL.fullmatch(cell)]
        if separator == SPACES and 2 * sum(map(bool, map(_STRAY_SEPARATOR.search, words))) > len(
            some
        ):
            return 0
        return len(re.sub(r"\D", "", "".join(cells))) - len(re.sub(r"\D", "", "".join(words)))

    found = [each for each in "\t;|, " if _most(each in line.strip(" ") for line in probe)]
    found = [each for each in found if each != decimal]
    if SPACES in found and "\t" in found and digits("\t"):  # then the spaces are within cells
        found.remove(SPACES)
    best = max(found, key=digits) if len(found) > 1 else next(iter(found), NONE)
    may_be_one = best == "," and not decimal and _most(NUMERAL.fullmatch(x.strip()) for x in probe)
    return NONE if may_be_one and _is_one_column([line.strip() for line in lines]) else best


def _most(findings: Iterable[object]) -> bool:
    return sum(1 if found else -1 for found in findings) > 0


def _is_one_column(lines: Sequence[str]) -> bool:
    """Whether lines such as `12,5` or `1,234.5` hold one number, or two."""
    rows = [line for line in lines if re.fullmatch(r"[-+−\d.,eE\s]*\d[\d,]*", line)]
    *_, header = "", *takewhile(lambda line: not NUMERAL.fullmatch(line), filter(len, lines))
    names = len(split(header, ",")) if header else 0
    is_two_names = names == 2 and ", " not in header  # unlike "Voltage, mV"
    if all(map(_COMMA_NUMBER.fullmatch, rows)):
        option, is_one = "decimal=',' (--decimal)", any(map(_ONLY_A_DECIMAL.search, rows))
    elif all(map(_COMMA_THOUSANDS.fullmatch, rows)):
        option, is_one = "separator='tab' (--separator)", not all("," in row for row in rows)
    else:
        return False
    same_places = len({len(row.partition(",")[2]) for row in rows}) == 1
    if not is_two_names and (is_one or (names == 1 and (same_places or " " not in header))):
        return True
    if not is_one and (is_two_names or (names == 2 and not same_places)):
        return False
    raise ValueError(
        f"{max(rows, key=len)!r} could be one number or two; give {option} for one column "
        "or separator=',' (--separator) for two"
    )

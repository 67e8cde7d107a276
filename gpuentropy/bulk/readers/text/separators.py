"""Finding what separates a text table's cells, and splitting lines at it."""

import csv
import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import takewhile

from ..options import ReadOptions
from .cells import NUMERAL, is_comment, is_missing

SPACES = " "  # any run of spaces and tabs
NONE = "\x1f"  # for a table of one column: a character that text does not hold

_WORD = re.compile(r'"[^"]*"|[^ \t]+')
_OPENING = re.compile(r'(^|[,;|\t ])"([^"]|"")*$')
_COMMA_NUMBER = re.compile(
    r"[+\-−]?(0|[1-9]\d*|[1-9]\d{0,2}([. \xa0\u202f]\d{3})+)(,(?P<fraction>\d+))?([eE][+\-−]?\d+)?"
)
_COMMA_THOUSANDS = re.compile(r"[+\-−]?[1-9]\d{0,2}(,\d{3})+\.\d+")
_COMMA_TIME = re.compile(r"[\dT-]+:\d\d:\d\d,\d+")
_ONLY_A_DECIMAL = re.compile(r"-0,|,0\d|^[^,]+$")  # which two integers are never written as


def split(line: str, separator: str) -> list[str]:
    if separator == SPACES:
        return [word.strip('"') for word in _WORD.findall(line)]
    if '"' not in line:
        return [cell.strip() for cell in line.split(separator)]
    cells = next(csv.reader([line], delimiter=separator, skipinitialspace=True))
    return [cell.strip() for cell in cells]


def join_quoted(lines: Iterable[str]) -> Iterator[str]:
    """Lines, with those joined that a quoted cell spans. Its quote may be left open at the end."""
    remaining = iter(lines)
    for line in remaining:
        parts = [line]
        is_open = leaves_quote_open(line)
        while is_open and (more := next(remaining, None)) is not None:
            parts.append(more)
            is_open ^= more.count('"') % 2 == 1
        yield "\n".join(parts)


def leaves_quote_open(line: str) -> bool:
    """A quote opens only at the start of a cell; elsewhere it may stand for inches."""
    return line.count('"') % 2 == 1 and bool(_OPENING.search(line)) and not is_comment(line)


def find_separator(probe: Sequence[str], lines: Sequence[str], options: ReadOptions) -> str:
    """The separator that leaves the most digits in cells that are numbers.

    `probe` is a few lines from well inside the table, and `lines` all that have been read.
    """
    scores = {
        separator: sum(_digits(split(line, separator)) for line in probe)
        for separator in "\t;|,"
        if separator != options.decimal and _most(separator in line for line in probe)
    }
    rows = [] if scores.get("\t") else [split(line, SPACES) for line in probe]
    if _most(len(row) > 1 for row in rows):
        scores[SPACES] = sum(_digits(row) for row in rows if not any(map(_holds_separator, row)))
    best = max(scores, key=scores.__getitem__, default=NONE)
    if best == "," and options.decimal is None:
        if _most(map(_COMMA_NUMBER.fullmatch, probe)) and _is_one_column(lines, options):
            return NONE
        if _most(map(_COMMA_THOUSANDS.fullmatch, probe)) and not _has_names(lines):
            raise ValueError(
                f"{probe[0]!r} could be one number or two; give separator='tab' (--separator) "
                "for one column or separator=',' for two"
            )
    return best


def _most(findings: Iterable[object]) -> bool:
    return sum(1 if found else -1 for found in findings) > 0


def _digits(cells: Sequence[str]) -> int:
    numerals = (cell for cell in cells if NUMERAL.fullmatch(cell) and " " not in cell)
    return len(re.sub(r"\D", "", "".join(numerals)))


def _holds_separator(word: str) -> bool:
    has_one = "," in word or ";" in word or "|" in word
    return has_one and not NUMERAL.fullmatch(word) and not _COMMA_TIME.fullmatch(word)


def _has_names(lines: Sequence[str]) -> bool:
    above = takewhile(lambda line: not NUMERAL.fullmatch(line), lines)
    return any("," in line for line in above)


def _is_one_column(lines: Sequence[str], options: ReadOptions) -> bool:
    """Whether lines such as `12,5` hold one number with a decimal comma, or two integers."""
    numbers: list[re.Match[str]] = []
    header = None
    for line in map(str.strip, lines):
        if match := _COMMA_NUMBER.fullmatch(line):
            numbers.append(match)
        elif is_missing(line, options):
            continue
        elif all(NUMERAL.fullmatch(cell) or not cell for cell in split(line, ",")):
            return False
        elif not numbers:
            header = line

    names = len(split(header, ",")) if header else 0
    loose = bool(header and ", " in header)  # as in "Voltage, mV"
    if any(_ONLY_A_DECIMAL.search(match[0]) for match in numbers):
        if names != 2 or loose:
            return True
    else:
        fixed_point = len({len(match["fraction"]) for match in numbers}) == 1
        if header and names == 1 and (fixed_point or " " not in header):
            return True
        if names == 2 and not (loose and fixed_point):
            return False
    example = next((match for match in numbers if match["fraction"]), numbers[0])[0]
    raise ValueError(
        f"{example!r} could be one number or two; give decimal=',' (--decimal) for one column "
        "or separator=',' (--separator) for two"
    )

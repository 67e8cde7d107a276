"""Finding what separates a text table's cells, and splitting lines at it."""

import csv
import re
from collections.abc import Iterable, Iterator, Sequence

from ..options import ReadOptions
from .cells import NUMERAL, is_comment, is_missing

SPACES = " "  # any run of spaces and tabs
NONE = "\x1f"  # for a table of one column: a character that text does not hold

_WORD = re.compile(r'"[^"]*"|[^ \t]+')
_OPENING = re.compile(r'(^|[,;|\t ])"([^"]|"")*$')
_COMMA_NUMBER = re.compile(r"[+\-−]?(0|[1-9]\d*)(,(?P<fraction>\d+))?([eE][+-]?\d+)?")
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
        if 2 * sum(separator in line for line in probe) > len(probe)
        and separator != options.decimal
    }
    if not scores.get("\t"):
        rows = [split(line, SPACES) for line in probe]
        whole = [row for row in rows if not any(map(_holds_separator, row))]
        several = 2 * sum(len(row) > 1 for row in rows) > len(rows)
        scores[SPACES if several else NONE] = sum(map(_digits, whole))
    best = max(scores, key=scores.__getitem__)
    in_doubt = best == "," and 2 * sum(map(bool, map(_COMMA_NUMBER.fullmatch, probe))) > len(probe)
    return NONE if in_doubt and options.decimal is None and _is_one_column(lines, options) else best


def _digits(cells: Sequence[str]) -> int:
    numerals = "".join(filter(NUMERAL.fullmatch, cells))
    return len(re.sub(r"\D", "", numerals))


def _holds_separator(word: str) -> bool:
    return ("," in word or ";" in word or "|" in word) and not NUMERAL.fullmatch(word)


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
        if names == 1 and fixed_point:
            return True
        if names == 2 and not (loose and fixed_point):
            return False
    example = next(match[0] for match in numbers if match["fraction"])
    raise ValueError(
        f"{example!r} could be one number or two; give decimal=',' (--decimal) for one column "
        "or separator=',' (--separator) for two"
    )

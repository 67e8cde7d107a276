"""Splitting the few lines that are looked at by hand: those around the samples, and odd ones."""

import csv
import re
from collections.abc import Iterable, Iterator

SPACES = " "  # as a separator, any run of spaces and tabs
NONE = "\x1f"  # for a table of one column: a character that text does not hold

_COMMENT = re.compile(r"\s*(#(?!(N/?A|NV)\b|[A-Z/0]+[!?]|#+\s*$)|%(?![,;\t]|$)|//)")
_OPENING = re.compile(r'(^|[,;|\t ])"([^"]|"")*$')


def is_comment(line: str) -> bool:
    return _COMMENT.match(line) is not None


def split(line: str, separator: str) -> list[str]:
    if separator == SPACES:
        return [word.strip('"') for word in re.findall(r'"[^"]*"|[^ \t]+', line)]
    if '"' not in line:
        return [cell.strip() for cell in line.split(separator)]
    return [
        cell.strip()
        for cell in next(csv.reader([line], delimiter=separator, skipinitialspace=True))
    ]


def numbered(lines: Iterable[str], first: int) -> Iterator[tuple[int, str]]:
    """Each row with its line's number. The lines that a quoted cell spans are one row."""
    remaining = enumerate(lines, first)
    for number, line in remaining:
        parts = [line]
        is_open = leaves_quote_open(line)
        while is_open and (more := next(remaining, None)):
            parts.append(more[1])
            is_open ^= more[1].count('"') % 2 == 1
        yield number, "\n".join(parts)


def leaves_quote_open(line: str) -> bool:
    """A quote opens only at the start of a cell; elsewhere it may stand for inches."""
    return line.count('"') % 2 == 1 and bool(_OPENING.search(line)) and not is_comment(line)


def start_of_row(text: str, place: int, is_inside: int) -> int:
    """Where the line at that place begins, or the one that opened the quotes which it is inside."""
    start = text.rfind("\n", 0, place) + 1
    if not is_inside:
        return start
    above = text.rfind("\n", 0, max(text.rfind('"', 0, place), 0)) + 1
    return above if leaves_quote_open(text[above:start].partition("\n")[0]) else start


def single_spaced(text: str) -> str:
    text = text.replace("\t", " ")
    while "  " in text:
        text = text.replace("  ", " ")
    return text.replace("\n ", "\n").replace(" \n", "\n").strip(" ")

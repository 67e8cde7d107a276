"""Telling a text table's column names from titles, settings, units and samples."""

import re
from itertools import zip_longest
from string import ascii_uppercase

from ..clocks import could_name_a_ramp
from .cells import INTEGER, NUMERAL
from .lines import ROWS_COMPARED, Line, Rows
from .separators import NONE, SPACES

_UNIT = re.compile(
    r"|-+|[\[(].*[\])]|%|.?[CF]|a\.?u\.?|TS|RN"  # a logger's timestamp and record number
    r"|(?i:(milli|micro)?(sec(ond)?|volt|amp(ere)?)s?|counts?"
    r"|units?|deg\w*( \w)?|rpm|bpm|min|psi|db|lsb|adc|raw|samples|mmhg|strain)"
    r"|[pnuµμmckMG\ufffd]?(s|m|g|G|V|A|N|Nm|W|K|T|S|Pa|Hz|bar|rad|Ohm|Ω|l|L|in|h)"
    r"([/·*^][\w/^²³\ufffd-]+|[²³2])?"
)
_LINKING_WORDS = {"of", "the", "for", "from", "with", "by", "at", "on", "and"}
_TITLE_WORD = re.compile(r"\b(data|test|run|log|report|export|measurement|recording)s?\b", re.I)
_PLAIN_WORD = re.compile(r"(?<![\w(\[])[^\W\d_]{3,}\b")  # which "x", "ch1" and "F [kPa]" lack
_SETTING = re.compile(
    r"(operator|user|author|subject|patient|device|instrument|model|serial|project"
    r"|site|location|file ?name|file|title|name|description|comment|note|unit)s?",
    re.IGNORECASE,
)


def names_in(line: Line, rows: Rows) -> list[str]:
    lacks_one = len(line.cells) == len(line.kinds) - 1
    return ["", *line.cells] if lacks_one and rows.are_numbered else line.cells


def could_name_columns(line: Line, rows: Rows) -> bool:
    """Whether a line has words, and no numbers, above the columns of numbers."""
    names = names_in(line, rows)
    if line.has_numbers or (line.separator == SPACES and len(names) != len(line.kinds)):
        return False
    if line.separator == NONE and line.is_comment and " " in names[0]:
        return False
    if not any(name for name, kind in zip(names, line.kinds, strict=False) if kind == "numbers"):
        return False
    unnamed = _unnamed_columns(line, rows)
    is_padded_title = bool(names[0]) and not any(names[1:])
    return not unnamed or (not is_padded_title and max(unnamed) < len(names))


def _unnamed_columns(line: Line, rows: Rows) -> set[int]:
    """The columns that have numbers, but no name in this line."""
    named = {column for column, name in enumerate(names_in(line, rows)) if name}
    unnamed = {column for column, kind in enumerate(line.kinds) if kind == "numbers"} - named
    return unnamed and unnamed & rows.used_columns


def is_units(line: Line) -> bool:
    cells = [cell for cell in line.cells if cell]
    if len(cells) > 1 and cells == list(ascii_uppercase[: len(cells)]):  # not amperes and coulombs
        return False
    return 2 * sum(_UNIT.fullmatch(cell) is not None for cell in cells) > len(cells)


def is_title(line: Line, rows: Rows, *, set_apart: bool) -> bool:
    """Whether a line reads as a sentence or a setting, even if it has a word for each column."""
    if line.separator == NONE:  # one name may be several words, so it takes a blank line to tell
        is_sentence = len(line.content.split()) > 2 and line.content[-1] not in ")]"
        return set_apart and (is_sentence or ": " in line.content)
    words = [cell for cell in line.cells if cell]
    if line.kinds[0] != "text" and any(word[-1] == ":" for word in words) and words[-1][-1] != ":":
        return True
    if line.separator == SPACES:
        return not _LINKING_WORDS.isdisjoint(words[1:-1]) and not could_name_a_ramp(words[0])
    return _is_setting(line, rows) and bool(_unnamed_columns(line, rows))


def may_be_title(line: Line, rows: Rows) -> bool:
    """Whether a line that can pass for several names could as well be a title or a setting."""
    first, content = names_in(line, rows)[0], line.content.strip()
    if line.separator == NONE or not first or not _PLAIN_WORD.search(content):
        return False
    if _is_setting(line, rows) or sum(map(bool, map(NUMERAL.fullmatch, line.cells))) == 1:
        return True
    if could_name_a_ramp(first) and not _TITLE_WORD.search(content):
        return False
    if line.separator == SPACES:
        return not re.search(r'\s\s|\t|"', content)
    return line.separator + " " in content or bool(_unnamed_columns(line, rows))


def _is_setting(line: Line, rows: Rows) -> bool:
    key, *values = names_in(line, rows)
    return _SETTING.fullmatch(key) is not None and any(values) and not any(values[1:])


def numbers_in_it_are_names(line: Line, rows: Rows) -> bool:
    """Whether a line of both words and numbers, such as `time,1,2`, cannot be samples."""
    cells = line.under("numbers")
    numerals = [cell for cell in cells if NUMERAL.fullmatch(cell)]
    if not numerals or not all(map(INTEGER.fullmatch, numerals)):
        return False
    if len(numerals) > 1 and _count_from(int(numerals[0]), numerals):
        return True
    fractional = _fractional_columns([rows.first, *rows.below_first])
    return len(fractional) >= max(len(numerals), len(cells) - 1)


def first_row_is_names(rows: Rows) -> bool | None:
    """Whether integers name the columns, as pandas' `0,1,2` does; None if there is no telling."""
    cells = rows.first.cells
    labels = cells if cells[0] else cells[1:]
    if not labels or not all(map(INTEGER.fullmatch, labels)):
        return False
    if _count_from(0, labels) and not cells[0]:  # above pandas' index
        return True

    several = len(labels) > 2
    counts = _count_from(0, labels) or (several and _count_from(1, labels))
    fractional = _fractional_columns(rows.below_first)
    has_many_fractions = bool(fractional) and len(fractional[0]) == ROWS_COMPARED
    if counts and fractional:
        # A program that writes a fixed number of places would have written 0.000.
        places = {len(re.split("[.,]", cell)[-1]) for cell in fractional[0]}
        return True if several or (has_many_fractions and len(places) == 1) else None
    if counts:
        return None if several else False
    stands_out = has_many_fractions and len(fractional) == rows.first.kinds.count("numbers")
    return None if stands_out and any(map(int, labels)) else False


def _fractional_columns(rows: list[Line]) -> list[list[str]]:
    """The numerals of each column that holds several, and none of them whole."""
    columns = zip_longest(*(row.under("numbers") for row in rows), fillvalue="")
    numerals = [list(filter(NUMERAL.fullmatch, column)) for column in columns]
    return [each for each in numerals if len(each) > 2 and not any(map(INTEGER.fullmatch, each))]


def _count_from(start: int, integers: list[str]) -> bool:
    return list(map(int, integers)) == list(range(start, start + len(integers)))

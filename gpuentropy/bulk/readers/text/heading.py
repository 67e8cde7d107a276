"""What lies above a text table's samples: titles, comments, names and units."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import takewhile

from ..options import ReadOptions
from .lines import Line, Rows, divide
from .names import (
    could_name_columns,
    first_row_is_names,
    is_title,
    is_units,
    may_be_title,
    names_in,
    numbers_in_it_are_names,
)

HEADER_OPTION = "give header=True or header=False (--header, --no-header)"


@dataclass
class Heading:
    lines: int  # how many come before the first row of samples
    names: list[str] = field(default_factory=list)
    units: list[str] = field(default_factory=list)
    doubt: str | None = None  # that the names may be a title, in case that turns out to matter


def find_heading(
    texts: Sequence[str], separator: str, kinds: Sequence[str], options: ReadOptions
) -> Heading:
    above, rows = divide(texts, separator, kinds, options)
    if len(kinds) == 1 and (gap := _leading_gap(above, options)):
        above, rows = above[: above.index(gap)], rows.preceded_by(gap)
    end = rows.first.number - 1
    if options.header is False:  # then a row of both text and numbers is samples too
        return Heading(end - len(list(takewhile(_could_be_samples, reversed(above)))))

    lines = _without_titles(above, rows, options)
    written = [line for line in lines if not line.is_comment]
    headers = [line for line in written if could_name_columns(line, rows)]

    # Names with numbers among them: `time,1,2`.
    if written and _could_be_samples(mixed := written[-1]):
        if headers or not (options.header or numbers_in_it_are_names(mixed, rows)):
            raise ValueError(_mixed_row(mixed, could_be_names=not headers))
        headers = [mixed]

    # Names that are all numbers, `0,1,2`, or in a comment, as NumPy writes them.
    if not headers:
        headers = [line for line in lines[-2:] if could_name_columns(line, rows)]
        if _starts_with_names(rows, options, has_comment=bool(headers)):
            return Heading(rows.first.number, rows.first.cells)
        if written:
            _refuse_split_decimals(written[-1], rows)
    if not headers:
        return Heading(end)

    header = _best_header(headers, rows)
    for line in written:
        if line.number > header.number and line.has_numbers:
            raise ValueError(_mixed_row(line, could_be_names=False))
    if not header.is_comment:  # a blank line below names may be a missing sample
        end = max(line.number for line in above if any(line.cells))
    units = (names_in(u, rows) for u in headers if u.number > header.number and is_units(u))
    return Heading(end, names_in(header, rows), next(units, []), _doubt(header, rows, options))


def _without_titles(above: list[Line], rows: Rows, options: ReadOptions) -> list[Line]:
    """The lines that could be names or units. Above a title, only unmistakable names are."""
    filled = [line for line in above if any(line.cells)]
    if not filled or (options.header and first_row_is_names(rows) is False):
        return filled
    kept, is_above_title = [], False
    for line in reversed(filled):
        if is_title(line, rows, set_apart=line is filled[-1] and not above[-1].text.strip()):
            is_above_title = True
        elif not is_above_title or line.has_numbers or _is_surely_names(line, rows):
            kept.append(line)
    return kept[::-1]


def _is_surely_names(line: Line, rows: Rows) -> bool:
    return len(line.cells) > 1 and not may_be_title(line, rows)


def _starts_with_names(rows: Rows, options: ReadOptions, *, has_comment: bool) -> bool:
    verdict = first_row_is_names(rows)
    if options.header:
        return verdict is not False or not has_comment
    if verdict is None:
        raise ValueError(f"{rows.first} could be column names or samples; {HEADER_OPTION}")
    return verdict


def _doubt(header: Line, rows: Rows, options: ReadOptions) -> str | None:
    if options.header or not may_be_title(header, rows):
        return None
    doubt = (
        f"{header} could be column names or a title; give header=True (--header) "
        f"for names or skip_rows={header.number} (--skip-rows) for a title"
    )
    if first_row_is_names(rows):  # under a title, that row would not be samples
        raise ValueError(doubt)
    return doubt


def _best_header(headers: list[Line], rows: Rows) -> Line:
    """The line that gives the most columns a name of their own, and of equals the lowest."""
    width = len(rows.first.kinds)
    named = [line for line in headers if not is_units(line)] or headers[:1]
    return max(reversed(named), key=lambda line: len(set(names_in(line, rows)[:width]) - {""}))


def _could_be_samples(line: Line) -> bool:
    return not line.is_comment and line.has_numbers and line.is_full


def _leading_gap(above: list[Line], options: ReadOptions) -> Line | None:
    """The line of `""` with which a single column begins, if its first samples are missing."""
    empty = takewhile(lambda line: not any(line.cells), reversed(above))
    quotes = [line for line in empty if line.is_bare_quotes]
    if not quotes:
        return None
    gap = quotes.pop()
    title = above[above.index(gap) - 1]
    if gap is above[0] or options.header or " " not in title.text.strip():
        return gap
    if options.header is False:  # so that one is an empty row below a title
        return quotes.pop() if quotes else None
    if title.text.rstrip()[-1] in ")]":  # a name with its unit
        return gap
    raise ValueError(
        f"{title} could be a name above a missing sample or a title above an empty row; "
        + HEADER_OPTION
    )


def _mixed_row(line: Line, *, could_be_names: bool) -> str:
    return (
        f"{line} mixes text and numbers; if it is samples, name what stands for a missing one with "
        "missing= (--missing), "
        + ("if it is names, give header=True (--header), " if could_be_names else "")
        + f"and otherwise give skip_rows={line.number} (--skip-rows)"
    )


def _refuse_split_decimals(line: Line, rows: Rows) -> None:
    """Too few names may mean that decimal commas have been taken for separators."""
    too_few = 1 < len(line.cells) < len(line.kinds) and not line.has_numbers
    if line.separator == "," and too_few and "." not in rows.first.text:
        raise ValueError(
            f"line {line.number} has {len(line.cells)} names, but the rows have {len(line.kinds)} "
            "cells; numbers with commas need quotes or another separator, and if that line "
            "is a title, give header=False (--no-header)"
        )

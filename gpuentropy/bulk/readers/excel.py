"""Excel and OpenDocument workbooks. Each sheet is loaded whole, and read as a text table."""

import csv
import io
from contextlib import ExitStack
from dataclasses import replace
from datetime import date, datetime, time, timedelta
from pathlib import Path
from typing import Any

from ...extras import require
from .contents import Entry, NoTable
from .options import ReadOptions
from .text import entries_of_text


def excel_entries(path: Path, options: ReadOptions, resources: ExitStack) -> list[Entry]:
    calamine = require("python_calamine", extra="files")
    with path.open("rb") as file:
        book = calamine.CalamineWorkbook.from_filelike(file)
    options = replace(options, separator="\t")
    sheets: dict[str, list[Entry] | ValueError] = {}
    notes = []
    for sheet in book.sheet_names:
        text = _as_text(book.get_sheet_by_name(sheet))
        try:
            sheets[sheet] = entries_of_text(io.StringIO(text), options, resources)
        except NoTable:
            notes += [Entry(sheet, left_out="no table of numbers")] if text.strip() else []
        except ValueError as error:
            sheets[sheet] = error

    entries = []
    for sheet, found in sheets.items():
        if isinstance(found, ValueError):
            if len(sheets) == 1:
                raise found
            found = [
                Entry("*", fault=f"{found}; or choose other sheets with channels= (--channel)")
            ]
        for entry in found if len(sheets) > 1 else ():
            entry.rename(f"{sheet}/{entry.name}")
            entry.fault = entry.fault and f"sheet {sheet!r}: {entry.fault}"
        entries += found
    return entries + notes


def _as_text(sheet: Any) -> str:
    """A line for each row, so that a message's line is the sheet's row."""
    text = io.StringIO()
    writer = csv.writer(text, delimiter="\t", lineterminator="\n")
    for row in sheet.to_python(skip_empty_area=False):
        writer.writerow(map(_spelled, row))
    return text.getvalue()


def _spelled(cell: Any) -> str:
    if isinstance(cell, float):
        # A fourth decimal keeps 1.234 from looking like a thousand and more.
        spelled = repr(cell).removesuffix(".0")
        return spelled + "0" * (spelled[-4:-3] == ".")
    if isinstance(cell, timedelta):
        minutes, seconds = divmod(cell.total_seconds(), 60)
        return f"{minutes // 60:02.0f}:{minutes % 60:02.0f}:{seconds:09.6f}"
    if isinstance(cell, date) and not isinstance(cell, datetime):  # as midnight is read
        cell = datetime.combine(cell, time())
    return " ".join(str(int(cell) if isinstance(cell, bool) else cell).split())

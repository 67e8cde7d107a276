"""A bar that counts windows. Those of files not yet opened are estimated from their sizes."""

import sys
from typing import Any

from ..core.checks import flag


def is_shown(progress: Any) -> bool:
    if isinstance(progress, str) and progress == "auto":
        return sys.stderr is not None and sys.stderr.isatty()
    return flag('progress, unless "auto",', progress)


class Progress:
    def __init__(self, shown: bool, total_bytes: int) -> None:
        self._unopened_bytes = total_bytes
        self._opened_bytes = self._opened_rows = self._known_rows = 0
        self._bar = None
        if shown:
            from tqdm import tqdm

            self._bar = tqdm(unit=" windows", unit_scale=True, dynamic_ncols=True, leave=False)

    def opened(self, size: int, rows: int, rows_to_do: int) -> None:
        self._unopened_bytes -= size
        self._opened_bytes += size
        self._opened_rows += rows
        self._known_rows += rows_to_do
        if self._bar is not None:
            guess = self._unopened_bytes * self._opened_rows // self._opened_bytes
            self._bar.total = self._known_rows + guess

    def label(self, text: str) -> None:
        if self._bar is not None:
            self._bar.set_description(text)

    def advance(self, rows: int) -> None:
        if self._bar is not None:
            self._bar.update(rows)

    def close(self) -> None:
        if self._bar is not None:
            self._bar.close()

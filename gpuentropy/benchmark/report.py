"""Showing and storing the figures of a run."""

from __future__ import annotations

import json
import os
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from .results import Findings, Result
from .table import lines

if TYPE_CHECKING:
    from matplotlib.figure import Figure

FORMAT = 1


@dataclass(frozen=True)
class Report(Findings):
    """What `run` found. Print it for the table; `pandas.DataFrame(report.results)` works too."""

    def plot(self) -> Figure:
        """Time a series against size, marking where the GPU overtakes the CPU."""
        from .plot import draw  # Matplotlib is slow to load

        return draw(self)

    def __str__(self) -> str:
        return "\n".join(lines(self))

    def save(self, path: str | os.PathLike, *, overwrite: bool = False) -> None:
        """Write JSON that `Report.load` reads, in this and every later version."""
        text = json.dumps({"format": FORMAT, **asdict(self)}, indent=1, allow_nan=False)
        with Path(path).open("w" if overwrite else "x", encoding="utf-8") as file:
            file.write(text + "\n")

    @classmethod
    def load(cls, path: str | os.PathLike) -> Report:
        try:
            stored = json.loads(Path(path).read_bytes())
            if (found := stored["format"]) == FORMAT:
                results = [Result(**fields) for fields in stored["results"]]
                return cls(results, stored["machine"], stored["absent"])
        except (KeyError, TypeError, ValueError) as error:
            raise ValueError(f"{path} is not a benchmark report of gpuentropy") from error
        raise ValueError(f"{path} has format {found}, and this version reads {FORMAT}; upgrade it")

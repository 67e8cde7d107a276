"""A finished table of features, read back with the part that each column plays."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd
import pyarrow as pa

from .formats import FORMATS, Csv, is_feature_table
from .path_columns import PathPattern
from .tables import KEYS


class Family(NamedTuple):
    """The columns of one feature, which differ only in a number."""

    name: str
    axis: str | None  # what the numbers count; None for a single value
    columns: dict[int, str]


@dataclass
class FinishedTable:
    rows: pd.DataFrame
    values: list[str]  # the features' columns
    scaled: Sequence[str] | None  # the labels of those with scales, if the table says

    @classmethod
    def read(cls, path: Path) -> "FinishedTable":
        """Without its description, as when it was printed, every column of numbers is a value."""
        from pyarrow import csv, parquet

        path.stat()  # which says why, if it is not there
        if not is_feature_table(path):
            raise ValueError(f"{path} is not a .parquet or .csv table from gpuentropy extract")
        file = FORMATS[path.suffix.lower()](path)
        options: dict[str, Any] = (file.about() or {}).get("options", {})
        pattern = options.get("path_columns")
        keys = KEYS | (PathPattern(pattern).types if pattern else {})
        if isinstance(file, Csv):
            types = csv.ConvertOptions(column_types=keys)
            table = csv.read_csv(path, None, csv.ParseOptions(newlines_in_values=True), types)
        else:
            table = parquet.read_table(path)
        numbers = (pa.float64(), pa.float32(), pa.int64(), pa.null())  # a column of NaN is null
        values = [each.name for each in table.schema if each.type in numbers]
        scaled = [each["label"] for each in options.get("features", ()) if each["scales"]]
        values = [name for name in values if name not in keys]
        rows = table.to_pandas().astype(dict.fromkeys(values, float))
        return cls(rows, values, scaled if options else None)

    @property
    def families(self) -> list[Family]:
        found: dict[str, Family] = {}
        for column in self.values:
            name, axis, number = self._parts(column)
            found.setdefault(name, Family(name, axis, {})).columns[number] = column
        return list(found.values())

    @property
    def labels(self) -> list[str]:
        """The columns that came from paths, or that the user has added."""
        return [name for name in self.rows if name not in KEYS and name not in self.values]

    @property
    def sensors(self) -> pd.Series:
        """Each row's channel: by name or, where every file has names of its own, by place."""
        rows = self.rows
        places = rows.groupby("source")["channel"].transform(lambda names: names.factorize()[0])
        names = rows["channel"] if rows["channel"].nunique() == places.max() + 1 else places
        return "channel " + names.astype(str)

    def _parts(self, column: str) -> tuple[str, str | None, int]:
        for label in self.scaled or ():
            if parts := re.fullmatch(rf"((?:.*_)?{re.escape(label)})_(\d+)(_.+|)", column):
                return parts[1] + parts[3], "scale", int(parts[2])
        if parts := re.fullmatch(r"(.+)_([1-9]\d*)", column):
            return parts[1], "scale" if self.scaled is None else "number", int(parts[2])
        return column, None, 0

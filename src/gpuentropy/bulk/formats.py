"""Parquet and CSV tables on disk, each with a description of how it was made."""

import hashlib
import json
import os
import shutil
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import IO, Any

import pyarrow as pa

from .tables import strings

METADATA_KEY = b"gpuentropy"
CSV_HEADER = b"source,channel,start,"
FORMULA = r"^(\s*[-+=@]|[\t\r])"


class TableFile(ABC):
    def __init__(self, path: Path) -> None:
        self.path = path

    def publish(self, schema: pa.Schema, chunks: Iterable[pa.Table], about: dict[str, Any]) -> None:
        """Write under another name, which changes only when the whole table is on the disk."""
        draft = beside(self.path, ".partial-table")
        try:
            with draft.open("w+b") as file:
                if self.path.exists():
                    shutil.copymode(self.path, draft)
                self._write(file, schema, chunks, about)
                _to_disk(file)
            draft.replace(self.path)
        finally:
            draft.unlink(missing_ok=True)

    @abstractmethod
    def _write(
        self, file: IO[bytes], schema: pa.Schema, chunks: Iterable[pa.Table], about: dict[str, Any]
    ) -> None: ...

    @abstractmethod
    def about(self) -> dict[str, Any] | None:
        """What `publish` was told, if this is still the table that it wrote."""

    @abstractmethod
    def read(self, schema: pa.Schema) -> Iterator[pa.RecordBatch]: ...

    def as_written(self, column: pa.Array) -> pa.Array:
        return column


class Parquet(TableFile):
    def _write(
        self, file: IO[bytes], schema: pa.Schema, chunks: Iterable[pa.Table], about: dict[str, Any]
    ) -> None:
        from pyarrow import parquet

        schema = schema.with_metadata({METADATA_KEY: json.dumps(about)})
        with parquet.ParquetWriter(file, schema, use_dictionary=["source", "channel"]) as writer:
            for chunk in chunks:
                writer.write_table(chunk)

    def about(self) -> dict[str, Any] | None:
        from pyarrow import parquet

        stored = (parquet.read_schema(self.path).metadata or {}).get(METADATA_KEY)
        return stored and json.loads(stored)

    def read(self, schema: pa.Schema) -> Iterator[pa.RecordBatch]:
        from pyarrow import parquet

        with parquet.ParquetFile(self.path) as file:
            for group in range(file.num_row_groups):  # reading ahead would hold the whole table
                yield from file.read_row_group(group).to_batches()


class Csv(TableFile):
    """CSV has no room for metadata, so that lies in a file beside it, with the table's checksum."""

    def __init__(self, path: Path) -> None:
        super().__init__(path)
        self.sidecar = beside(path, ".gpuentropy.json")
        self.next_sidecar = beside(path, ".partial-json")

    def publish(self, schema: pa.Schema, chunks: Iterable[pa.Table], about: dict[str, Any]) -> None:
        if self.next_sidecar.exists() and self._matching() == self.next_sidecar:
            self.next_sidecar.replace(self.sidecar)  # a run was killed between its two renames
        super().publish(schema, chunks, about)
        self.next_sidecar.replace(self.sidecar)

    def _write(
        self, file: IO[bytes], schema: pa.Schema, chunks: Iterable[pa.Table], about: dict[str, Any]
    ) -> None:
        write_csv(file, chunks)
        file.seek(0)
        with self.next_sidecar.open("wb") as sidecar:
            shutil.copymode(file.name, self.next_sidecar)
            sidecar.write(json.dumps({**about, "sha256": _checksum(file)}).encode())
            _to_disk(sidecar)

    def about(self) -> dict[str, Any] | None:
        sidecar = self._matching()
        return json.loads(sidecar.read_bytes()) if sidecar else None

    def _matching(self) -> Path | None:
        if not self.path.exists():
            return None
        with self.path.open("rb") as file:
            checksum = _checksum(file).encode()
        sidecars = filter(Path.exists, (self.next_sidecar, self.sidecar))
        return next((each for each in sidecars if checksum in each.read_bytes()), None)

    def read(self, schema: pa.Schema) -> Iterator[pa.RecordBatch]:
        from pyarrow import csv

        with csv.open_csv(
            self.path,
            csv.ReadOptions(column_names=schema.names, skip_rows_after_names=1),
            csv.ParseOptions(newlines_in_values=True),
            csv.ConvertOptions(column_types=schema, null_values=[]),
        ) as reader:
            yield from reader

    def as_written(self, column: pa.Array) -> pa.Array:
        return _as_text(column)


FORMATS: dict[str, type[Csv | Parquet]] = {".csv": Csv, ".parquet": Parquet, ".pq": Parquet}


def table_file(path: Path, suffix: str) -> TableFile:
    if suffix.lower() not in FORMATS:
        raise ValueError(f"the output's name must end in .parquet or .csv, not {path.name!r}")
    return FORMATS[suffix.lower()](path)


def is_feature_table(path: Path) -> bool:
    try:
        if FORMATS.get(path.suffix.lower()) is Parquet:
            from pyarrow import parquet

            return parquet.read_schema(path).names[:3] == ["source", "channel", "start"]
        if path.suffix.lower() == ".csv":
            with path.open("rb") as file:
                return file.read(64).replace(b'"', b"").startswith(CSV_HEADER)
    except (OSError, ValueError):
        pass  # reading it as a recording will say what is wrong
    return False


def write_csv(file: IO[bytes], chunks: Iterable[pa.Table]) -> None:
    """Each number has the fewest digits that read back as the same float64."""
    from pyarrow import csv

    for place, chunk in enumerate(chunks):
        names = _as_text(strings(chunk.column_names, [1] * chunk.num_columns)).to_pylist()
        text = pa.BufferOutputStream()
        options = csv.WriteOptions(include_header=place == 0)
        csv.write_csv(pa.table(list(map(_as_text, chunk.columns)), names=names), text, options)
        rest = memoryview(text.getvalue())
        while rest:  # unbuffered standard output may take only part, and say nothing
            rest = rest[file.write(rest) :]


def beside(path: Path, ending: str) -> Path:
    return path.with_name(path.name + ending)


def _as_text(column: pa.Array) -> pa.Array:
    """With an apostrophe before whatever a spreadsheet would take for a formula."""
    from pyarrow import compute

    if column.type != pa.string():
        return column
    return compute.replace_substring_regex(column, FORMULA, r"'\1", max_replacements=1)


def _checksum(file: Any) -> str:
    return hashlib.file_digest(file, "sha256").hexdigest()


def _to_disk(file: IO[bytes]) -> None:
    file.flush()
    os.fsync(file.fileno())

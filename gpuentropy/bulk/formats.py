"""Parquet and CSV tables on disk, each with a description of how it was made."""

import hashlib
import json
import os
import re
import shutil
import zlib
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from functools import partial
from itertools import chain
from pathlib import Path
from typing import IO, Any, NamedTuple

import pyarrow as pa

from .records import Block, as_json
from .tables import Chunks, Layout

METADATA_KEY = b"gpuentropy"
FIRST_COLUMNS = re.compile(rb"source,(recording,)?channel,start,")
FORMULA = re.compile(r"[ \t\n\f\r]*[-+=@]|[\t\r]")  # as a spreadsheet sees a cell's start


class Writer(NamedTuple):
    write: Callable[[Sequence[Block]], None]  # some more rows
    to_disk: Callable[[], None]
    publish: Callable[[dict[str, Any]], None]  # given the table's description


class TableFile(ABC):
    def __init__(self, path: Path) -> None:
        self.path = path

    @abstractmethod
    def writer(self, layout: Layout) -> AbstractContextManager[Writer]: ...

    @contextmanager
    def _draft(self) -> Iterator[IO[bytes]]:
        """A file under another name, which changes only when the whole table is on the disk."""
        draft = beside(self.path, ".partial-table")
        try:
            with draft.open("w+b") as file:
                if self.path.exists():
                    shutil.copymode(self.path, draft)
                yield file
        finally:
            draft.unlink(missing_ok=True)

    def _replace_with(self, draft: IO[bytes]) -> None:
        _to_disk(draft)
        draft.close()
        Path(draft.name).replace(self.path)

    @abstractmethod
    def about(self) -> dict[str, Any] | None:
        """What it was published with, unless that is lost or is about another table."""

    @abstractmethod
    def read(self, schema: pa.Schema) -> Iterator[pa.RecordBatch]: ...

    @staticmethod
    def as_written(name: str) -> str:
        return name


class Parquet(TableFile):
    @contextmanager
    def writer(self, layout: Layout) -> Iterator[Writer]:
        from pyarrow import parquet

        checksum = 0

        def write(blocks: Sequence[Block]) -> None:
            nonlocal checksum
            for block in blocks:
                checksum = zlib.crc32(block.floats, checksum)
            arrow.write_table(layout.table(blocks))

        def publish(about: dict[str, Any]) -> None:
            arrow.add_key_value_metadata({METADATA_KEY: as_json({**about, "crc32": checksum})})
            arrow.close()
            self._replace_with(file)

        options = {
            "use_dictionary": [name for name in layout.keys_shown if name not in ("start", "time")],
            # The values' digits are all but random, and trying to compress them triples the time.
            "compression": {
                name: "snappy" if name in layout.keys_shown else "none" for name in layout.names
            },
            "write_batch_size": 2**15,  # values; Arrow's own 1,024 cost a tenth more time
            "store_schema": False,  # it would hide metadata that is added after the rows
        }
        with self._draft() as file, parquet.ParquetWriter(file, layout.schema, **options) as arrow:
            yield Writer(write, partial(_to_disk, file), publish)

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

    @contextmanager
    def writer(self, layout: Layout) -> Iterator[Writer]:
        def write(blocks: Sequence[Block]) -> None:
            _write_rows(file, layout, blocks, has_header=file.tell() == 0)

        def publish(about: dict[str, Any]) -> None:
            if self.next_sidecar.exists() and self._matching() == self.next_sidecar:
                self.next_sidecar.replace(self.sidecar)  # a run was killed between its two renames
            file.seek(0)
            with self.next_sidecar.open("wb") as sidecar:
                shutil.copymode(file.name, self.next_sidecar)
                sidecar.write(as_json({**about, "sha256": _checksum(file)}).encode())
                _to_disk(sidecar)
            self._replace_with(file)
            self.next_sidecar.replace(self.sidecar)

        with self._draft() as file:
            yield Writer(write, partial(_to_disk, file), publish)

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

    @staticmethod
    def as_written(name: str) -> str:
        """With an apostrophe before whatever a spreadsheet would take for a formula."""
        return f"'{name}" if FORMULA.match(name) else name


FORMATS: dict[str, type[Csv | Parquet]] = {".csv": Csv, ".parquet": Parquet, ".pq": Parquet}


def table_file(path: Path, suffix: str) -> TableFile:
    if suffix.lower() not in FORMATS:
        raise ValueError(f"the output's name must end in .parquet or .csv, not {path.name!r}")
    return FORMATS[suffix.lower()](path)


def is_feature_table(path: Path) -> bool:
    try:
        if FORMATS.get(path.suffix.lower()) is Parquet:
            from pyarrow import parquet

            return bool(FIRST_COLUMNS.match(",".join(parquet.read_schema(path).names).encode()))
        if path.suffix.lower() == ".csv":
            with path.open("rb") as file:
                return bool(FIRST_COLUMNS.match(file.read(64).replace(b'"', b"")))
    except (OSError, ValueError):
        pass  # reading it as a recording will say what is wrong
    return False


def write_csv(file: IO[bytes], layout: Layout, blocks: Iterable[Block]) -> None:
    chunks = Chunks()
    full = filter(None, chain(map(chunks.add, blocks), iter(chunks.rest, [])))
    for place, chunk in enumerate(full):
        _write_rows(file, layout, chunk, has_header=place == 0)


def _write_rows(file: IO[bytes], layout: Layout, blocks: Sequence[Block], has_header: bool) -> None:
    """Each number has the fewest digits that read back as the same float64."""
    from pyarrow import csv

    rows = layout.table(blocks, Csv.as_written).rename_columns([*map(Csv.as_written, layout.names)])
    text = pa.BufferOutputStream()
    csv.write_csv(rows, text, csv.WriteOptions(include_header=has_header))
    rest = memoryview(text.getvalue())
    while rest:  # unbuffered standard output may take only part, and say nothing
        rest = rest[file.write(rest) :]


def beside(path: Path, ending: str) -> Path:
    return path.with_name(path.name + ending)


def _checksum(file: Any) -> str:
    return hashlib.file_digest(file, "sha256").hexdigest()


def _to_disk(file: IO[bytes]) -> None:
    file.flush()
    os.fsync(file.fileno())

"""Standard input, named pipes and growing files: bytes that can be read only as they come."""

import os
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from typing import Any

STANDARD_INPUT = "-"
READ_BYTES = 2**16  # at most
POLL_SECONDS = 0.05


@dataclass(frozen=True)
class Pipe:
    path: Path | None = None  # None is standard input
    grows: bool = False  # it is a file, whose end is only where its writer has got to

    def __str__(self) -> str:
        return str(self.path or "stdin")

    def pieces(self) -> Iterator[bytes]:
        """Whatever has come, as soon as it has."""
        with ExitStack() as resources:
            file: Any = resources.enter_context(self.path.open("rb")) if self.path else _stdin()
            yield from iter(lambda: file.read1(READ_BYTES), b"")
            while self.grows and self.path:
                time.sleep(POLL_SECONDS)
                now = self.path.stat()
                if now.st_size < file.tell() or not os.path.samestat(now, os.fstat(file.fileno())):
                    raise ValueError("it was truncated or replaced while it was being followed")
                yield from iter(lambda: file.read1(READ_BYTES), b"")

    def saved(self, resources: ExitStack) -> Path:
        """All of it in a temporary file, for the readers that seek. It keeps its suffixes."""
        folder = resources.enter_context(tempfile.TemporaryDirectory())
        with (path := Path(folder, Path(str(self)).name)).open("wb") as file:
            file.writelines(self.pieces())
        return path


def pipe_named(source: str | os.PathLike) -> Pipe | None:
    """The pipe that `-` or a path stands for, if it is one."""
    if source == STANDARD_INPUT:
        return Pipe()
    return Pipe(path) if (path := Path(source).expanduser()).is_fifo() else None


def _stdin() -> Any:
    if sys.stdin is None:
        raise ValueError("standard input is closed")
    return sys.stdin.buffer

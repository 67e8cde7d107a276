"""Reading recordings from files, arrays and DataFrames, a piece at a time."""

from .contents import Channel, ReadError
from .files import files_of
from .finding import find_files
from .options import ReadOptions
from .pipes import Pipe, pipe_named
from .recording import Recording, list_contents, open_recording, opens_beside_others, refuse_idle
from .sharing import allocator, recycled

__all__ = [
    "Channel",
    "Pipe",
    "ReadError",
    "ReadOptions",
    "Recording",
    "allocator",
    "files_of",
    "find_files",
    "list_contents",
    "open_recording",
    "opens_beside_others",
    "pipe_named",
    "recycled",
    "refuse_idle",
]

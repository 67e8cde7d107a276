"""Reading recordings from files, arrays and DataFrames, a piece at a time."""

from .contents import Channel, ReadError
from .files import files_of
from .finding import find_files
from .options import ReadOptions
from .recording import Recording, list_contents, open_recording, opens_beside_others, refuse_idle
from .sharing import allocator, recycled

__all__ = [
    "Channel",
    "ReadError",
    "ReadOptions",
    "Recording",
    "allocator",
    "files_of",
    "find_files",
    "list_contents",
    "open_recording",
    "opens_beside_others",
    "recycled",
    "refuse_idle",
]

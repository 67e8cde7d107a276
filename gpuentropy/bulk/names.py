"""What a file is called in a table and its description."""

import hashlib
import os
import re
from functools import cache
from pathlib import Path

ESCAPE = re.compile(r"\\x([89a-f][0-9a-f]|5c)")  # of a byte that is not text, or of a backslash
RAW_ESCAPE = re.compile(ESCAPE.pattern.encode())


def printable(text: str) -> str:
    """A file's name may hold bytes that are not text."""
    return text.encode(errors="surrogateescape").decode(errors="backslashreplace")


def spelled(path: str | os.PathLike) -> str:
    r"""A printable path that no other path shares.

    >>> print(spelled("\udcff.npy"), spelled(r"\xff.npy"))
    \xff.npy \x5cxff.npy
    """
    text = os.fspath(path)
    if os.sep != "\\":  # on Windows a backslash separates folders, and names are always text
        text = ESCAPE.sub(r"\\x5cx\1", text)
    return printable(text)


def unspelled(text: str) -> str:
    raw = RAW_ESCAPE.sub(lambda byte: bytes([int(byte[1], 16)]), text.encode())
    return raw.decode(errors="surrogateescape")


def digest_of(path: str) -> str:
    """Stands for an absolute path, without giving away the names of its folders."""
    return hashlib.sha256(os.fsencode(os.path.normpath(path))).hexdigest()[:32]


def hidden_key(digest: str | None) -> str:
    """The key of a file that is known only by the digest of its path."""
    return f"<{digest}>"


class Keys:
    """A file's key is its path from a table's resolved `folder`, however the user gave it."""

    def __init__(self, folder: Path | None) -> None:
        self.folder = folder
        self._prefix = cache(self._from_table)

    def of(self, path: Path | str) -> str:
        """A link to a file has a key of its own, since its name may label the recording."""
        folder, name = os.path.split(path)  # as text, which is quicker with thousands of files
        return spelled(self._prefix(folder) + name)

    def path(self, key: str) -> Path:
        return Path(self.spelled_out(key))

    def spelled_out(self, key: str) -> str:
        """The same as text, which is quicker with thousands of files."""
        return os.path.join(self.folder or "", unspelled(key))  # noqa: PTH118

    def digest(self, key: str) -> str:
        return digest_of(self.spelled_out(key))

    def _from_table(self, given: str) -> str:
        folder = Path(os.path.realpath(given))  # Path.resolve would raise on a loop of links
        if self.folder and self.folder.anchor == folder.anchor:
            folder = Path(os.path.relpath(folder, self.folder))
        return (folder / "name").as_posix().removesuffix("name")  # "" or a final slash

"""Where a command's files go, checked before the work rather than after it."""

import argparse
import io
from collections.abc import Sequence
from itertools import count
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from matplotlib.figure import Figure


def default_paths(name: str, suffixes: Sequence[str], overwrite: bool) -> list[Path]:
    """A path for each suffix. The name is numbered if any is taken and may not be replaced."""
    names = (f"{name}-{k}" if k > 1 else name for k in count(1))
    choices = ([Path(each + suffix) for suffix in suffixes] for each in names)
    return next(paths for paths in choices if overwrite or not any(map(Path.exists, paths)))


def check_destination(path: Path, overwrite: bool) -> Path:
    if not path.parent.is_dir():
        raise FileNotFoundError(f"the folder {path.parent} does not exist")
    if path.exists() and not overwrite:
        raise FileExistsError(f"{path} exists; choose another name, or pass --overwrite")
    return path


def add_picture_arguments(parser: argparse.ArgumentParser, default: str) -> None:
    parser.add_argument(
        "-o",
        "--output",
        type=Path,
        help=f"a .png, .svg or .pdf file (default: {default}, numbered if that exists)",
    )
    parser.add_argument("--overwrite", action="store_true", help="replace the file if it exists")


def picture_path(given: Path | None, default_name: str, overwrite: bool) -> Path:
    if given is None:
        return default_paths(default_name, [".png"], overwrite)[0]
    if given.is_dir() or given.suffix.lower() not in (".png", ".svg", ".pdf"):
        raise ValueError(f"--output must name a .png, .svg or .pdf file, not {given}")
    return check_destination(given, overwrite)


def save_picture(figure: "Figure", path: Path, overwrite: bool) -> None:
    picture = io.BytesIO()  # so that a failure while drawing leaves no broken file
    figure.savefig(picture, format=path.suffix[1:].lower(), dpi=120)
    with path.open("wb" if overwrite else "xb") as file:
        file.write(picture.getvalue())

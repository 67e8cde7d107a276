"""Where a command's files go, checked before the work rather than after it."""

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


def save_picture(figure: "Figure", path: Path, overwrite: bool) -> None:
    picture = io.BytesIO()  # so that a failure while drawing leaves no broken file
    figure.savefig(picture, format=path.suffix[1:].lower(), dpi=120)
    with path.open("wb" if overwrite else "xb") as file:
        file.write(picture.getvalue())

"""Recordings of the Case Western Reserve University Bearing Data Center."""

import re
import zlib
from collections.abc import Sequence
from os import PathLike
from pathlib import Path
from typing import NamedTuple

import numpy as np
from scipy.io import matlab

from ..core.checks import one_of, whole
from ..core.windows import sliding_windows

ADDRESS = "https://engineering.case.edu/sites/default/files/{number}.mat"

# Each class's file at 0 hp. Those at 1, 2 and 3 hp follow it.
FIRST_FILES = {
    "normal": 97,
    "B007": 118,
    "B014": 185,
    "B021": 222,
    "IR007": 105,
    "IR014": 169,
    "IR021": 209,
    "OR007": 130,
    "OR014": 197,
    "OR021": 234,
}
SENSORS = ("DE", "FE", "BA")
UNREADABLE = (
    matlab.MatReadError,
    zlib.error,
    IndexError,
    NotImplementedError,
    OSError,
    TypeError,
    ValueError,
)


class LabelledWindows(NamedTuple):
    windows: np.ndarray
    labels: np.ndarray


def load_cwru(
    folder: str | PathLike[str],
    *,
    load: int = 2,
    classes: str | Sequence[str] | None = None,
    sensor: str = "DE",
    window: int = 2048,
    hop: int | None = None,
    max_windows: int | None = None,
) -> LabelledWindows:
    """Cut the published bearing recordings into (windows, time) at 12 kHz, with a label for each.

    Nothing is downloaded: the error for missing files gives their addresses. The normal recordings
    were made at 48 kHz, though no file says so. They are brought to the faults' 12 kHz, or a
    classifier could recognise them by their rate.

    Parameters
    ----------
    folder
        Searched, with its subfolders, for .mat files of any name. Their variables, such as
        X107_DE_time, say which recordings they hold.
    load
        The motor's load: 0, 1, 2 or 3 hp.
    classes
        By default all ten: "normal", and a fault in a ball ("B"), the inner race ("IR") or the
        outer race ("OR") that is 7, 14 or 21 thousandths of an inch wide, as in "IR007".
    sensor
        The accelerometer at the drive end ("DE"), the fan end ("FE") or the base ("BA").
    window, hop
        In samples at 12 kHz. Windows follow each other without overlap unless `hop` is given.
    max_windows
        How many to keep from the start of each recording. The motor paper has 50.
    """
    if whole("load", load, least=0) > 3:
        raise ValueError(f"load must be 0, 1, 2 or 3 (hp), not {load}")
    one_of("sensor", sensor, SENSORS)
    whole("window", window)
    most = None if max_windows is None else whole("max_windows", max_windows)
    names = FIRST_FILES if classes is None else [classes] if isinstance(classes, str) else classes
    numbers = {name: FIRST_FILES[one_of("a class", name, FIRST_FILES)] + load for name in names}
    if not numbers:
        raise ValueError(f"classes is empty; choose from {', '.join(FIRST_FILES)}")

    windows = []
    for name, copies in _find(Path(folder).expanduser(), numbers).items():
        signal = _read_copies(copies, f"X{numbers[name]:03}_{sensor}_time")
        if name == "normal":
            from scipy.signal import resample_poly  # slow to import

            signal = resample_poly(signal, 1, 4)
        if len(signal) < window:
            raise ValueError(
                f"{copies[0]} has {len(signal)} samples at 12 kHz, fewer than window={window}"
            )
        windows.append(sliding_windows(signal, window, hop=hop)[:most])
    labels = np.repeat(list(numbers), [len(part) for part in windows])
    return LabelledWindows(np.concatenate(windows), labels)


def _find(folder: Path, numbers: dict[str, int]) -> dict[str, list[Path]]:
    """Each class's file, and any copies of it."""
    if folder.is_file():
        raise NotADirectoryError(f"{folder} is a file; pass the folder that holds the recordings")
    # macOS leaves a "._107.mat", which is no recording, beside each file that it copies.
    paths = sorted(path for path in folder.rglob("[!.]*.[mM][aA][tT]") if path.is_file())
    contents = {path: _recordings_in(path) for path in paths}
    found = {name: _copies(number, contents) for name, number in numbers.items()}
    if missing := [name for name in numbers if not found[name]]:
        state = "lacks recordings" if folder.is_dir() else "does not exist"
        raise FileNotFoundError(
            f"{folder} {state}. Download these into it, or leave their classes out of `classes`:"
            + "".join(f"\n  {name}: {ADDRESS.format(number=numbers[name])}" for name in missing)
            + "".join(
                f"\n{path} is damaged, or holds no recording"
                for path, held in contents.items()
                if not held
            )
        )
    return found


def _recordings_in(path: Path) -> set[int]:
    """The numbers in its variables' names, or none if it cannot be read."""
    try:
        with path.open("rb") as file:
            variables = [name for name, _, _ in matlab.whosmat(file)]
    except UNREADABLE:
        return set()
    return {int(match[1]) for name in variables if (match := re.match(r"X(\d+)_\w+_time", name))}


def _copies(number: int, contents: dict[Path, set[int]]) -> list[Path]:
    """The files that are most surely this recording as published.

    A file that is named for it but shows no recording counts too, so that its damage is reported.
    """
    ranks = {}
    for path, held in contents.items():
        is_named = number in map(int, re.findall(r"\d+", path.stem))
        if number in held or (is_named and not held):
            ranks[path] = (path.stem == str(number), is_named, held == {number})
    best = max(ranks.values(), default=None)
    return [path for path, rank in ranks.items() if rank == best]


def _read_copies(copies: list[Path], variable: str) -> np.ndarray:
    signal = _read(copies[0], variable)
    for other in copies[1:]:
        if not np.array_equal(signal, _read(other, variable), equal_nan=True):
            raise ValueError(f"{copies[0]} and {other} differ in {variable}; remove one of them")
    return signal


def _read(path: Path, variable: str) -> np.ndarray:
    # By name, never by position: a file may hold another recording as well as its own.
    with path.open("rb") as file:
        try:
            contents = matlab.loadmat(file)
        except UNREADABLE as error:
            raise ValueError(
                f"{path} is damaged, or is not in the published MATLAB 5 format ({error}); "
                f"download it again from {ADDRESS.format(number=int(variable[1:4]))}"
            ) from error
    if variable not in contents:
        held = ", ".join(name for name in contents if not name.startswith("__"))
        raise ValueError(f"{path} has no variable {variable}; it holds {held or 'nothing'}")
    signal = np.squeeze(contents[variable])
    if signal.ndim != 1 or signal.dtype.kind not in "iuf":
        raise ValueError(f"{variable} in {path} is not a single series of real numbers")
    return signal.astype(np.float64)

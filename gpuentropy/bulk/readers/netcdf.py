"""netCDF files, masked and scaled by their own library, and read piece by piece."""

from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import numpy as np

from ...extras import require
from .contents import Entry, require_size
from .memory import Foreign
from .options import ReadOptions
from .variables import Variable, rate_among, variable_entries


def netcdf_entries(path: Path, options: ReadOptions, resources: ExitStack) -> list[Entry]:
    # The path is absolute, so that it is never taken for a URL.
    root = resources.enter_context(require("netCDF4", extra="files").Dataset(path.absolute()))
    if root.disk_format == "NETCDF3":  # its library gives zeros for whatever has been cut off
        require_size(
            path.stat().st_size, sum(v.size * v.dtype.itemsize for v in root.variables.values())
        )
    return variable_entries(_walk((), root, None), options.axis, "/")


def _walk(path: tuple[str, ...], group: Any, fs: float | None) -> Iterator[Variable]:
    fs = rate_among(vars(group)) or fs
    for name, array in group.variables.items():
        if not isinstance(array.datatype, np.dtype) or not array.ndim:
            yield Variable(
                (*path, name), array if isinstance(array.datatype, np.dtype) else "not numbers"
            )
            continue
        about = vars(array)
        yield Variable(
            (*path, name),
            Foreign(array),
            rate_among(about) or fs,
            str(about.get("units", "")),
            array.dimensions,
        )
    for name, inner in group.groups.items():
        yield from _walk((*path, name), inner, fs)

"""Zarr stores: every array of every group, read piece by piece."""

import base64
from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import numpy as np

from ...extras import require
from .contents import Entry
from .conventions import described
from .options import ReadOptions
from .variables import Variable, rate_among, variable_entries


def zarr_entries(path: Path, options: ReadOptions, resources: ExitStack) -> list[Entry]:
    root = require("zarr", extra="files").open(path, mode="r")
    return variable_entries(
        _walk(() if hasattr(root, "members") else ("",), root, None), options.axis, "/"
    )


def _walk(path: tuple[str, ...], node: Any, fs: float | None) -> Iterator[Variable]:
    about = dict(node.attrs)
    fs = rate_among(about) or fs
    if hasattr(node, "members"):
        for name, member in sorted(node.members()):
            yield from _walk((*path, name), member, fs)
        return
    # xarray keeps the value of a gap in another place in each version of the format.
    if "_ARRAY_DIMENSIONS" in about and node.fill_value is not None:
        about.setdefault("_FillValue", node.fill_value)
    if isinstance(about.get("_FillValue"), str) and node.dtype.kind == "f":
        about["_FillValue"] = np.frombuffer(base64.b64decode(about["_FillValue"]), "<f8")
    dimensions = about.get("_ARRAY_DIMENSIONS") or getattr(node.metadata, "dimension_names", None)
    yield described(path, node, about, dimensions or (), fs)

"""What it costs to turn to a GPU, found out without loading CuPy."""

import hashlib
import os
import sys
from contextlib import suppress
from pathlib import Path

from ..features import Feature
from .work import Work

LOADING_SECONDS = 2.0  # to import CuPy and wake a card
LOADED_SECONDS = 0.05
# To compile a feature's kernels, which CuPy then keeps on disk
MATCHING_SECONDS = 7.0
OTHER_SECONDS = 2.0

DEFAULT_CACHE = os.path.expanduser("~/.cupy/kernel_cache")  # noqa: PTH111 (Path's can raise)


def seconds_to_load() -> float:
    return LOADED_SECONDS if "cupy" in sys.modules else LOADING_SECONDS


def seconds_to_compile(work: Work) -> float:
    new = [feature for feature in work.features if not os.access(_note(feature), os.F_OK)]
    return sum(MATCHING_SECONDS if f.matches_templates else OTHER_SECONDS for f in new)


def note_compiled(work: Work) -> None:
    with suppress(OSError):  # where CuPy has no folder to write to, it keeps no kernels either
        for feature in work.features:
            _note(feature).touch()


def _note(feature: Feature) -> Path:
    """An empty file among CuPy's kernels, so that whatever removes those removes it too."""
    folder = os.environ.get("CUPY_CACHE_DIR", DEFAULT_CACHE)
    plain = [setting for setting in feature.settings.items() if not callable(setting[1])]
    digest = hashlib.sha256(repr((feature.name, sorted(plain))).encode())
    return Path(folder, f"gpuentropy-{digest.hexdigest()[:16]}")

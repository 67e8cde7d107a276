"""Computing features of windows that are in host memory, on the CPU, on GPUs or on a cluster."""

from collections.abc import Sequence
from contextlib import closing
from typing import Any

import numpy as np

from ..features import Feature
from .choice import BACKENDS, choose_engine
from .engine import Engine
from .trends import TRENDS
from .work import Work

__all__ = ["BACKENDS", "TRENDS", "Engine", "Work", "choose_engine", "compute_on_backend"]


def compute_on_backend(
    features: Sequence[Feature], windows: np.ndarray, backend: str = "auto", **options: Any
) -> np.ndarray:
    """(rows, time) -> (rows, columns), from and to host memory. The options are those of `Work`.

    "auto" takes the GPUs if they work and the job repays starting them. A backend that is named
    is used, or refused with the reason.

    >>> from gpuentropy.features import parse_features
    >>> windows = np.random.default_rng(0).normal(size=(8, 500))
    >>> compute_on_backend(parse_features({"rcmse": {"scales": 3}}), windows).shape
    (8, 3)
    """
    work, (rows, length) = Work(features, **options), windows.shape
    engine = choose_engine(backend, work, rows * work.seconds(length))
    if not rows:
        return work(windows)
    step = engine.batch_rows(length)
    if rows <= step:
        return engine.compute([windows])
    batches = ((None, [windows[first : first + step]]) for first in range(0, rows, step))
    with closing(engine.map(batches)) as results:
        return np.concatenate([values for _, values in results])

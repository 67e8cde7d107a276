"""Which engine takes a job."""

import sys

import numpy as np

from ..backends.settings import thread_count
from ..checks import one_of
from .cpu import Cpu
from .cupy import Cupy
from .engine import Engine
from .jax import Jax
from .work import Work

BACKENDS = ("auto", "numpy", "cupy", "jax")

# What it costs to turn to a GPU: the first time, and once CuPy is loaded.
COLD_SECONDS = 2.0
WARM_SECONDS = 0.05


def choose_engine(backend: str, work: Work, seconds: float) -> Engine:
    """The engine for a job that would take one CPU core about `seconds`."""
    match one_of("backend", backend, BACKENDS):
        case "numpy":
            return Cpu(work)
        case "cupy":
            return Cupy(work)
        case "jax":
            return Jax(work)
    if seconds / thread_count() < (WARM_SECONDS if "cupy" in sys.modules else COLD_SECONDS):
        return Cpu(work, "the job is too small to repay a GPU")
    try:
        gpus = Cupy(work)
    except ModuleNotFoundError:
        return Cpu(work, "CuPy is not installed")
    except (ImportError, RuntimeError) as error:
        return Cpu(work, str(error).strip().partition("\n")[0])
    if gpus.worth_cores() <= thread_count():
        return Cpu(work, "the GPU is too small to beat them")
    return gpus if _can_preprocess(gpus) else Cpu(work, "preprocess does not take CuPy arrays")


def _can_preprocess(gpus: Cupy) -> bool:
    if gpus.work.preprocess is None:
        return True
    try:
        gpus.work.preprocessed(gpus.cp.asarray(np.sin(np.arange(4096.0)).reshape(2, -1)))
    except Exception:
        return False
    return True

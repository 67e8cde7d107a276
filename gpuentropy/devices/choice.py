"""Which engine takes a job."""

import numpy as np

from ..backends.settings import thread_count
from ..checks import one_of
from .cpu import Cpu
from .cupy import Cupy
from .engine import Engine
from .jax import Jax
from .startup import seconds_to_compile, seconds_to_load
from .work import Work

BACKENDS = ("auto", "numpy", "cupy", "jax")


def choose_engine(backend: str, work: Work, seconds: float) -> Engine:
    """The engine for a job that would take one CPU core about `seconds`."""
    match one_of("backend", backend, BACKENDS):
        case "numpy":
            return Cpu(work)
        case "cupy":
            return Cupy(work)
        case "jax":
            return Jax(work)
    saved = seconds / thread_count() - seconds_to_load()
    if saved < 0 or saved < seconds_to_compile(work):  # the second looks on disk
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

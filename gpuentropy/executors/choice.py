"""Which engine takes a job."""

from collections.abc import Callable

import numpy as np

from ..core.checks import one_of
from ..core.settings import thread_count
from .cpu import CpuEngine
from .cupy import CupyEngine
from .engine import Engine
from .jax import JaxEngine
from .startup import seconds_to_compile, seconds_to_load
from .work import Work

BACKENDS = ("auto", "numpy", "cupy", "jax")


def choose_engine(backend: str, work: Work, seconds: float) -> Engine:
    """The engine for a job that would take one CPU core about `seconds`."""
    match one_of("backend", backend, BACKENDS):
        case "numpy":
            return CpuEngine(work)
        case "cupy":
            return CupyEngine(work)
        case "jax":
            return JaxEngine(work)
    saved = seconds / thread_count() - seconds_to_load()
    if saved < 0 or saved < seconds_to_compile(work):  # the second looks on disk
        return CpuEngine(work, "the job is too small to repay a GPU")
    try:
        gpus = CupyEngine(work)
    except ModuleNotFoundError:
        return CpuEngine(work, "CuPy is not installed")
    except (ImportError, RuntimeError) as error:
        return CpuEngine(work, str(error).strip().partition("\n")[0])
    if gpus.worth_cores() <= thread_count():
        return CpuEngine(work, "the GPU is too small to beat them")
    if culprit := _refuses_cupy(gpus):
        return CpuEngine(work, f"{culprit} does not take CuPy arrays")
    return gpus


def _refuses_cupy(gpus: CupyEngine) -> str | None:
    """The name of a function of the caller's that fails on a GPU's array, if one does."""
    work = gpus.work
    trials: dict[str, tuple[Callable, np.ndarray]] = {
        feature.label: (feature, feature.trial())
        for feature in work.features
        if not feature.is_built_in
    }
    if work.preprocess:
        trials["preprocess"] = work.preprocessed, np.sin(np.arange(4096.0)).reshape(2, -1)
    for name, (call, windows) in trials.items():
        try:
            call(gpus.cp.asarray(windows))
        except Exception:
            return name
    return None

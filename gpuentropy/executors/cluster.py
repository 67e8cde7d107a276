"""A Dask cluster. A task holds all that it needs, so another worker can take a lost one's."""

import logging
from collections import deque
from collections.abc import Callable, Generator, Iterable, Sequence
from concurrent.futures import CancelledError
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from typing import Any, TypeAlias

import numpy as np

from ..core import settings
from ..extras import require
from .choice import choose_engine
from .engine import Engine, Tag, submit_ahead
from .packing import Blocks, Packed, pack
from .work import Work

MOST_WAITING = 512  # tasks, which this process holds until their results come
PATIENCE_SECONDS = 3  # between looks at whether the cluster has workers

# What a worker does, given a way to start its engine.
Call: TypeAlias = Callable[[Callable[[], Engine]], Any]


class Cluster(Engine):
    most_samples = 2**20
    most_seconds = 1.0

    def __init__(self, client: Any, backend: str, work: Work) -> None:
        super().__init__(work)
        self.client, self.backend = client, backend
        self.job_seconds = 0.0  # that the whole job would take one CPU core, once that is known
        self._engines: set[str] = set()

    @property
    def description(self) -> str:  # type: ignore[override]
        engines = " or ".join(sorted(self._engines))
        return f"Dask, each task with {engines}" if engines else "Dask"

    @property
    def threads(self) -> int:
        """Asked again and again, because workers come and go."""
        return max(sum(self.client.nthreads().values()), 1)

    def map(self, batches: Iterable[tuple[Tag, Blocks]]) -> Generator[tuple[Tag, np.ndarray]]:
        """The samples travel inside their tasks."""
        return self.run(
            (tag, partial(_compute, [pack([block], self.work.dtype) for block in batch]))
            for tag, batch in batches
        )

    def run(self, calls: Iterable[tuple[Tag, Call | None]]) -> Generator[tuple[Tag, Any]]:
        """Make each call on a worker, a few ahead of their turn. No call gives None."""
        waiting = deque[Any]()
        try:
            for tag, _, future in submit_ahead(self._submit, calls, waiting, self._depth):
                result, engines = (None, ()) if future is None else self._result(future)
                self._engines.update(engines)
                yield tag, result
        except (require("distributed", extra="dask").KilledWorker, CancelledError) as error:
            raise RuntimeError(f"the cluster could not finish a batch: {error}") from error
        finally:
            waiting.clear()  # Dask drops a task once nothing refers to its future

    def _result(self, future: Any) -> tuple[Any, list[str]]:
        """An empty cluster is not refused, because many start workers only once they have tasks."""
        while not future.done():
            with suppress(TimeoutError):
                return future.result(timeout=PATIENCE_SECONDS)
            if not self.client.nthreads():
                logging.getLogger("gpuentropy").warning(
                    "the Dask cluster at %s has no workers; waiting until one joins",
                    self.client.scheduler.address,
                )
                break
        return future.result()

    def _depth(self) -> int:
        return min(2 * self.threads + 2, MOST_WAITING)

    def _submit(self, call: Call | None) -> Any:
        if call is None:
            return None
        chosen = settings.current()
        chosen = chosen._replace(threads=chosen.threads or 1)  # Dask runs a task on each core
        task = Task(call, self.work, self.backend, self.job_seconds / self.threads, chosen)
        unlimited = {"distributed.admin.large-graph-warning-threshold": "1TB"}
        with require("dask", extra="dask").config.set(unlimited):
            return self.client.submit(run_task, task, pure=False)


@dataclass(frozen=True)
class Task:
    call: Call
    work: Work
    backend: str
    seconds: float  # of the whole job, for one worker thread
    chosen: settings.Settings


def run_task(task: Task) -> tuple[Any, list[str]]:
    """The call's result, and the engine that it took, if any."""
    engines = []

    def engine() -> Engine:
        engines.append(choose_engine(task.backend, task.work, task.seconds))
        return engines[-1]

    with settings.applied(task.chosen):
        return task.call(engine), [each.description for each in engines]


def _compute(blocks: Sequence[Packed], engine: Callable[[], Engine]) -> np.ndarray:
    return engine().compute([block.windows() for block in blocks])

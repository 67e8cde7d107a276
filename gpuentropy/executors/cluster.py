"""A Dask cluster. Samples travel inside their tasks, so workers need no shared files, and the
scheduler can give a lost worker's tasks to another."""

import logging
from collections import deque
from collections.abc import Generator, Iterable, Sequence
from concurrent.futures import CancelledError
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import numpy as np

from ..core import settings
from ..extras import require
from .choice import choose_engine
from .engine import Engine, Tag, submit_ahead
from .packing import Blocks, Packed, pack
from .work import Work

MOST_WAITING = 512  # batches, which this process holds until their results come
PATIENCE_SECONDS = 3  # between looks at whether the cluster has workers


class Cluster(Engine):
    most_samples = 2**20
    most_seconds = 1.0

    def __init__(self, client: Any, backend: str, work: Work, seconds: float) -> None:
        super().__init__(work)
        self.client, self.backend = client, backend
        self.seconds_each = seconds / max(sum(client.nthreads().values()), 1)
        self.description = "Dask"

    def map(self, batches: Iterable[tuple[Tag, Blocks]]) -> Generator[tuple[Tag, np.ndarray]]:
        waiting, engines = deque[Any](), set()
        try:
            for tag, _, future in submit_ahead(self._submit, batches, waiting, self._depth):
                values, engine = self._result(future)
                engines.add(engine)
                self.description = f"Dask, each task with {' or '.join(sorted(engines))}"
                yield tag, values
        except (require("distributed", extra="dask").KilledWorker, CancelledError) as error:
            raise RuntimeError(f"the cluster could not finish a batch: {error}") from error
        finally:
            waiting.clear()  # Dask drops a task once nothing refers to its future

    def _result(self, future: Any) -> tuple[np.ndarray, str]:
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
        """Asked again and again, because workers come and go."""
        return min(2 * sum(self.client.nthreads().values()) + 2, MOST_WAITING)

    def _submit(self, batch: Blocks) -> Any:
        chosen = settings.current()
        chosen = chosen._replace(threads=chosen.threads or 1)  # Dask runs a task on each core
        packed = [pack([block], self.work.dtype) for block in batch]
        task = Task(self.work, self.backend, self.seconds_each, chosen, packed)
        unlimited = {"distributed.admin.large-graph-warning-threshold": "1TB"}
        with require("dask", extra="dask").config.set(unlimited):
            return self.client.submit(compute_task, task, pure=False)


@dataclass(frozen=True)
class Task:
    work: Work
    backend: str
    seconds: float  # of the whole job, for one worker thread
    chosen: settings.Settings
    blocks: Sequence[Packed]


def compute_task(task: Task) -> tuple[np.ndarray, str]:
    with settings.applied(task.chosen):
        engine = choose_engine(task.backend, task.work, task.seconds)
        return engine.compute([block.windows() for block in task.blocks]), engine.description

"""What every way of computing batches has in common."""

from abc import ABC, abstractmethod
from collections import deque
from collections.abc import Callable, Generator, Iterable, Sequence
from typing import Any, TypeVar

import numpy as np

from .packing import Blocks
from .work import Work

Tag = TypeVar("Tag")


class Engine(ABC):
    """Turns batches of windows into values. A batch's blocks may differ in width and type."""

    description: str
    most_samples: int  # in a batch, counting each window in full
    most_seconds: float  # that a batch would cost one CPU core, so that progress and Ctrl-C show
    least_rows = 1  # that keep it busy

    def __init__(self, work: Work) -> None:
        self.work = work

    def batch_rows(self, window: int) -> int:
        timely = max(int(self.most_seconds / self.work.seconds(window)), self.least_rows)
        return max(min(self.most_samples // max(window, 1), timely), 1)

    def allocate(self, shape: Sequence[int], dtype: np.dtype) -> np.ndarray | None:
        """An empty array for a reader to fill, if some memory reaches the device sooner."""
        return None

    def compute(self, batch: Blocks) -> np.ndarray:
        """The values of one batch, with a row for each of its windows."""
        ((_, values),) = self.map([(None, batch)])
        return values

    @abstractmethod
    def map(self, batches: Iterable[tuple[Tag, Blocks]]) -> Generator[tuple[Tag, np.ndarray]]:
        """The values of each batch, in order, with the tag that it came with."""


def submit_ahead(
    submit: Callable[[Any], Any],
    batches: Iterable[tuple[Tag, Any]],
    waiting: deque,
    most: Callable[[], int],
) -> Generator[tuple[Tag, Any, Any]]:
    """Each batch with its future, in order, while up to `most()` later ones are in `waiting`."""
    for tag, batch in batches:
        waiting.append((tag, batch, submit(batch)))
        while len(waiting) > most():
            yield waiting.popleft()
    while waiting:
        yield waiting.popleft()

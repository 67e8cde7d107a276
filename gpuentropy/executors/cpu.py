"""The CPU, through NumPy. It works on the calling thread, where Ctrl-C reaches it."""

from collections.abc import Generator, Iterable

import numpy as np

from ..core.settings import thread_count
from ..core.threads import for_each
from .engine import Engine, Tag
from .packing import Blocks, alike, in_given_order
from .work import Work

THREAD_SECONDS = 1e-4  # for a call; quicker ones would spend longer waiting for the GIL


class CpuEngine(Engine):
    def __init__(self, work: Work, reason: str = "") -> None:
        super().__init__(work)
        self.least_rows = threads = thread_count()
        self.most_samples, self.most_seconds = 2**21 * min(threads, 4), float(threads)
        self.description = f"numpy on {threads} CPU thread{'s' * (threads > 1)}"
        if reason:
            self.description += f" ({reason})"

    def map(self, batches: Iterable[tuple[Tag, Blocks]]) -> Generator[tuple[Tag, np.ndarray]]:
        return ((tag, self.compute(batch)) for tag, batch in batches)

    def compute(self, batch: Blocks) -> np.ndarray:
        groups, results = alike(batch), {}

        def fill(place: int) -> None:
            results[place] = self.work(_joined([batch[index] for index in groups[place]]))

        places = range(len(groups))
        if self._takes_a_core_each(batch, len(groups)):
            for_each(fill, places)
        else:
            for place in places:
                fill(place)
        return in_given_order(batch, groups, [results[place] for place in places])

    def _takes_a_core_each(self, batch: Blocks, groups: int) -> bool:
        """As series of many lengths should. Otherwise the measure shares each among the cores."""
        if groups < 4 * self.least_rows:
            return False
        seconds = sum(len(block) * self.work.seconds(block.shape[1]) for block in batch)
        return seconds > groups * THREAD_SECONDS


def _joined(blocks: Blocks) -> np.ndarray:
    return blocks[0] if len(blocks) == 1 else np.concatenate(blocks)

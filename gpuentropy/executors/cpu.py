"""The CPU, through NumPy. It works on the calling thread, where Ctrl-C reaches it."""

from collections.abc import Generator, Iterable

import numpy as np

from ..core.settings import thread_count
from ..core.threads import for_each
from .engine import Engine, Tag
from .packing import Blocks, alike, as_one, in_given_order
from .work import Work

THREAD_SECONDS = 1e-4  # for a call; quicker ones would spend longer waiting for the GIL


class CpuEngine(Engine):
    def __init__(self, work: Work, reason: str = "") -> None:
        super().__init__(work)
        self.least_rows = threads = thread_count()
        self.most_samples, self.most_seconds = 2**20 * min(threads, 8), float(threads)
        self.description = f"numpy on {threads} CPU thread{'s' * (threads > 1)}"
        if reason:
            self.description += f" ({reason})"

    def map(self, batches: Iterable[tuple[Tag, Blocks]]) -> Generator[tuple[Tag, np.ndarray]]:
        return ((tag, self.compute(batch)) for tag, batch in batches)

    def compute(self, batch: Blocks) -> np.ndarray:
        groups, results = alike(batch), {}

        def fill(place: int) -> None:
            blocks = [batch[index] for index in groups[place]]
            if (whole := as_one(blocks)) is not None:
                results[place] = self.work(whole)
            else:
                results[place] = self.work(np.concatenate(blocks), is_spare=True)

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

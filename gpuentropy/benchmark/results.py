"""The figures of a run, and what they say about the GPU."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any, NamedTuple

NO_GPU = "No GPU was timed, so there is no crossover to show."


@dataclass(frozen=True)
class Result:
    """One contender on one case. The figures are for one call on `rows` series, or None."""

    feature: str
    signal: str
    dtype: str
    length: int
    batch: int
    contender: str
    processor: str
    kernels: bool | None  # None for a peer
    status: str  # "timed", "skipped", "disagrees" or "failed"
    note: str = ""
    rows: int | None = None
    compile_seconds: float | None = None
    transfer_seconds: float | None = None
    compute_seconds: float | None = None
    peak_bytes: int | None = None

    @property
    def label(self) -> str:
        way = {True: " kernels", False: " arrays", None: ""}[self.kernels]
        return f"{self.contender}{way} ({self.processor})"

    def per_series(self, *, transfer: bool = False) -> float:
        """The seconds that one series of the batch took."""
        if self.compute_seconds is None or self.rows is None:
            raise ValueError(f"{self.label} was not timed on this case: {self.status}")
        moving = self.transfer_seconds or 0 if transfer else 0
        return (self.compute_seconds + moving) / self.rows


class Panel(NamedTuple):
    """Timed results that differ only in the contender and in `axis`, the batch or the length."""

    title: str
    axis: str
    results: list[Result]

    def best(self, processor: str, transfer: bool) -> dict[int, float]:
        """At each size, the least seconds a series that any of our backends took there."""
        ours = (r for r in self.results if r.processor == processor and r.kernels is not None)
        sizes = grouped(ours, lambda result: getattr(result, self.axis))
        return {
            size: min(result.per_series(transfer=transfer) for result in results)
            for size, results in sizes.items()
        }

    def crossover(self, *, transfer: bool = True) -> int | None:
        """The size from which the GPU is ahead at every size that both were timed at."""
        cpu, gpu, found = self.best("cpu", transfer), self.best("gpu", transfer), None
        for size in sorted(cpu.keys() & gpu.keys(), reverse=True):
            if gpu[size] >= cpu[size]:
                break
            found = size
        return found

    def verdict(self) -> str:
        if not self.best("cpu", True).keys() & self.best("gpu", True).keys():
            return "the CPU and a GPU were not both timed"
        hosted, resident = (
            "at no size tried" if size is None else f"from a {self.axis} of {size:,}"
            for size in (self.crossover(), self.crossover(transfer=False))
        )
        return f"the GPU leads {hosted} with transfers, and {resident} without"


@dataclass(frozen=True)
class Findings:
    """Every result of a run, and the machine that it ran on."""

    results: list[Result]
    machine: dict[str, str]
    absent: dict[str, str]  # the backends and peers that could not run, and why

    @property
    def timed_a_gpu(self) -> bool:
        return any(r.processor == "gpu" and r.status == "timed" for r in self.results)

    @property
    def faults(self) -> list[Result]:
        """Where one of our own backends failed or gave another answer."""
        ours = (result for result in self.results if result.kernels is not None)
        return [result for result in ours if result.status in ("disagrees", "failed")]

    def panels(self) -> list[Panel]:
        timed = [result for result in self.results if result.status == "timed"]
        by_length = len({r.batch for r in timed}) == 1 and len({r.length for r in timed}) > 1

        def title(result: Result) -> str:
            fixed = f"batch of {result.batch:,}" if by_length else f"{result.length:,} samples"
            return f"{result.feature}, {result.dtype}, {fixed}"

        axis = "length" if by_length else "batch"
        return [Panel(name, axis, results) for name, results in grouped(timed, title).items()]


def grouped(results: Iterable[Result], key: Callable[[Result], Any]) -> dict[Any, list[Result]]:
    groups: dict[Any, list[Result]] = {}
    for result in results:
        groups.setdefault(key(result), []).append(result)
    return groups

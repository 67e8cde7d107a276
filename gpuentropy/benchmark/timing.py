"""Clocks. Other work on a machine only ever adds time, so the fastest call is the figure."""

from collections.abc import Callable, Sequence
from time import perf_counter
from typing import TypeVar

Answer = TypeVar("Answer")


def timed(call: Callable[[], Answer]) -> tuple[float, Answer]:
    start = perf_counter()
    answer = call()
    return perf_counter() - start, answer


def fastest(call: Callable[[], object], span: float) -> float:
    """The seconds of the fastest call, of as many as start within `span` and at least one."""
    deadline = perf_counter() + span
    best, _ = timed(call)
    while perf_counter() < deadline:
        best = min(best, timed(call)[0])
    return best


def in_turns(calls: Sequence[Callable[[], object]], rounds: int, span: float) -> list[float]:
    """The fastest time of each call. They take turns, so that any load falls on them all."""
    turns = [[fastest(call, span) for call in calls] for _ in range(rounds)]
    return [min(times) for times in zip(*turns, strict=True)]

"""One contender on one case: check its answer, then time as much of it as the budget allows."""

from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from ..core.settings import use_kernels
from ..features import Feature, check_features
from .cases import Case
from .contenders import Contender
from .results import Result
from .timing import fastest, timed

CHECKED_ROWS = 4
SAFE_LENGTH = 1024  # samples; a longer series is tried only after one a quarter as long
KERNEL_ALLOWANCE = 10  # budgets for one series, since the kernels are what people came to time


def agree(values: np.ndarray, expected: np.ndarray, dtype: str, slack: float = 0) -> bool:
    """In float32 a borderline pair may fall either way, which shows where matches are few."""
    error = slack + (1e-2 if dtype == "float32" else 1e-6)
    return values.shape == expected.shape and np.allclose(
        values, expected, rtol=error, atol=error / 10, equal_nan=True
    )


def matches_reference(
    feature: Feature, x: np.ndarray, values: np.ndarray, slack: float = 0
) -> bool:
    """Whether a few rows, the first and last among them, agree with the CPU kernels in float64."""
    rows = np.unique(np.linspace(0, len(x) - 1, CHECKED_ROWS).astype(int))
    with use_kernels(True):
        expected = feature(x[rows].astype(np.float64))
    return len(values) == len(x) and agree(values[rows], expected, x.dtype.name, slack)


class Meter:
    """It climbs to a case from smaller ones, so that no call takes much over `budget` seconds."""

    def __init__(self, budget: float, *, memory: bool = True) -> None:
        self.budget, self.memory = budget, memory
        self._trials: dict[tuple, Result] = {}

    def measure(self, case: Case, contender: Contender) -> Result:
        if refusal := contender.refusal(case.feature, case.length):
            return _result(case, contender, "skipped", note=refusal)
        climb = [self.in_full(replace(case, batch=1, length=_first_length(case)), contender)]
        while (last := climb[-1]).status == "timed" and (step := self._next(case, last)):
            if excess := self._excess(case, step, last, contender.recompiles):
                return _result(case, contender, "skipped", note=excess)
            climb.append(self.in_full(step, contender))
        if last.status != "timed":
            return replace(last, length=case.length, batch=case.batch)
        compiling = max(result.compile_seconds or 0 for result in climb)
        return replace(last, batch=case.batch, compile_seconds=compiling)

    def _next(self, case: Case, last: Result) -> Case | None:
        """One longer series or else more of them, until more would tell us little."""
        if last.length < case.length:
            return replace(case, batch=1, length=_next_length(last.length, case.length))
        rows = min(int(self.budget / 5 / last.per_series()), case.batch)
        worthwhile = rows >= min(4 * last.batch, case.batch) > last.batch
        return replace(case, batch=rows) if worthwhile else None

    def _excess(self, case: Case, step: Case, last: Result, recompiles: bool) -> str | None:
        """Why the next step would break the budget, if it would."""
        if step.length > last.length:
            growth = 2 if case.feature.matches_templates else 1
            allowed = self.budget * (KERNEL_ALLOWANCE if last.kernels else 1)
            if last.per_series() * (step.length / last.length) ** growth > allowed:
                forecast = last.per_series() * (case.length / last.length) ** growth
                return f"one series could take {forecast:,.1f} s"
        elif recompiles and (last.compile_seconds or 0) > self.budget:
            return f"each shape takes {last.compile_seconds:.1f} s to compile"
        return None

    def in_full(self, case: Case, contender: Contender) -> Result:
        """The case at its full size, however long that takes. It is timed only once."""
        key = (contender, case.title, case.length, case.batch, case.dtype, case.signal)
        if key not in self._trials:
            try:
                with contender.settings(case.dtype):
                    self._trials[key] = self._trial(case, contender)
            except Exception as error:  # a peer's limit, or a full device: the others go on
                cause = f"{type(error).__name__}: {str(error).strip()}".partition("\n")[0]
                self._trials[key] = _result(case, contender, "failed", note=cause)
        return self._trials[key]

    def _trial(self, case: Case, contender: Contender) -> Result:
        x, function = case.samples(), contender.function(case.feature)
        computed = replace(case, feature=contender.computes(case.feature) or case.feature)
        sent, span = contender.send(x), self.budget / 10
        first, values = timed(partial(function, sent))
        slack = contender.slack(case.feature)
        if not matches_reference(computed.feature, x, contender.fetch(values), slack):
            note = f"with the CPU kernels, at {case.length:,} samples"
            return _result(case, contender, "disagrees", note=note)

        def transfer() -> None:
            contender.send(x)
            contender.fetch(values)

        seconds = fastest(partial(function, sent), span)
        return _result(
            case,
            contender,
            "timed",
            note="" if computed.title == case.title else f"as {computed.title}",
            rows=case.batch,
            compile_seconds=max(first - seconds, 0),
            transfer_seconds=fastest(transfer, span / 2) if contender.transfers else None,
            compute_seconds=seconds,
            peak_bytes=contender.peak_bytes(function, sent) if self.memory else None,
        )


def _first_length(case: Case) -> int:
    length = case.length
    while length > SAFE_LENGTH:
        try:
            check_features([case.feature], length // 4)
        except ValueError:
            break
        length //= 4
    return length


def _next_length(length: int, goal: int) -> int:
    while goal // 4 > length:
        goal //= 4
    return goal


def _result(case: Case, contender: Contender, status: str, **figures: Any) -> Result:
    what = (case.title, case.signal.name, case.dtype, case.length, case.batch)
    return Result(*what, contender.name, contender.processor, contender.kernels, status, **figures)

"""The switches that `with` blocks set. Each thread and task has its own."""

import os
import sys
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from contextvars import ContextVar
from functools import cache
from typing import NamedTuple

from .checks import flag, whole


class Settings(NamedTuple):
    kernels: bool = True
    threads: int | None = None


_settings = ContextVar("settings", default=Settings())  # noqa: B039 (immutable)
current = _settings.get


@contextmanager
def applied(settings: Settings) -> Iterator[None]:
    token = _settings.set(settings)
    try:
        yield
    finally:
        _settings.reset(token)


@contextmanager
def _chosen(settings: Settings) -> Iterator[None]:
    retrace: AbstractContextManager = nullcontext()
    if "jax" in sys.modules:  # or jax.jit would reuse a trace made under other settings
        retrace = _jax_context()(settings)
    with applied(settings), retrace:
        yield


@cache
def _jax_context() -> Callable[[Settings], AbstractContextManager]:
    return sys.modules["jax"].make_user_context(Settings())


def use_kernels(enabled: bool) -> AbstractContextManager[None]:
    """Choose between the compiled kernels (the default) and plain array operations.

    The answers are the same. Array operations are slower, but JAX can export and shard them.

    >>> import gpuentropy as ge
    >>> with ge.use_kernels(False):
    ...     print(ge.sample_entropy([1, 2, 1, 2, 1, 2]))
    0.0
    """
    return _chosen(current()._replace(kernels=flag("enabled", enabled)))


def use_threads(count: int) -> AbstractContextManager[None]:
    """Use at most `count` CPU threads. The default is every core that the process may use."""
    return _chosen(current()._replace(threads=whole("count", count)))


def thread_count() -> int:
    if threads := current().threads:
        return threads
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1

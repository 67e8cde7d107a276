"""Running tasks on the CPU's cores.

The threads last for one call. A standing pool hangs after `fork`, and Numba's own parallel
loops abort when Python threads call them.
"""

from collections.abc import Callable, Sequence
from concurrent.futures import CancelledError, Future, ThreadPoolExecutor, wait
from contextvars import ContextVar, copy_context
from threading import Event, Thread
from typing import TypeVar

from .settings import thread_count

Task = TypeVar("Task")
Result = TypeVar("Result")

_abandoned: ContextVar[Event | None] = ContextVar("abandoned", default=None)


def checkpoint() -> None:
    """Stop this thread's task if another has failed or met Ctrl-C."""
    abandoned = _abandoned.get()
    if abandoned is not None and abandoned.is_set():
        raise CancelledError


def interruptibly(work: Callable[[], Result]) -> Result:
    """Make one long call into a kernel. After Ctrl-C, it is left to finish unobserved."""
    result: Future[Result] = Future()

    def run() -> None:
        try:
            result.set_result(work())
        except BaseException as error:
            result.set_exception(error)

    Thread(target=run, daemon=True).start()
    while not wait([result], timeout=0.05).done:
        checkpoint()
    return result.result()


def free_threads() -> int:
    """How many threads this one may share its work among: none but itself, if it is a task."""
    return thread_count() if _abandoned.get() is None else 1


def for_each(work: Callable[[Task], object], tasks: Sequence[Task], most: int = 2**16) -> None:
    """Call `work` on every task, on up to `most` threads unless this is a task already."""
    threads = min(free_threads(), len(tasks), most)
    if threads <= 1:
        for task in tasks:
            checkpoint()
            work(task)
        return

    waiting, abandoned = iter(tasks), Event()

    def drain() -> None:
        _abandoned.set(abandoned)
        try:
            for task in waiting:
                checkpoint()
                work(task)
        except CancelledError:
            pass  # the thread that failed reports why
        except BaseException:
            abandoned.set()
            raise

    with ThreadPoolExecutor(threads - 1) as pool:
        try:
            helpers = [pool.submit(copy_context().run, drain) for _ in range(threads - 1)]
            copy_context().run(drain)
            for helper in helpers:
                helper.result()
        finally:
            abandoned.set()

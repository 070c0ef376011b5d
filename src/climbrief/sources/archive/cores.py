"""Work shared among processes. Threads would wait for each other: HDF5 lets in one at a time."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any, TypeVar

from climbrief.common.processes import end_with_parent

T = TypeVar("T")
CORES = ContextVar("cores", default=1)
_WORK: ContextVar[Callable[[int], Any]] = ContextVar("work")


@contextmanager
def on_cores(count: int) -> Iterator[None]:
    token = CORES.set(count)
    try:
        yield
    finally:
        CORES.reset(token)


def shared_out(work: Callable[[int], T], count: int) -> list[T]:
    """`work` of each number below `count`. The processes are forked, so only what it returns need be pickled."""
    if (cores := min(CORES.get(), count)) <= 1:
        return [work(number) for number in range(count)]
    from concurrent.futures import ProcessPoolExecutor
    from multiprocessing import get_context

    with ProcessPoolExecutor(cores, get_context("fork"), _begin, (work,)) as pool:
        return list(pool.map(_do, range(count)))


def _begin(work: Callable[[int], Any]) -> None:
    end_with_parent()
    _WORK.set(work)


def _do(number: int) -> Any:
    return _WORK.get()(number)

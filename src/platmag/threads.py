"""Work on several cores, without oversubscribing them."""

import os
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from typing import TypeVar

from threadpoolctl import threadpool_limits

from platmag.progress import steps

Item = TypeVar("Item")
Result = TypeVar("Result")


def cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


@contextmanager
def single_threaded_blas() -> Iterator[None]:
    """BLAS's own threads spin on a busy machine, and make sums depend on the number of cores."""
    with threadpool_limits(1, user_api="blas"):
        yield


def in_threads(
    work: Callable[[Item], Result], items: Sequence[Item], description: str | None = None
) -> list[Result]:
    """The results in order, with progress if the work is described."""
    pool = ThreadPoolExecutor(cores())
    try:
        futures = [pool.submit(work, item) for item in items]
        return [each.result() for each in (steps(futures, description) if description else futures)]
    finally:
        pool.shutdown(cancel_futures=True)

"""Work on several cores, without oversubscribing them."""

import os
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from typing import TypeVar

from threadpoolctl import threadpool_limits

Item = TypeVar("Item")
Result = TypeVar("Result")

NETCDF_LOCK = threading.RLock()
"""Held from opening a netCDF file to closing it. Two threads in netCDF-C crash the process, even
with different files, and xarray's own lock covers only part of its calls."""


def cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


@contextmanager
def single_threaded_blas() -> Iterator[None]:
    """BLAS's own threads spin on a busy machine, and make sums depend on the number of cores."""
    with threadpool_limits(1, user_api="blas"):
        yield


def in_threads(work: Callable[[Item], Result], items: Sequence[Item]) -> list[Result]:
    """The results in order."""
    pool = ThreadPoolExecutor(cores())
    try:
        return list(pool.map(work, items))
    finally:
        pool.shutdown(cancel_futures=True)

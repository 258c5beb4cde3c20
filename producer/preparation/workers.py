"""Run tasks on Dask: on this machine's cores, or on a `dask.distributed` cluster."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from typing import Any, TypeVar

from dask.base import compute
from dask.delayed import delayed

from platmag.errors import InputError
from platmag.extras import require_extra
from platmag.progress import say, steps
from platmag.threads import cores, single_threaded_blas

Item = TypeVar("Item")
Result = TypeVar("Result")

_CONNECT_TIMEOUT_S = 10
_TASKS_PER_THREAD = 6


@dataclass(frozen=True)
class Workers:
    client: Any = None

    def map(
        self, work: Callable[[Item], Result], items: Sequence[Item], description: str
    ) -> Iterator[Result]:
        """The results in order. Tasks go out in waves, so that few results wait in memory."""
        threads = sum(self.client.nthreads().values()) if self.client else cores()
        wave = _TASKS_PER_THREAD * max(threads, 1)
        results: Sequence[Result] = ()
        for number in steps(range(len(items)), description):
            if number % wave == 0:
                # As partial functions, which Dask does not take apart.
                calls = [
                    partial(_on_worker, work, item) if self.client else partial(work, item)
                    for item in items[number : number + wave]
                ]
                tasks = [delayed(call, pure=False)() for call in calls]
                results = compute(*tasks, scheduler=self.client or "threads", num_workers=threads)
            yield results[number % wave]


def _on_worker(work: Callable[[Item], Result], item: Item) -> Result:
    with single_threaded_blas():
        return work(item)


@contextmanager
def connect(scheduler: str | None) -> Iterator[Workers]:
    with single_threaded_blas():
        if scheduler is None:
            yield Workers()
            return
        require_extra("cluster", "Working on a cluster")
        from distributed import Client

        try:
            client = Client(scheduler, timeout=_CONNECT_TIMEOUT_S, set_as_default=False)
        except (OSError, ValueError) as error:
            raise InputError(
                f"No Dask scheduler answers at {scheduler}. Correct --scheduler, or leave it out."
            ) from error
        with client:
            if not client.nthreads():
                say(f"Waiting for a worker to join {scheduler}")
            yield Workers(client)

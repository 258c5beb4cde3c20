"""One writer at a time, in a store that has no locks.

A writer makes a folder of its own under `.platmag`, its claim, and goes ahead if it then sees no
other claim. All that it writes goes into that folder, and is renamed out of it. A claim that shows
no sign of life is ended by renaming it. From then on each step of its writer fails, so a writer
that was only slow can do no harm: safety depends on no clock.
"""

import random
import secrets
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, suppress

from platmag.catalog.stores.store import Result, Store
from platmag.catalog.trees import remove_tree
from platmag.errors import PlatmagError, RefusedError
from platmag.progress import say

BEAT_S = 2.0
SILENCE_S = 12.0
"""How long a claim may stay unchanged before its writer counts as dead."""

_WORK = ".platmag"
_HELD, _LEFT = ".held", ".left"
_POLL_S = 0.25
_MAX_LOST_CLAIMS = 3
_MAX_FAILED_MOVES = 10


def exclusively(store: Store, job: str, work: Callable[[str], Result]) -> Result:
    """Call `work` with its claim's path. What it leaves there on failure is kept for that job."""
    store.make_root()
    for _ in range(_MAX_LOST_CLAIMS):
        claim = _new_name(f"{_WORK}/{job}", _HELD)
        try:
            _acquire(store, job, claim)
            try:
                with _showing_life(store, claim):
                    result = work(claim)
            except (OSError, RefusedError) as error:
                if isinstance(error, ConnectionError) or store.names(claim) is not None:
                    raise
                say("Another publisher took over while this one was stalled. Starting again.")
                continue
            _clear_away(store, job, claim)
            return result
        finally:
            with suppress(OSError, PlatmagError):
                _end(store, claim)
            with suppress(OSError, PlatmagError):
                store.remove_folder(_WORK)
    raise RefusedError(
        f"Other publishers to {store.location} keep taking this one for dead. "
        "Run the command again when they have finished."
    )


def _acquire(store: Store, job: str, claim: str) -> None:
    watch, failures = _Watch(store), 0
    while True:
        try:
            if rivals := _entries(store, "", _HELD):
                watch.end_the_dead(rivals)
            else:
                _stake(store, job, claim)
                if (claims := _entries(store, "", _HELD)) == [claim]:
                    return
                if claim not in claims:
                    raise PermissionError(f"the new folder {claim} is not listed")
                _end(store, claim)
            failures = 0
        except (FileNotFoundError, FileExistsError, PermissionError):
            # A rival may have moved the same folder, but not time after time.
            failures += 1
            if failures == _MAX_FAILED_MOVES:
                raise
        time.sleep(random.uniform(0, 2 * _POLL_S))


def _stake(store: Store, job: str, claim: str) -> None:
    if unfinished := _entries(store, f"{job}.", _LEFT):
        store.rename(unfinished[0], claim)
    else:
        store.make_folder(_WORK)
        store.make_folder(claim)


def _end(store: Store, claim: str) -> None:
    try:
        store.remove_folder(claim)
    except OSError:
        store.rename(claim, _new_name(claim.rsplit(".", 2)[0], _LEFT))


def _new_name(start: str, end: str) -> str:
    return f"{start}.{secrets.token_hex(6)}{end}"


def _clear_away(store: Store, job: str, claim: str) -> None:
    with suppress(OSError):  # The work is done, and what stays here harms nobody.
        for path in [*_entries(store, f"{job}.", _LEFT), claim]:
            remove_tree(store, path)


def _entries(store: Store, start: str, end: str) -> list[str]:
    names = sorted(store.names(_WORK) or [])
    return [f"{_WORK}/{name}" for name in names if name.startswith(start) and name.endswith(end)]


class _Watch:
    """Times the silence of other claims by this machine's clock alone."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._last_change: dict[str, tuple[set[str], float]] = {}

    def end_the_dead(self, claims: list[str]) -> None:
        if not self._last_change:
            say(f"Waiting for another publication to {self._store.location}")
        for claim in claims:
            names, now = set(self._store.names(claim) or []), time.monotonic()
            earlier, since = self._last_change.setdefault(claim, (names, now))
            if names != earlier:
                self._last_change[claim] = names, now
            elif now - since > SILENCE_S:
                _end(self._store, claim)


@contextmanager
def _showing_life(store: Store, claim: str) -> Iterator[None]:
    """Keep changing the names in a claim, on a second connection, as one file may take long."""
    done = threading.Event()

    def beat() -> None:
        with closing(store.twin()) as twin:
            done.wait(BEAT_S)
            while not done.is_set():
                sign = _new_name(f"{claim}/alive", "")
                with suppress(OSError, PlatmagError):
                    twin.make_folder(sign)
                done.wait(BEAT_S)
                with suppress(OSError, PlatmagError):
                    twin.remove_folder(sign)

    thread = threading.Thread(target=beat, daemon=True)
    thread.start()
    try:
        yield
    finally:
        done.set()
        thread.join(BEAT_S)

"""Retire a published version, keeping its files and its pinned entry."""

from dataclasses import dataclass
from pathlib import Path

from platmag.catalog.claim import exclusively
from platmag.catalog.front import read_contents, write_contents
from platmag.catalog.stores import store_at, using
from platmag.catalog.stores.access import Access
from platmag.errors import InputError

_MAX_REASON_LENGTH = 2000


@dataclass(frozen=True)
class Withdrawal:
    name: str
    entry: str
    reason: str
    newest: str | None
    """The version that the mission's name now stands for, if any is left."""


def withdraw(
    archive: str | Path, name: str, version: str, reason: str, access: Access
) -> Withdrawal:
    reason = reason.encode(errors="replace").decode().strip()
    if not 0 < len(reason) <= _MAX_REASON_LENGTH:
        raise InputError(f"Tell readers the reason, in 1 to {_MAX_REASON_LENGTH} characters.")
    store = store_at(archive, access)

    def record(claim: str) -> Withdrawal:
        contents = read_contents(store)
        listing = contents.pick(name, version, store.location)
        contents = contents.including(listing.model_copy(update={"withdrawn": reason}))
        write_contents(store, claim, contents)
        newest = contents.newest.get(name)
        return Withdrawal(name, listing.entry, reason, newest.version if newest else None)

    with using(store, "withdraw from"):
        read_contents(store).pick(name, version, store.location)  # So a slip writes nothing.
        return exclusively(store, "withdrawal", record)

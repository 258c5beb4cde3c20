"""Progress of long work, on standard error: a bar on a terminal, plain lines in a log."""

import time
from collections.abc import Collection, Iterator
from typing import TypeVar

from rich.console import Console
from rich.progress import track

Item = TypeVar("Item")

_LOG_INTERVAL_S = 10.0


def say(message: str) -> None:
    Console(stderr=True).print(message, markup=False, highlight=False, emoji=False, soft_wrap=True)


def steps(items: Collection[Item], description: str) -> Iterator[Item]:
    """Yield the items, showing how many are done."""
    console = Console(stderr=True)
    if console.is_terminal:
        yield from track(items, description=f"{description:<30}", console=console)
        return
    say(description)
    last_said = time.monotonic()
    for done, item in enumerate(items):
        if time.monotonic() - last_said > _LOG_INTERVAL_S:
            say(f"{description}: {done} of {len(items)}")
            last_said = time.monotonic()
        yield item

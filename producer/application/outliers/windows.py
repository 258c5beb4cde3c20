"""Windows and runs in time, for rows at any sampling and with gaps."""

import numpy as np

from platmag.arrays import Bools, Floats, Ints


def one_per_cell(seconds: Floats, cell_s: float) -> Ints:
    """A row from each cell that has any. At random, since a fault may keep time with the cells."""
    first = np.flatnonzero(np.diff(seconds // cell_s, prepend=-1))
    return np.random.default_rng(0).integers(first, np.append(first[1:], len(seconds)))


def mostly(marked: Bools, seconds: Floats, reach_s: float) -> Bools:
    """Where most of the rows within reach are marked."""
    if not marked.any():
        return marked
    start = np.searchsorted(seconds, seconds - reach_s)
    stop = np.searchsorted(seconds, seconds + reach_s, "right")
    total = np.append(0, np.cumsum(marked))
    most: Bools = 2 * (total[stop] - total[start]) > stop - start
    return most


def runs(marked: Bools, joined: Bools) -> tuple[Ints, Ints]:
    """The first and last row of each run. `joined` says which neighbours may share one."""
    linked = marked[:-1] & marked[1:] & joined
    return (
        np.flatnonzero(marked & ~np.append(False, linked)),
        np.flatnonzero(marked & ~np.append(linked, False)),
    )


def covered(first: Ints, last: Ints, count: int) -> Bools:
    """Which of so many rows lie in any of the spans."""
    change = np.bincount(first, minlength=count + 1) - np.bincount(last + 1, minlength=count + 1)
    return np.cumsum(change[:-1]) > 0


def grown(seeds: Bools, through: Bools, joined: Bools) -> Bools:
    """The seeds, and the runs of `through` that touch them."""
    first, last = runs(seeds | through, joined)
    total = np.append(0, np.cumsum(seeds))
    seeded = total[last + 1] > total[first]
    return covered(first[seeded], last[seeded], len(seeds))

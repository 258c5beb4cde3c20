"""Where wanted times lie among a stream's samples."""

from dataclasses import dataclass

import numpy as np

from platmag.arrays import Bools, Floats, Ints
from platmag.times import SECOND_US

LONGEST_BRIDGED_GAP_US = 600 * SECOND_US
"""Inside a longer gap, a position or an attitude would be a guess."""


@dataclass(frozen=True)
class Neighbours:
    """For each wanted time, the samples on either side; the same one twice beyond the ends."""

    before: Ints
    after: Ints
    fraction: Floats
    """Of the way from `before` to `after`."""
    distance_us: Ints
    """To the nearer one."""
    bridged: Bools
    """On a sample, or between two that are close enough for orbit and attitude."""

    @property
    def nearest(self) -> Ints:
        return np.where(self.fraction <= 0.5, self.before, self.after)


def find_neighbours(samples_us: Ints, wanted_us: Ints) -> Neighbours:
    """`samples_us` must increase strictly, and not be empty."""
    following = np.searchsorted(samples_us, wanted_us, side="right")
    before, after = np.maximum(following - 1, 0), np.minimum(following, len(samples_us) - 1)
    since, until = wanted_us - samples_us[before], samples_us[after] - wanted_us
    width = since + until
    distance = np.minimum(np.abs(since), np.abs(until))
    fraction = np.where(width > 0, since / np.maximum(width, 1), 0.0)
    bridged = (distance == 0) | ((width > 0) & (width <= LONGEST_BRIDGED_GAP_US))
    return Neighbours(before, after, fraction, distance, bridged)


class NeighbourMemory:
    """The neighbours last found among one set of samples, for all the columns that share it."""

    def __init__(self) -> None:
        self._recent: tuple[tuple[Ints, Ints, Neighbours], ...] = ()

    def find(self, samples_us: Ints, wanted_us: Ints) -> Neighbours:
        recent = self._recent
        for samples, wanted, near in recent:
            if samples is samples_us and np.array_equal(wanted, wanted_us):
                return near
        near = find_neighbours(samples_us, wanted_us)
        self._recent = ((samples_us, wanted_us.copy(), near), *recent[:1])
        return near


def first_usable(time: Ints, usable: Bools) -> Ints:
    """Among sorted times that may repeat, the first usable row of each."""
    rows = np.flatnonzero(usable)
    return rows[np.diff(time[rows], prepend=-1) > 0]

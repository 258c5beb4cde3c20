"""One housekeeping column over a whole mission, and its value at any time."""

from dataclasses import dataclass

import numpy as np

from platmag.arrays import Floats, Ints
from platmag.streams.neighbours import find_neighbours


@dataclass(frozen=True)
class Continuous:
    tai_us: Ints
    values: Floats
    max_gap_us: int

    def at(self, wanted_us: Ints) -> Floats:
        """Linear between samples; NaN further than the gap limit from one."""
        if not len(self.tai_us):
            return np.full(len(wanted_us), np.nan)
        near = find_neighbours(self.tai_us, wanted_us)
        before, after = self.values[near.before], self.values[near.after]
        values = before + near.fraction * (after - before)
        return np.where(near.distance_us <= self.max_gap_us, values, np.nan)


@dataclass(frozen=True)
class States:
    tai_us: Ints
    values: Floats
    """The states themselves or, for text, their positions in `labels`."""
    labels: list[str] | None = None

    def at(self, wanted_us: Ints) -> Floats:
        """The last state logged; NaN before the first."""
        return np.append(np.nan, self.values)[np.searchsorted(self.tai_us, wanted_us, side="right")]


@dataclass(frozen=True)
class Unusable:
    reason: str


Channel = Continuous | States | Unusable

"""One housekeeping column over a whole mission, and its value at any time."""

from dataclasses import dataclass, field

import numpy as np

from platmag.arrays import Floats, Ints
from platmag.streams.neighbours import NeighbourMemory


@dataclass(frozen=True)
class Continuous:
    tai_us: Ints
    values: Floats
    max_gap_us: int
    memory: NeighbourMemory = field(default_factory=NeighbourMemory, compare=False, repr=False)

    def at(self, wanted_us: Ints) -> Floats:
        """Linear between samples; NaN further than the gap limit from one."""
        if not len(self.tai_us):
            return np.full(len(wanted_us), np.nan)
        near = self.memory.find(self.tai_us, wanted_us)
        values = self.values.take(near.before).astype(float, copy=False)
        if near.fraction.any():
            change = self.values.take(near.after) - values
            change *= near.fraction
            values += change
        values[near.distance_us > self.max_gap_us] = np.nan
        return values


@dataclass(frozen=True)
class States:
    tai_us: Ints
    values: Floats
    """The states themselves or, for text, their positions in `labels`."""
    labels: list[str] | None = None
    max_gap_us: int | None = None
    """For a regularly sampled column. One that is logged on change holds however long."""
    memory: NeighbourMemory = field(default_factory=NeighbourMemory, compare=False, repr=False)

    def at(self, wanted_us: Ints) -> Floats:
        """The last state logged; NaN before the first, and in a gap of regular samples."""
        if not len(self.tai_us):
            return np.full(len(wanted_us), np.nan)
        near = self.memory.find(self.tai_us, wanted_us)
        values = self.values.take(near.before).astype(float, copy=False)
        values[wanted_us < self.tai_us[0]] = np.nan
        if self.max_gap_us is not None:
            values[near.distance_us > self.max_gap_us] = np.nan
        return values


@dataclass(frozen=True)
class Unusable:
    reason: str


Channel = Continuous | States | Unusable

"""The table of observations: residuals of rows, and their changes from one row to the next."""

from dataclasses import dataclass, replace

import numpy as np

from platmag.arrays import Bools, Floats, Ints
from platmag.producer.calibration.solver.weights import Weights


@dataclass(frozen=True)
class Observations:
    """A weight of zero across the field leaves one observation, of the strength."""

    rows: Ints
    are_changes: bool
    misfit: Floats
    """What the present fit lacks, in nT: shape (observations, 3, sensors)."""
    weights: Weights
    """For the mean of the sensors."""
    fold: Ints
    width: int = 1
    """Each is the mean over so many rows, of which `rows` has the middle one."""

    def __len__(self) -> int:
        return len(self.rows)

    def __getitem__(self, kept: Bools | Ints | slice) -> "Observations":
        own = self.misfit[kept], self.weights[kept], self.fold[kept]
        return Observations(self.rows[kept], self.are_changes, *own, self.width)

    def of(self, series: Floats) -> Floats:
        """As it is observed. `series` has the rows along its last axis."""
        values: Floats = np.take(series, self.rows, axis=-1)
        if self.are_changes:
            return values - np.take(series, self.rows - 1, axis=-1)
        for offset in range(1, self.width // 2 + 1):
            values += np.take(series, self.rows - offset, axis=-1)
            values += np.take(series, self.rows + offset, axis=-1)
        return values / self.width if self.width > 1 else values

    def averaged(self, width: int, paired: Bools) -> list["Observations"]:
        """Levels as means over an odd number of rows, and those that no such mean takes in."""
        follows = (np.diff(self.rows, prepend=-2) == 1) & paired[self.rows]
        follows[1:] &= (np.diff(self.fold) == 0) & (np.diff(self.weights.across > 0) == 0)
        number = np.arange(len(self))
        first = np.flatnonzero((number - np.maximum.accumulate(number * ~follows)) % width == 0)
        first = first[np.diff(first, append=len(self)) == width]
        members, middle = first[:, None] + np.arange(width), self[first + width // 2]
        # The strength is averaged apart, since the field turns from row to row.
        strength = np.einsum("ni,nis->ns", self.weights.direction, self.misfit)[members].mean(
            axis=1
        )
        misfit, direction = self.misfit[members].mean(axis=1), middle.weights.direction
        misfit += (
            direction[:, :, None] * (strength - np.einsum("ni,nis->ns", direction, misfit))[:, None]
        )
        along, across = (
            width * each[members].min(axis=1) for each in (self.weights.along, self.weights.across)
        )
        means = replace(
            middle, misfit=misfit, weights=Weights.of(direction, along, across), width=width
        )
        return [means, self[np.setdiff1d(number, members, assume_unique=True)]]

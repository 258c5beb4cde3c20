"""A stretch of residuals, and where in it something changed."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy.signal import find_peaks
from scipy.special import softmax

from platmag.arrays import Bools, Floats, Ints
from platmag.frames import unit_vectors
from platmag.producer.calibration.effects.nature import DAY_TO_DAY, storms_nt2s, usual_daytime_nt
from platmag.producer.calibration.solver.weights import (
    LOCAL_S,
    SHARP_S,
    Weights,
    along_and_across,
    huber,
    level_weights,
    scatter_weights,
    squares,
)
from platmag.producer.calibration.solver.windows import Windows, changes
from platmag.producer.preparation.rows import AlignedRows
from platmag.product.schema import LOW_LATITUDE

_DAYSIDE_S = 40_000.0
"""How long one day's daytime currents are seen."""
ABRUPT_S = 16.0
CERTAIN = 40.0
"""A chi-square that chance does not reach in a month of rows."""


@dataclass(frozen=True)
class ResidualSeries:
    windows: Windows
    values: Floats
    """The field less the reference, in nT: shape (rows, 3)."""
    direction: Floats
    low_latitude: Bools
    storms_nt2s: Floats | float = 0.0
    daytime_nt: Floats | float = 0.0
    """What nature is expected to have put in it."""

    @staticmethod
    def of(rows: AlignedRows, field: Floats) -> "ResidualSeries":
        reference, low = rows.reference_satellite, np.abs(rows.qd_latitude) < LOW_LATITUDE
        direction, nature = (
            unit_vectors(field + reference),
            (storms_nt2s(rows), usual_daytime_nt(rows)),
        )
        return ResidualSeries(Windows.of(rows.time), field - reference, direction, low, *nature)

    def less(self, field: Floats) -> "ResidualSeries":
        return replace(self, values=self.values - field)

    @cached_property
    def weights(self) -> Weights:
        return level_weights(self.windows, self.values, self.direction, [self.low_latitude])

    @property
    def lasting_weights(self) -> Weights:
        """For the mean over many orbits."""
        return self.weights.beside(
            self.windows, self.storms_nt2s + (DAY_TO_DAY * self.daytime_nt) ** 2 * _DAYSIDE_S
        )

    @cached_property
    def change_weights(self) -> Weights:
        return scatter_weights(self.windows, changes(self.values), self.direction, SHARP_S)

    @cached_property
    def jumps(self) -> Floats:
        """The mean after each row's start less that before it, beyond a steady trend.

        Under the aurora only what is abrupt can be told from nature.
        """
        wide, abrupt = self._jumps(SHARP_S / 2), self._jumps(ABRUPT_S)
        return np.where(self.low_latitude[:, None], wide, abrupt)

    def _jumps(self, width_s: float) -> Floats:
        width = self.windows.rows(width_s)
        sums = np.cumsum(np.pad(self.values, ((width + 1, width - 1), (0, 0)), "edge"), axis=0)
        jumps = (sums[2 * width :] - 2 * sums[width:-width] + sums[: -2 * width]) / width
        return np.asarray(jumps - self.windows.median(jumps, 5 * width_s))

    def jump_weights(self, *, alone: bool) -> Weights:
        """By the usual jump nearby or, if a jump must stand `alone`, by the largest ones.

        Arcs and bubbles come in crowds, and the equatorial electrojet by day.
        """
        windows, weights = self.windows, []
        for part, components in zip(
            along_and_across(self.jumps, self.direction), (1, 2), strict=True
        ):
            own = squares(part)
            variance = windows.variance(own, components, 2 * LOCAL_S)
            if alone:
                wide, abrupt = self._crowd(own, SHARP_S), self._crowd(own, ABRUPT_S)
                crowd = np.where(self.low_latitude, wide, abrupt) / components
                variance = np.maximum(variance, crowd)
            weights.append(1 / (variance + (self.daytime_nt / 2) ** 2))
        unbroken = windows.mean(1.0 * ~windows.paired, SHARP_S) < 1e-9
        return Weights.of(self.direction, *weights).scaled(unbroken)

    def _crowd(self, squares: Floats, apart_s: float) -> Floats:
        """The larger of the mean squares on either side, from so far away."""
        windows = self.windows
        side = windows.mean_square(squares, 2.5 * apart_s)
        reach = windows.mean_square_rows(2.5 * apart_s) // 2 + windows.rows(apart_s)
        return np.maximum(np.roll(side, reach), np.roll(side, -reach))

    def sharpest(self, weights: Weights, least_chi_square: float) -> Ints:
        """The rows at which a jump peaks, the clearest first."""
        clarity = weights.product(self.jumps, self.jumps)
        rows, _ = find_peaks(clarity, least_chi_square, distance=self.windows.rows(SHARP_S) + 1)
        return rows[np.argsort(-clarity[rows], kind="stable")]


def has_begun(series: ResidualSeries, rows: slice, rest: Floats, effect: Floats) -> Floats:
    """For each row of the series, the chance that an effect which begins in `rows` has begun.

    `rest` is the residual on those rows as it would be explained before, and `effect` what is
    added from then on. The levels on both sides and the change at the row itself all count.
    """
    level, weights = series.weights[rows], series.change_weights
    evidence = np.cumsum(level.product(effect, rest - effect / 2)[::-1])[::-1]
    change = changes(rest)
    for misfit, sign in ((change, 1), (change - effect, -1)):
        evidence += sign * huber(weights[rows], misfit).product(misfit, misfit) / 2
    begun = np.zeros(len(series.values))
    chance = np.cumsum(softmax(evidence))
    begun[rows], begun[rows.stop :] = chance / chance[-1], 1
    return begun

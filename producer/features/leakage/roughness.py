"""Columns that are rough where the aurora is. Without a sign, a length or an angle shows too."""

from enum import Enum, auto

import numpy as np

from platmag.arrays import Floats
from platmag.frames import lengths
from platmag.producer.features.leakage.auroral_runs import AuroralRuns
from platmag.producer.features.leakage.bends import ColumnBends
from platmag.producer.features.leakage.evidence import NOTABLE, TINY, Association, run_weights

_LATITUDE_BANDS = 12
_SECOND_SIGMAS = 3.5  # for a second question, which few columns are asked
_ROUGHER = 1.1
_FLOOR_SHARE = 0.3


class AuroralTie(Enum):
    EVERYWHERE = auto()
    """The column follows the residual at low latitudes too."""
    AURORA_ONLY = auto()


class RoughnessTest:
    def __init__(self, runs: AuroralRuns) -> None:
        self._runs, self._peaks = runs, _peaks(runs.loud.across) * runs.weights

    def tie(self, column: ColumnBends) -> AuroralTie | None:
        runs = self._runs
        loud = column.on(runs.loud)
        sizes = np.abs(loud)
        peaks, level = _peaks(sizes), sizes.mean(axis=0)
        link = Association.of(peaks / (level + level.mean() + TINY), self._peaks)
        if (
            not link.holds()
            or Association.of(peaks * runs.weights, self._peaks).slope < column.least_slope
        ):
            return None
        # A strong source gets this far too. But it is no rougher where nature is.
        low, (aside, along) = column.on(runs.low), self._rough_with(column)
        if not aside.holds(_SECOND_SIGMAS) or level.mean() < _ROUGHER * np.abs(low).mean():
            return None
        if (
            runs.coupled_at_low_latitudes(low)
            and link.correlation * runs.louder**2 > 1  # it explains more than all there is below
            and not runs.is_source(loud, link.correlation)
        ):
            return AuroralTie.EVERYWHERE
        margin = NOTABLE if runs.knows_latitude else 2 * NOTABLE
        follows = min(aside.correlation - along.correlation, link.correlation) > margin
        return AuroralTie.AURORA_ONLY if follows else None

    def _rough_with(self, column: ColumnBends) -> tuple[Association, Association]:
        """How the column's roughness goes with the residual's, at a given polar latitude.

        First in the direction across both the field and the column's own vector, where no source
        can show, and then along the field.
        """
        polar = self._runs.polar
        bends = column.on(polar)
        own = np.einsum("ij,ijk->k", bends * run_weights(polar.across) ** 2, polar.vector)
        normal = np.cross(polar.direction, own)
        aside = np.einsum("ijk,ijk->ij", normal, polar.vector) / (lengths(normal) + TINY)
        level = np.median(np.abs(bends), axis=0)
        rough = _within_bands(level + _FLOOR_SHARE * level.mean())
        first, second = (_within_bands(np.abs(each).mean(axis=0)) for each in (aside, polar.along))
        return Association.of(rough, first), Association.of(rough, second)


def _peaks(sizes: Floats) -> Floats:
    """How far a run's middle bend exceeds the other two. Latitude and storms cancel in it."""
    peaks: Floats = sizes[1] - (sizes[0] + sizes[2]) / 2
    return peaks


def _within_bands(sizes: Floats) -> Floats:
    """Logarithms about their band's mean, for runs in the order of latitude."""
    bands = np.array_split(np.log(sizes + TINY), _LATITUDE_BANDS)
    return np.concatenate([band - band.mean() for band in bands])

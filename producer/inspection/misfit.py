"""How well a plain linear calibration can turn a sensor's readings into a given field."""

from dataclasses import dataclass

import numpy as np

from platmag.arrays import Floats, Ints
from platmag.frames import lengths

FEWEST_ROWS = 60
_ITERATIONS = 4
_WILD_SPREADS = 10


@dataclass(frozen=True)
class Affine:
    centre: Floats
    matrix: Floats
    offset: Floats

    def __call__(self, readings: Floats) -> Floats:
        field: Floats = (readings - self.centre) @ self.matrix + self.offset
        return field

    def misfits(self, readings: Floats, reference: Floats) -> Floats:
        return lengths(self(readings) - reference)


def spread(vectors: Floats) -> float:
    """The median distance from the median."""
    return float(np.median(lengths(vectors - np.median(vectors, axis=0))))


def fit(readings: Floats, reference: Floats) -> Affine:
    """Near to least absolute misfit: spikes, storms and a bad orbit hardly pull it."""
    centre, size = np.median(readings, axis=0), spread(readings) or 1.0
    scaled = (readings - centre) / size
    design = np.column_stack([np.ones(len(scaled)), scaled])
    plausible = lengths(scaled) < _WILD_SPREADS
    weights = plausible.astype(float)
    for _ in range(_ITERATIONS):
        weighted = design.T * weights
        solution = np.linalg.lstsq(weighted @ design, weighted @ reference)[0]
        misfits = lengths(design @ solution - reference)
        weights = plausible / (1 + (misfits / max(2 * float(np.median(misfits)), 1e-9)) ** 2)
    return Affine(centre, solution[1:] / size, solution[0])


@dataclass(frozen=True)
class SensorJudge:
    """One sensor's readings, with a calibration of its own between the declared breaks."""

    readings: Floats
    segments: Ints

    def __getitem__(self, rows: slice | np.ndarray) -> "SensorJudge":
        return SensorJudge(self.readings[rows], self.segments[rows])

    def fits(self, reference: Floats) -> list[tuple[Ints, Affine]]:
        known = np.isfinite(self.readings[:, 0] + reference[:, 0])
        groups = [np.flatnonzero(known & (self.segments == s)) for s in np.unique(self.segments)]
        return [
            (rows, fit(self.readings[rows], reference[rows]))
            for rows in groups
            if len(rows) >= FEWEST_ROWS
        ]

    def misfit(self, reference: Floats) -> float:
        """The median length of the residual in nT; infinite with too few rows."""
        parts = [
            affine.misfits(self.readings[rows], reference[rows])
            for rows, affine in self.fits(reference)
        ]
        return float(np.median(np.concatenate(parts))) if parts else np.inf

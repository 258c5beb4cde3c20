"""How well a plain linear calibration can turn a sensor's readings into a given field."""

from dataclasses import dataclass

import numpy as np

from platmag.arrays import Floats, Ints
from platmag.frames import lengths
from platmag.producer.calibration.affine import Affine

FEWEST_ROWS = 60


def spread(vectors: Floats) -> float:
    """The median distance from the median."""
    return float(np.median(lengths(vectors - np.median(vectors, axis=0))))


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
            (rows, Affine.fit(self.readings[rows], reference[rows]))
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

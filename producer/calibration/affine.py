"""The robust affine map from a sensor's readings to the reference. It needs no starting values."""

from dataclasses import dataclass

import numpy as np

from platmag.arrays import Bools, Floats
from platmag.frames import lengths
from platmag.producer.calibration.robust import with_constant

_ITERATIONS = 4
_START_TRIALS, _START_ROWS, _START_SCORED_ROWS = 40, 12, 2000
_GROSS_MEDIANS = 8.0
_SMALLEST_MISFIT_NT = 1e-3


@dataclass(frozen=True)
class Affine:
    """B = offset + E @ matrix, for a reading E as a row."""

    coefficients: Floats
    """Shape (4, 3): the offset, and then the matrix."""
    fitted: Bools
    """The rows that are not grossly wrong, to which it is the least-squares fit."""

    @staticmethod
    def fit(readings: Floats, reference: Floats) -> "Affine":
        """From the best of several small subsets, so that fill values cannot pull it off."""
        design, random = with_constant(readings), np.random.default_rng(0)
        scored = random.integers(len(design), size=_START_SCORED_ROWS)
        subsets = random.integers(len(design), size=(_START_TRIALS, _START_ROWS))
        trials = np.linalg.pinv(design[subsets]) @ reference[subsets]
        scores = np.median(lengths(design[scored] @ trials - reference[scored]), 1)
        coefficients = trials[np.argmin(scores)]
        for _ in range(_ITERATIONS):
            fitted = not_gross(lengths(design @ coefficients - reference))
            coefficients = np.linalg.lstsq(design[fitted], reference[fitted])[0]
        return Affine(coefficients, fitted)

    @property
    def matrix(self) -> Floats:
        return self.coefficients[1:]

    def __call__(self, readings: Floats) -> Floats:
        field: Floats = self.coefficients[0] + readings @ self.matrix
        return field

    def misfits(self, readings: Floats, reference: Floats) -> Floats:
        return lengths(self(readings) - reference)


def not_gross(misfit: Floats) -> Bools:
    """For sizes of residuals."""
    return misfit <= _GROSS_MEDIANS * max(float(np.median(misfit)), _SMALLEST_MISFIT_NT)

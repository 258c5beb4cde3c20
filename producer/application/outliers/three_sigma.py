"""The published rule: a whole orbit is an outlier if one raw reading is three sigma off."""

from typing import Literal

import numpy as np
import scipy.linalg

from platmag.arrays import Bools, Floats
from platmag.producer.calibration.affine import Affine
from platmag.producer.calibration.data import MIN_ROWS, Prediction
from platmag.producer.calibration.fitted import Array, Fitted
from platmag.producer.preparation.aligning import orbit_numbers
from platmag.producer.preparation.rows import AlignedRows


class ThreeSigmaRule(Fitted):
    rule: Literal["three-sigma"] = "three-sigma"
    mountings: dict[int, Array]
    """Readings are only turned into the satellite's axes; their offsets and scales stay raw."""
    limits_nt: Array

    @staticmethod
    def fit(training: AlignedRows) -> "ThreeSigmaRule":
        mountings: dict[int, Floats] = {}
        for sensor, readings in enumerate(training.readings.swapaxes(0, 1)):
            rows = np.isfinite(readings[:, 0])
            if rows.sum() >= MIN_ROWS:
                affine = Affine.fit(readings[rows], training.reference_satellite[rows])
                mountings[sensor] = scipy.linalg.polar(affine.matrix)[0]
        residuals = _residuals(training, mountings)
        limits = np.abs(np.nanmean(residuals, axis=0)) + 3 * np.nanstd(residuals, axis=0, ddof=1)
        return ThreeSigmaRule(mountings=mountings, limits_nt=limits)

    def flag(self, rows: AlignedRows, prediction: Prediction) -> Bools:
        return self.beyond(rows)

    def beyond(self, rows: AlignedRows) -> Bools:
        orbit = orbit_numbers(rows.time, rows.latitude >= 0)
        beyond = np.abs(_residuals(rows, self.mountings)) > self.limits_nt
        return np.isin(orbit, orbit[beyond.any(axis=1)])


def _residuals(rows: AlignedRows, mountings: dict[int, Floats]) -> Floats:
    turned = (rows.readings[:, sensor] @ turn for sensor, turn in mountings.items())
    return np.column_stack([field - rows.reference_satellite for field in turned])

"""The published rule: a whole orbit is an outlier if one raw reading is three sigma off."""

import numpy as np
import scipy.linalg

from platmag.arrays import Bools, Floats
from platmag.producer.calibration.data import Prediction
from platmag.producer.calibration.robust import fit_affine
from platmag.producer.calibration.sensor import MIN_ROWS
from platmag.producer.preparation import orbit_numbers
from platmag.producer.rows import Rows


class ThreeSigmaRule:
    def __init__(self, training: Rows) -> None:
        # Readings are only turned into the satellite's axes; their offsets and scales stay raw.
        self._mountings: dict[int, Floats] = {}
        for sensor in range(training.readings.shape[1]):
            rows = np.isfinite(training.readings[:, sensor, 0])
            if rows.sum() >= MIN_ROWS:
                affine, _ = fit_affine(
                    training.readings[rows, sensor], training.reference_satellite[rows]
                )
                self._mountings[sensor] = scipy.linalg.polar(affine[1:])[0]
        residuals = self._residuals(training)
        self._limit = np.abs(np.nanmean(residuals, axis=0)) + 3 * np.nanstd(
            residuals, axis=0, ddof=1
        )

    def flag(self, rows: Rows, prediction: Prediction) -> Bools:
        orbit = orbit_numbers(rows.time, rows.latitude >= 0)
        return np.isin(orbit, orbit[(np.abs(self._residuals(rows)) > self._limit).any(axis=1)])

    def _residuals(self, rows: Rows) -> Floats:
        turned = (rows.readings[:, sensor] @ turn for sensor, turn in self._mountings.items())
        return np.column_stack([field - rows.reference_satellite for field in turned])

"""One field from several calibrated sensors.

The weights are those of generalised least squares. They sum to the identity, so whatever all
sensors see alike, as they do the natural field, passes through unchanged.
"""

from itertools import combinations

import numpy as np
import scipy.linalg

from platmag.arrays import Bools, Floats
from platmag.frames import lengths
from platmag.producer.calibration.data import MIN_ROWS, Prediction, Targets
from platmag.producer.calibration.fitted import Array, Fitted
from platmag.producer.calibration.robust import robust_sigma

_TRIM_SIGMAS = 5.0
_DISPUTE_FACTOR = 3.5
"""Times the distance between two sensors that nine training rows in ten stay within."""
_SMALLEST_DISPUTE_NT = 10.0


class Combination(Fitted):
    covariance: Array
    """Of all sensors' residuals, shape (3 sensors, 3 sensors)."""
    tolerance: Array
    """The distance between two sensors' fields beyond which they disagree: (sensors, sensors)."""

    @staticmethod
    def fit(fields: Floats, targets: Targets) -> "Combination":
        """`fields` has shape (rows, sensors, 3), with NaN where a sensor gives none."""
        residuals = (fields - targets.reference[:, None])[targets.low_latitude]
        sensors = range(fields.shape[1])
        together = residuals[np.isfinite(residuals).all(axis=(1, 2))]
        own = [robust_covariance(residuals[:, sensor]) for sensor in sensors]
        covariance = (
            robust_covariance(together.reshape(len(together), -1))
            if len(together) >= MIN_ROWS
            else scipy.linalg.block_diag(*own)
        )
        tolerance = np.zeros((len(sensors), len(sensors)))
        for one, other in combinations(sensors, 2):
            distance = lengths(fields[:, one] - fields[:, other])
            distance = distance[np.isfinite(distance)]
            usual = 1.5 * np.sqrt(np.trace(own[one] + own[other]))
            if len(distance) >= MIN_ROWS:  # the median's limit holds when a sensor is often wrong
                usual = min(np.quantile(distance, 0.9), 4 * np.median(distance))
            tolerance[one, other] = max(_DISPUTE_FACTOR * usual, _SMALLEST_DISPUTE_NT)
        return Combination(covariance=covariance, tolerance=tolerance + tolerance.T)

    def predict(self, fields: Floats) -> Prediction:
        """Each row needs at least one sensor."""
        trusted, disputed, outvoted = self._vote(fields)
        field, covariance = np.empty((len(fields), 3)), np.empty((len(fields), 3, 3))
        pattern = trusted @ (1 << np.arange(trusted.shape[1]))
        for each in np.unique(pattern):
            rows = np.flatnonzero(pattern == each)
            axes = np.repeat(trusted[rows[0]], 3)
            stack = np.tile(np.eye(3), (axes.sum() // 3, 1))
            precision = np.linalg.solve(self.covariance[np.ix_(axes, axes)], stack)
            covariance[rows] = combined = np.linalg.inv(stack.T @ precision)
            field[rows] = fields.reshape(len(fields), -1)[np.ix_(rows, axes)] @ (
                precision @ combined
            )
        return Prediction(field, covariance, disputed, outvoted, np.zeros(len(field), bool))

    def _vote(self, fields: Floats) -> tuple[Bools, Bools, Bools]:
        """The sensors to use in each row, where they disagree, and where a majority settles it."""
        present = np.isfinite(fields[:, :, 0])
        against = np.zeros(present.shape, np.int8)
        for one, other in combinations(range(present.shape[1]), 2):
            apart = lengths(fields[:, one] - fields[:, other]) > self.tolerance[one, other]
            against[:, one] += apart
            against[:, other] += apart
        majority = present & (2 * against < present.sum(axis=1)[:, None])
        disputed = against.sum(axis=1) > 0
        outvoted = disputed & (majority.sum(axis=1) >= 2)
        return np.where(outvoted[:, None], majority, present), disputed, outvoted


def robust_covariance(residuals: Floats) -> Floats:
    residuals = residuals[np.isfinite(residuals).all(axis=1)]
    sigma = robust_sigma(residuals)
    kept = residuals[(np.abs(residuals) < _TRIM_SIGMAS * sigma).all(axis=1)]
    # The small diagonal keeps it invertible when two sensors are one and the same.
    covariance: Floats = kept.T @ kept / max(len(kept), 1) + np.diag(1e-4 * sigma**2)
    return covariance

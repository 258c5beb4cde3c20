"""One field from several calibrated sensors.

The weights are those of generalised least squares. They sum to the identity, so whatever all
sensors see alike, as they do the natural field, passes through unchanged.
"""

from itertools import combinations

import numpy as np
import scipy.linalg

from platmag.arrays import Bools, Floats
from platmag.frames import lengths
from platmag.producer.calibration.data import MIN_ROWS, Prediction
from platmag.producer.calibration.fitted import Array, Fitted
from platmag.producer.calibration.robust import robust_sigma

_TRIM_SIGMAS = 5.0
_DISPUTE_FACTOR = 3.5
"""Times the distance between two sensors that nine training rows in ten stay within."""
_SMALLEST_DISPUTE_NT = 10.0
_NINE_IN_TEN = 2.5
"""Of the lengths of Gaussian vectors, in standard deviations."""


class Combination(Fitted):
    covariance: Array
    """Of all sensors' residuals, shape (3 sensors, 3 sensors)."""
    tolerance: Array
    """The distance between two sensors' fields beyond which they disagree: (sensors, sensors)."""

    @staticmethod
    def fit(residuals: Floats) -> "Combination":
        """`residuals` has shape (rows, sensors, 3), with NaN where a sensor gives none."""
        sensors = range(residuals.shape[1])
        together = residuals[np.isfinite(residuals).all(axis=(1, 2))]
        own = [robust_covariance(residuals[:, sensor]) for sensor in sensors]
        covariance = (
            robust_covariance(together.reshape(len(together), -1))
            if len(together) >= MIN_ROWS
            else scipy.linalg.block_diag(*own)
        )
        tolerance = np.zeros((len(sensors), len(sensors)))
        for one, other in combinations(sensors, 2):
            distance = lengths(residuals[:, one] - residuals[:, other])
            distance = distance[np.isfinite(distance)]
            usual = 1.5 * np.sqrt(np.trace(own[one] + own[other]))
            if len(distance) >= MIN_ROWS:  # the median's limit holds when a sensor is often wrong
                usual = min(np.quantile(distance, 0.9), 4 * np.median(distance))
            tolerance[one, other] = max(_DISPUTE_FACTOR * usual, _SMALLEST_DISPUTE_NT)
        return Combination(covariance=covariance, tolerance=tolerance + tolerance.T)

    def predict(self, fields: Floats, extra_noise: Floats | None = None) -> Prediction:
        """Each row needs at least one sensor.

        `extra_noise` is each sensor's variance beyond that of training, in runs of equal rows.
        """
        extra = np.zeros(fields.shape[:2]) if extra_noise is None else extra_noise
        trusted, disputed, outvoted = self._vote(fields, extra)
        field, covariance = np.empty((len(fields), 3)), np.empty((len(fields), 3, 3))
        state = np.where(trusted, extra, -1)
        starts = np.flatnonzero(np.append(True, (state[1:] != state[:-1]).any(axis=1)))
        states, number = np.unique(state[starts], axis=0, return_inverse=True)
        number = np.repeat(number, np.diff(starts, append=len(state)))
        for each, noise in enumerate(np.repeat(states, 3, axis=1)):
            rows, axes = np.flatnonzero(number == each), noise >= 0
            stack = np.tile(np.eye(3), (axes.sum() // 3, 1))
            own = self.covariance[np.ix_(axes, axes)] + np.diag(noise[axes])
            precision = np.linalg.solve(own, stack)
            covariance[rows] = combined = np.linalg.inv(stack.T @ precision)
            field[rows] = fields.reshape(len(fields), -1)[np.ix_(rows, axes)] @ (
                precision @ combined
            )
        return Prediction(field, covariance, disputed, outvoted, np.zeros(len(field), bool))

    def _vote(self, fields: Floats, extra: Floats) -> tuple[Bools, Bools, Bools]:
        """The sensors to use in each row, where they disagree, and where a majority settles it."""
        present = np.isfinite(fields[:, :, 0])
        against = np.zeros(present.shape, np.int8)
        for one, other in combinations(range(present.shape[1]), 2):
            noise = _DISPUTE_FACTOR * _NINE_IN_TEN * np.sqrt(extra[:, one] + extra[:, other])
            apart = lengths(fields[:, one] - fields[:, other]) > self.tolerance[one, other] + noise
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

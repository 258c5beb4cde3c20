"""The default rule: residuals that nature does not make.

Nature reaches all sensors alike. Near the poles it turns the field but hardly changes its
strength; at low latitudes it changes the strength too, and grows with the activity indices.
"""

from typing import Literal

import numpy as np
from scipy.ndimage import maximum_filter1d, median_filter, minimum_filter1d, percentile_filter

from platmag.arrays import Bools, Floats, Times
from platmag.frames import lengths, unit_vectors
from platmag.producer.calibration.data import Prediction
from platmag.producer.calibration.fitted import Fitted
from platmag.producer.calibration.robust import robust_sigma
from platmag.producer.preparation.rows import AlignedRows
from platmag.product.schema import LOW_LATITUDE, BFlag

_SPIKE_WINDOW, _SURROUNDINGS = 7, 21  # rows
_ATTITUDE_LATITUDE = 40.0
_KNOWN_FAULTS = int(BFlag.INTERPOLATED_ACROSS_GAP | BFlag.EXCLUDED)
_RESOLVED_AURORA = np.timedelta64(40, "s")
"""Over two steps. With fewer samples, a whole auroral crossing can be one row."""
_POLAR_PASS = np.timedelta64(35, "m")
# Where an index is unknown, allow for a storm.
_UNKNOWN_KP, _UNKNOWN_DST_NT = 7.0, 200.0


class ResidualRule(Fitted):
    rule: Literal["residuals"] = "residuals"
    sigma_nt: float

    @staticmethod
    def fit(training: AlignedRows, prediction: Prediction) -> "ResidualRule":
        residuals = prediction.field - training.reference_satellite
        low = np.abs(training.qd_latitude) < LOW_LATITUDE
        return ResidualRule(sigma_nt=robust_sigma(residuals[low]).max())

    def flag(self, rows: AlignedRows, prediction: Prediction) -> Bools:
        residual = prediction.field - rows.reference_satellite
        direction = unit_vectors(prediction.field + rows.reference_satellite)
        kp = np.nan_to_num(rows.kp, nan=_UNKNOWN_KP)
        dst = np.abs(np.nan_to_num(rows.dst, nan=_UNKNOWN_DST_NT))
        # Equatorward of the auroral oval, which widens with activity.
        oval = np.clip(np.minimum(56 - 3 * kp, 54 - dst / 8), 20, LOW_LATITUDE)
        calm = np.abs(rows.qd_latitude) < oval
        natural = 10 + 5 * kp + 0.5 * dst
        along, across = _along_and_across(residual, direction)
        gross = np.where(calm, lengths(residual) > 10 * self.sigma_nt + 150 + 4 * natural, False)
        gross |= (along > 10 * self.sigma_nt + 500 + 8 * natural) | (
            across > 10 * self.sigma_nt + 6000
        )
        # A row with a known fault of its own says nothing about the attitude around it.
        doubtful = prediction.filled | (rows.b_flag & _KNOWN_FAULTS > 0)
        testable = calm & (np.abs(rows.qd_latitude) < _ATTITUDE_LATITUDE) & ~doubtful
        return (
            gross
            | _sensor_faults(prediction)
            | self._spikes(rows.time, residual, direction, calm, natural)
            | self._bad_attitude(rows.time, along, across, testable, natural)
        )

    def _spikes(
        self, time: Times, residual: Floats, direction: Floats, calm: Bools, natural: Floats
    ) -> Bools:
        smooth = [median_filter(axis, _SPIKE_WINDOW, mode="mirror") for axis in residual.T]
        jump = residual - np.stack(smooth, axis=1)
        size, (along, across) = lengths(jump), _along_and_across(jump, direction)
        around = percentile_filter(size, 75, _SURROUNDINGS, mode="mirror")
        limit = 6 * self.sigma_nt + natural + 4 * around
        polar = (along > limit + 0.5 * across) | (size > 1000 + 5 * limit)
        # However sharp an auroral arc is, the rows on its two sides are disturbed too.
        sides = lengths(residual[2:] - residual[:-2]) + size[2:] + size[:-2]
        alone = (size[1:-1] > 8 * sides) & (time[2:] - time[:-2] <= _RESOLVED_AURORA)
        polar[1:-1] |= alone & (size > 100 + 3 * limit)[1:-1]
        return np.where(calm, size > limit, polar)

    def _bad_attitude(
        self, time: Times, along: Floats, across: Floats, testable: Bools, natural: Floats
    ) -> Bools:
        """A lasting turn of the field with no change in its strength."""
        rows = np.flatnonzero(testable)
        if len(rows) < _SPIKE_WINDOW:
            return np.zeros(len(time), bool)
        per_minute = np.timedelta64(1, "m") / np.median(np.diff(time[rows]))

        def window(minutes: float) -> int:
            return min(max(_SPIKE_WINDOW, round(minutes * per_minute)), len(rows) - 1) | 1

        turn = median_filter(across[rows], window(2), mode="mirror")
        strength = maximum_filter1d(
            median_filter(along[rows], window(5), mode="mirror"), window(20)
        )
        bad = turn > 5 * self.sigma_nt + natural[rows] + 3 * strength
        # A turn about the field's own direction does not show. So close short breaks in a run,
        # and let a long run reach further than it is seen.
        bad = minimum_filter1d(maximum_filter1d(bad, window(25)), window(25))
        lasting = minimum_filter1d(bad, window(10))
        bad = maximum_filter1d(bad, window(2)) | maximum_filter1d(lasting, window(24))
        # Near the poles the fault cannot be seen, so a pass shares the fate of both its ends.
        before = np.maximum(np.cumsum(testable) - 1, 0)
        after = np.minimum(before + (rows[before] < np.arange(len(time))), len(rows) - 1)
        ends = (
            bad[end] & (np.abs(time - time[rows[end]]) <= _POLAR_PASS) for end in (before, after)
        )
        flagged: Bools = np.logical_or(*ends)
        return flagged


def _sensor_faults(prediction: Prediction) -> Bools:
    """Disagreement, unless it is one sensor being out for a while and the others agree."""
    lasting = median_filter(prediction.outvoted.astype(np.uint8), _SURROUNDINGS) > 0
    return prediction.disputed & ~(prediction.outvoted & lasting)


def _along_and_across(vectors: Floats, direction: Floats) -> tuple[Floats, Floats]:
    along = np.einsum("ni,ni->n", vectors, direction)
    return np.abs(along), lengths(vectors - along[:, None] * direction)

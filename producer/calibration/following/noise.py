"""A sensor whose white noise changes."""

import numpy as np

from platmag.arrays import Bools, Floats
from platmag.producer.calibration.solver.weights import squares
from platmag.producer.calibration.solver.windows import ORBIT_S, Windows, changes

_USUAL_QUANTILE = 0.3


def white_noise(windows: Windows, residuals: Floats, low_latitude: Bools) -> Floats:
    """Each sensor's variance in nT², (rows, sensors), from its changes at low latitudes.

    Those hold next to no natural signal. NaN where a sensor gives none.
    """
    noise = np.full(residuals.shape[:2], np.nan)
    for own, values in zip(noise.T, residuals.swapaxes(0, 1), strict=True):
        reads = np.isfinite(values[:, 0])
        if len(rows := np.flatnonzero(reads & low_latitude)):
            variance = windows.variance(squares(changes(values[rows])), 3, ORBIT_S / 2) / 2
            own[reads] = np.interp(np.flatnonzero(reads), rows, variance)
    return noise


def usual_noise(noise: Floats) -> Floats:
    return np.array([np.quantile(own[np.isfinite(own)], _USUAL_QUANTILE) for own in noise.T])


def extra_noise(noise: Floats, usual: Floats) -> Floats:
    """The variance beyond the usual, in steps of a factor of two; none below a factor of three."""
    doublings = np.round(np.log2(np.nan_to_num(noise / usual, nan=1)))
    extra: Floats = np.where(doublings > 1, 2**doublings - 1, 0) * usual
    return extra
